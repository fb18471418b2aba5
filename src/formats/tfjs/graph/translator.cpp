#include "formats/tfjs/graph/translator.h"

#include <fmt/format.h>

#include "base/fail.h"
#include "formats/tfjs/graph/op_table.h"
#include "formats/tfjs/graph/table_ops.h"
#include "runtime/model/imported_model.h"

namespace weft::tfjs {
namespace {

/// Nodes, with their inputs, outputs and attributes. A function counts each time that it is called.
constexpr size_t kMostParts = 1 << 20;

size_t partsOf(const NodeDef& node) {
  constexpr size_t kBytesInPart = 256;
  size_t bytes = node.name.size() + node.op.size();
  for (const std::string& input : node.inputs) bytes += kBytesInPart + input.size();
  for (const auto& [key, attribute] : node.attributes) {
    bytes += attribute.numbers.size() * sizeof(double);
    for (const std::string& text : attribute.texts) bytes += sizeof(std::string) + text.size();
  }
  return 1 + bytes / kBytesInPart;
}

void expectInputs(size_t count, const Arity& arity) {
  if (count >= arity.least && count <= arity.most) return;
  const char* const bound = arity.least == arity.most ? ""
                            : count < arity.least     ? "at least "
                                                      : "at most ";
  fail("inputs", "it takes {}{}, but has {}", bound, std::clamp(count, arity.least, arity.most),
       count);
}

runtime::Call identityCall() {
  return {[](Tensors x) { return x; }, Tracing::anyLengths};
}

}  // namespace

/// The nodes of the graph, or of one call of a function.
class Translator::Body {
 public:
  Body(Translator& translator, const NodeDefs& nodes, Scope& scope, const Values* arguments)
      : schedule(nodes),
        outputs(nodes.size()),
        translator_(translator),
        nodes_(nodes),
        scope_(scope),
        arguments_(arguments),
        namedStarts_(nodes.size()),
        frames_(schedule.parents.size()) {
    for (const size_t item : schedule.order) {
      const bool isNode = item < nodes.size();
      const NodeDef& node = isNode ? nodes[item] : *frames_[item - nodes.size()].first;
      try {
        if (isNode) translate(item);
        if (!isNode) closeFrame(frames_[item - nodes.size()]);
      } catch (const Error& error) {
        throw Error(node.subject(), error.what());
      }
    }
  }

  Value valueAt(const Endpoint& source) const {
    size_t index = source.index;
    for (const auto& [name, start] : namedStarts_[source.node]) {
      if (name == source.output) index += start;
    }
    const Values& given = outputs[source.node];
    if (index < given.size()) return given[index];
    // An op that Weft lacks has as many outputs as are read.
    if (!given.empty() && isRefused_.contains(source.node)) return given.back();
    fail("inputs", "{} has {} outputs, and none at {}", nodes_[source.node].subject(), given.size(),
         index);
  }

  /// A node, with its inputs and those of its control inputs that matter.
  struct Site {
    size_t place;
    const NodeDef& node;
    const Schedule::Step& step;
    Scope& scope;
    Values inputs = {};
    Values gates = {};
  };

  struct Structural {
    Arity inputs;
    Values (Body::*translate)(const Site&);
  };

  static const std::map<std::string_view, Structural>& structural();

  const Schedule schedule;
  std::vector<Values> outputs;  ///< Of each node.

 private:
  struct Frame {
    std::unique_ptr<Loop> loop;
    const NodeDef* first = nullptr;  ///< An Enter, or its LoopCond. It stands for the loop.
    std::vector<Endpoint> nexts;     ///< For each value that the loop carries.
    std::vector<size_t> exits;       ///< For each of its results.
  };

  Scope& scopeOf(size_t frame) {
    if (frame == 0) return scope_;
    std::unique_ptr<Loop>& loop = frames_[frame].loop;
    if (!loop) loop = std::make_unique<Loop>(&scopeOf(schedule.parents[frame]));
    return loop->scope;
  }

  bool closesLoop(const Endpoint& input) const { return nodes_[input.node].op == "NextIteration"; }

  void translate(size_t place) {
    const NodeDef& node = nodes_[place];
    const Schedule::Step& step = schedule.steps[place];
    translator_.count(partsOf(node));
    Site site{place, node, step, scopeOf(step.frame)};
    for (const Endpoint& input : step.inputs) {
      if (node.op != "Merge" || !closesLoop(input)) site.inputs.push_back(valueAt(input));
    }
    for (const size_t control : step.controls) {
      if (outputs[control].empty() || nodes_[control].op == "Switch") continue;
      const Value& gate = outputs[control][0];
      if (gate.mayBeDead || gate.hasEffect) site.gates.push_back(gate);
    }
    try {
      if (const auto found = structural().find(node.op); found != structural().end()) {
        expectInputs(site.inputs.size(), found->second.inputs);
        outputs[place] = (this->*found->second.translate)(site);
      } else if (const auto row = opTable().find(node.op); row != opTable().end()) {
        outputs[place] = fromRow(site, *row->second);
      } else {
        outputs[place] = refuse(site, "Weft has no op of this name");
      }
    } catch (const Unsupported& error) {
      outputs[place] = refuse(site, error.what());
    }
  }

  Values fromRow(const Site& site, const OpRow& row) {
    expectInputs(site.inputs.size(), row.inputs);
    size_t count = 0;
    for (const std::string_view word : wordsIn(row.outputs)) {
      const size_t star = word.find('*');
      namedStarts_[site.place].emplace_back(word.substr(0, star), count);
      const int64_t length = star == std::string_view::npos ? 1
                             : word.ends_with('*')
                                 ? std::ssize(site.inputs)
                                 : site.node.int32(word.substr(star + 1), readCountOf(site));
      if (length < 0) fail("outputs", "it can't have {}", length);
      count += length;
    }
    translator_.count(count);
    Values results = site.scope.addCall(site.node, {row.translation.of(site.node), row.tracing},
                                        site.inputs, site.gates, count);
    for (Value& result : results) result.hasEffect |= row.hasEffect;
    return results;
  }

  static int readCountOf(const Site& site) {
    return static_cast<int>(std::clamp<size_t>(site.step.outputsRead, 1, kMostParts));
  }

  Values refuse(const Site& site, const std::string& cause) {
    Refusal refusal{site.node.subject() + ": " + cause};
    if (&site.scope == &translator_.root_) refusal.node = site.scope.graph.nodes.size();
    translator_.refusals.push_back(std::move(refusal));
    isRefused_.insert(site.place);
    const auto run = [cause](Inputs) -> Tensors { fail("unsupported", "{}", cause); };
    return site.scope.addCall(site.node, {run, Tracing::never}, site.inputs, site.gates, 1);
  }

  /// The value itself, once the node's gates have run.
  static Value gated(const Site& site, Scope& scope, const Value& value) {
    if (site.gates.empty()) return scope.see(value);
    return scope.addCall(site.node, identityCall(), {value}, site.gates, 1)[0];
  }

  /// At the top it is a value of its own, since a caller may feed it.
  Values identity(const Site& site) {
    const Value value = site.scope.see(site.inputs[0]);
    if (arguments_ != nullptr || site.step.frame != 0 || site.scope.isConstant(value)) {
      return {gated(site, site.scope, value)};
    }
    return site.scope.addCall(site.node, identityCall(), {value}, site.gates, 1);
  }

  Values constant(const Site& site) {
    const NodeDef& node = site.node;
    if (!node.value.defined()) fail("weights", "none has its name");
    SharedState& shared = translator_.shared_;
    runtime::Graph& graph = site.scope.graph;
    if (!shared.trainable.contains(node.name)) {
      return {gated(site, site.scope, {&site.scope, graph.addConstant(node.value)})};
    }
    const Variable& weight =
        shared.variables.try_emplace(node.name, node.value, VariableOptions{.name = node.name})
            .first->second;
    return {gated(site, site.scope, {&site.scope, graph.addVariable(weight)})};
  }

  Values placeholder(const Site& site) {
    if (&site.scope != &translator_.root_ || arguments_ != nullptr) {
      if (site.inputs.empty()) fail("input", "only the graph itself can have one");
      return identity(site);
    }
    runtime::Graph& graph = site.scope.graph;
    const auto given = translator_.given_.find(site.node.name);
    if (given != translator_.given_.end()) return {{&site.scope, graph.addConstant(given->second)}};
    if (site.inputs.empty()) return {{&site.scope, graph.add({})}};
    return site.scope.addCall(site.node, identityCall(), site.inputs, site.gates, 1);
  }

  Values parameter(const Site& site) {
    const auto index = static_cast<size_t>(site.node.integer("index"));
    if (arguments_ == nullptr || index >= arguments_->size()) fail("call", "it is not given");
    return {(*arguments_)[index]};
  }

  Values table(const Site& site) {
    const std::string shared = site.node.text("shared_name", "");
    Tensor& handle = translator_.shared_.tables[shared.empty() ? site.node.name : shared];
    if (!handle.defined()) handle = newHashTable();
    return {gated(site, site.scope, {&site.scope, site.scope.graph.addConstant(handle)})};
  }

  Values partitionedCall(const Site& site) {
    Values results = translator_.call(site.node.text("f"), site.scope, site.inputs);
    for (Value& result : results) result = gated(site, site.scope, result);
    return results;
  }

  Values choice(const Site& site) {
    const NodeDef& node = site.node;
    const std::vector<std::string> names =
        node.op.ends_with("Case") ? node["branches"].texts
                                  : std::vector{node.text("then_branch"), node.text("else_branch")};
    if (names.empty()) fail("attribute 'branches'", "it names no function");
    std::deque<Branch> branches;
    std::vector<Branch*> list;
    for (const std::string& name : names) {
      Branch& branch = branches.emplace_back(&site.scope);
      branch.results =
          translator_.call(name, branch.scope, Values(site.inputs.begin() + 1, site.inputs.end()));
      list.push_back(&branch);
    }
    return addBranches(node, site.inputs[0], list, site.gates);
  }

  Values whileLoop(const Site& site) {
    Loop loop(&site.scope);
    for (const Value& input : site.inputs) loop.results.push_back(loop.scope.addInput(input));
    const Values holds = translator_.call(site.node.text("cond"), loop.scope, loop.results);
    const Values nexts = translator_.call(site.node.text("body"), loop.scope, loop.results);
    if (holds.size() != 1) fail("cond", "it must give one output, but gives {}", holds.size());
    if (nexts.size() != site.inputs.size()) {
      fail("body", "it takes {} inputs, but gives {} outputs", site.inputs.size(), nexts.size());
    }
    loop.condition = holds[0];
    for (size_t i = 0; i < nexts.size(); ++i) loop.carried.push_back({loop.results[i], nexts[i]});
    return addLoop(site.node, loop, site.gates);
  }

  Values enter(const Site& site) {
    Frame& frame = frames_[site.step.frame];
    if (frame.first == nullptr) frame.first = &site.node;
    return {gated(site, *site.scope.parent, site.inputs[0])};
  }

  Values merge(const Site& site) {
    const auto next = std::ranges::find_if(
        site.step.inputs, [&](const Endpoint& input) { return closesLoop(input); });
    if (next == site.step.inputs.end()) {
      namedStarts_[site.place].emplace_back("value_index", 1);
      return site.scope.addCall(site.node, mergeCall(), site.inputs, site.gates, 2);
    }
    expectInputs(site.step.inputs.size(), 2);
    if (schedule.steps[next->node].frame != site.step.frame) {
      fail("inputs", "its NextIteration is in another loop");
    }
    Frame& frame = frames_[site.step.frame];
    frame.nexts.push_back(*next);
    frame.loop->carried.push_back({site.scope.addInput(site.inputs[0])});
    return {frame.loop->carried.back().input};
  }

  Values loopCondition(const Site& site) {
    Frame& frame = frames_[site.step.frame];
    if (frame.loop->condition) fail("loop", "it has another condition too");
    frame.first = &site.node;
    frame.loop->condition = gated(site, site.scope, site.inputs[0]);
    return {*frame.loop->condition};
  }

  /// That of a loop has nothing to do: the body runs only while the condition holds.
  Values branchOff(const Site& site) {
    namedStarts_[site.place].emplace_back("output_true", 1);
    if (nodes_[site.step.inputs[1].node].op == "LoopCond") {
      return Values(2, gated(site, site.scope, site.inputs[0]));
    }
    Values sides = site.scope.addCall(site.node, switchCall(), site.inputs, site.gates, 2);
    for (Value& side : sides) side.mayBeDead = true;
    return sides;
  }

  /// It has its output once the loop is closed.
  Values exit(const Site& site) {
    Frame& frame = frames_[site.step.frame];
    frame.loop->results.push_back(gated(site, site.scope, site.inputs[0]));
    frame.exits.push_back(site.place);
    return {};
  }

  void closeFrame(Frame& frame) {
    Loop& loop = *frame.loop;
    for (size_t i = 0; i < frame.nexts.size(); ++i) loop.carried[i].next = valueAt(frame.nexts[i]);
    const Values results = addLoop(*frame.first, loop, {});
    for (size_t i = 0; i < results.size(); ++i) outputs[frame.exits[i]] = {results[i]};
  }

  Translator& translator_;
  const NodeDefs& nodes_;
  Scope& scope_;
  const Values* arguments_;  ///< Null for the graph itself.
  /// For each node, where each of its named outputs starts.
  std::vector<std::vector<std::pair<std::string_view, size_t>>> namedStarts_;
  std::set<size_t> isRefused_;
  std::vector<Frame> frames_;
};

const std::map<std::string_view, Translator::Body::Structural>& Translator::Body::structural() {
  constexpr size_t kAny = Arity::kAny;
  static const auto* const ops = new std::map<std::string_view, Structural>{
      {kParameterOp, {0, &Body::parameter}},
      {"Case", {{1, kAny}, &Body::choice}},
      {"Const", {0, &Body::constant}},
      {"Enter", {1, &Body::enter}},
      {"Exit", {1, &Body::exit}},
      {"HashTable", {0, &Body::table}},
      {"HashTableV2", {0, &Body::table}},
      {"Identity", {1, &Body::identity}},
      {"If", {{1, kAny}, &Body::choice}},
      {"LoopCond", {1, &Body::loopCondition}},
      {"Merge", {{1, kAny}, &Body::merge}},
      {"NextIteration", {1, &Body::identity}},
      {"PartitionedCall", {{0, kAny}, &Body::partitionedCall}},
      {"Placeholder", {0, &Body::placeholder}},
      {"PlaceholderWithDefault", {1, &Body::placeholder}},
      {"Snapshot", {1, &Body::identity}},
      {"StatefulPartitionedCall", {{0, kAny}, &Body::partitionedCall}},
      {"StatelessCase", {{1, kAny}, &Body::choice}},
      {"StatelessIf", {{1, kAny}, &Body::choice}},
      {"StatelessWhile", {{0, kAny}, &Body::whileLoop}},
      {"Switch", {2, &Body::branchOff}},
      {"While", {{0, kAny}, &Body::whileLoop}},
  };
  return *ops;
}

std::vector<std::string_view> Translator::structuralOps() {
  std::vector<std::string_view> names;
  for (const auto& [name, op] : Body::structural()) {
    if (name != kParameterOp) names.push_back(name);
  }
  return names;
}

Translator::Translator(const GraphDef& graph, SharedState& shared,
                       const std::map<std::string_view, Tensor>& given)
    : source_(graph), shared_(shared), given_(given) {
  top_ = std::make_unique<Body>(*this, graph.nodes, root_, nullptr);
}

Translator::~Translator() = default;

const Schedule& Translator::schedule() const { return top_->schedule; }

std::vector<runtime::ValueId> Translator::outputsOf(size_t node) const {
  std::vector<runtime::ValueId> ids;
  for (const Value& value : top_->outputs[node]) {
    if (value.scope == &root_) ids.push_back(value.id);
  }
  return ids;
}

Values Translator::call(const std::string& name, Scope& scope, const Values& arguments) {
  const std::string subject = fmt::format("function '{}'", name);
  const auto found = source_.functions.find(name);
  if (found == source_.functions.end()) fail(subject, "the file doesn't define it");
  if (std::ranges::count(calling_, name) > 0) fail(subject, "it calls itself");
  if (std::ssize(calling_) == runtime::kMostNesting) {
    fail(subject, "calls nest past the limit of {} levels", runtime::kMostNesting);
  }
  const FunctionDef& function = found->second;
  const auto parameters = std::ranges::count(function.nodes, kParameterOp, &NodeDef::op);
  if (parameters != std::ssize(arguments)) {
    fail(subject, "it takes {} inputs, but is given {}", parameters, arguments.size());
  }
  count(1 + function.results.size());
  calling_.push_back(found->first);
  const Body body(*this, function.nodes, scope, &arguments);
  calling_.pop_back();
  Values results;
  for (const std::string& result : function.results) {
    const std::optional<Endpoint> source = body.schedule.find(result);
    if (!source) fail(subject, "it returns '{}', which no node gives", result);
    results.push_back(scope.see(body.valueAt(*source)));
  }
  return results;
}

void Translator::count(size_t parts) {
  parts_ += parts;
  if (parts_ > kMostParts) {
    fail("graph", "with its functions written out, it has over {} nodes, inputs and outputs",
         kMostParts);
  }
}

}  // namespace weft::tfjs
