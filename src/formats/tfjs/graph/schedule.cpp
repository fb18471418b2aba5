#include "formats/tfjs/graph/schedule.h"

#include <charconv>

#include "base/fail.h"
#include "runtime/model/imported_model.h"

namespace weft::tfjs {

Schedule::Schedule(const NodeDefs& nodes) : steps(nodes.size()), nodes_(nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!places_.emplace(nodes[i].name, i).second) {
      fail(nodes[i].subject(), "another node has the same name");
    }
  }
  Needs needs(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    connect(i);
    needs[i] = steps[i].controls;
    for (const Endpoint& input : steps[i].inputs) {
      const bool closesLoop = nodes[i].op == "Merge" && nodes[input.node].op == "NextIteration";
      if (!closesLoop) needs[i].push_back(input.node);
    }
  }
  sort(needs);
  findFrames(needs);
  if (parents.size() == 1) return;

  const auto endOf = [&](size_t frame) { return nodes.size() + frame; };
  needs.resize(endOf(parents.size()));
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (size_t& need : needs[i]) {
      if (nodes[need].op == "Exit") need = endOf(steps[need].frame);
    }
    needs[endOf(steps[i].frame)].push_back(i);
  }
  for (size_t frame = 1; frame < parents.size(); ++frame) {
    needs[endOf(parents[frame])].push_back(endOf(frame));
  }
  sort(needs);
  std::erase(order, endOf(0));
}

std::optional<Endpoint> Schedule::find(std::string_view input) const {
  const std::string_view name = nodeNameIn(input);
  const auto found = places_.find(name);
  if (found == places_.end()) return std::nullopt;
  const size_t first = input.find(':');
  const size_t last = input.rfind(':');
  if (first == std::string_view::npos) return Endpoint{found->second, 0, {}};
  uint32_t index = 0;
  const char* const end = input.data() + input.size();
  const auto [stop, error] = std::from_chars(input.data() + last + 1, end, index);
  if (error != std::errc() || stop != end) return std::nullopt;
  return Endpoint{found->second, index,
                  first == last ? std::string_view() : input.substr(first + 1, last - first - 1)};
}

void Schedule::connect(size_t node) {
  for (const std::string& input : nodes_[node].inputs) {
    const std::optional<Endpoint> source = find(input);
    if (!source) fail(nodes_[node].subject(), "it reads '{}', which no node gives", input);
    size_t& read = steps[source->node].outputsRead;
    read = std::max(read, source->index + 1);
    // Some files have lost the mark, but a NoOp has nothing else to give.
    if (input.starts_with('^') || nodes_[source->node].op == "NoOp") {
      steps[node].controls.push_back(source->node);
    } else {
      steps[node].inputs.push_back(*source);
    }
  }
}

// Depth first, which keeps a value near what reads it, and so keeps it alive for the least time.
void Schedule::sort(const Needs& needs) {
  enum class State : uint8_t { unseen, open, done };
  std::vector<State> states(needs.size());
  std::vector<std::pair<size_t, size_t>> path;  // Each item, and how many of its needs are met.
  order.clear();
  for (size_t root = 0; root < needs.size(); ++root) {
    if (states[root] == State::unseen) path.emplace_back(root, 0);
    while (!path.empty()) {
      const auto [item, met] = path.back();
      ++path.back().second;
      states[item] = met == needs[item].size() ? State::done : State::open;
      if (states[item] == State::done) {
        order.push_back(item);
        path.pop_back();
      } else if (const size_t need = needs[item][met]; states[need] == State::unseen) {
        path.emplace_back(need, 0);
      } else if (states[need] == State::open) {
        while (path.back().first >= nodes_.size()) path.pop_back();
        fail(nodes_[path.back().first].subject(), "it needs its own output: the graph has a cycle");
      }
    }
  }
}

int Schedule::depthOf(size_t frame) const {
  int depth = 0;
  for (; frame != 0 && depth <= runtime::kMostNesting; frame = parents[frame]) ++depth;
  return depth;
}

void Schedule::findFrames(const Needs& needs) {
  std::map<std::vector<std::string>, size_t> named;
  for (const size_t i : order) {
    const NodeDef& node = nodes_[i];
    size_t& frame = steps[i].frame;
    for (const size_t need : needs[i]) {
      const size_t given = steps[need].frame;
      const size_t around = nodes_[need].op == "Exit" ? parents[given] : given;
      if (depthOf(around) > depthOf(frame)) frame = around;
    }
    if (node.op == "Enter") {
      const auto [inner, isNew] = named.emplace(node["frame_name"].texts, parents.size());
      if (isNew) parents.push_back(0);
      size_t& parent = parents[inner->second];
      if (depthOf(frame) > depthOf(parent)) parent = frame;
      frame = inner->second;
      if (depthOf(frame) > runtime::kMostNesting) {
        fail(node.subject(), "loops nest past the limit of {} levels", runtime::kMostNesting);
      }
    }
    const bool needsLoop = node.op == "Exit" || node.op == "NextIteration" || node.op == "LoopCond";
    if (needsLoop && frame == 0) fail(node.subject(), "it is in no loop");
  }
}

}  // namespace weft::tfjs
