// Listing, freezing, saving and loading the weights of a model.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "eager/recording/effects.h"
#include "eager/variable.h"
#include "layers/state.h"

namespace weft::layers {
namespace {

std::string joinedPath(std::string_view outer, std::string_view inner) {
  return fmt::format("{}{}{}", outer, outer.empty() || inner.empty() ? "" : "/", inner);
}

/// A variable, or a value that waits for its layer's first call.
struct Listed {
  std::string name;
  std::optional<Variable> variable;
  Tensor loaded = {};
};

std::vector<Listed> weightsOf(const Members& model) {
  std::vector<Listed> all;
  std::set<uint64_t> seen;
  const auto list = [&](std::string name, const Variable& variable) {
    if (seen.insert(variable.id()).second) all.push_back({std::move(name), variable});
  };
  for (const auto& [path, layer, variable] : model.list()) {
    if (variable) {
      list(path.empty() ? "0" : path, *variable);
      continue;
    }
    const std::lock_guard lock(layer->mutex);
    for (const auto& weight : layer->weights) list(joinedPath(path, weight.name), weight.variable);
    for (const auto& [name, value] : layer->loaded.value_or(NamedTensors())) {
      all.push_back({joinedPath(path, name), std::nullopt, value});
    }
  }
  return all;
}

void assignByName(std::string_view subject, const Members& model, const NamedTensors& weights) {
  refuseIfCompiling("sets a model's weights");
  std::map<std::string, Tensor> unused;
  for (const auto& [name, value] : weights) {
    if (!unused.emplace(name, value).second) fail(subject, "'{}' is given twice", name);
  }
  std::vector<std::pair<Variable, Tensor>> assignments;
  for (const Listed& each : weightsOf(model)) {
    if (!each.variable) continue;
    const auto found = unused.extract(each.name);
    if (!found) fail(subject, "there is no weight named '{}'", each.name);
    expectFit(subject, fmt::format("weight '{}'", each.name), found.mapped(), *each.variable);
    assignments.emplace_back(*each.variable, found.mapped());
  }

  std::map<std::string, Layer::State*> byPath;
  std::map<Layer::State*, NamedTensors> waiting;
  for (const auto& member : model.list()) {
    if (!member.layer) continue;
    byPath[member.path] = member.layer.get();
    const std::lock_guard lock(member.layer->mutex);
    if (!member.layer->isBuilt) waiting[member.layer.get()];
  }
  for (const auto& [name, value] : weights) {
    if (!unused.contains(name)) continue;
    std::string path = name;
    do {
      const size_t slash = path.rfind('/');
      path.resize(slash == std::string::npos ? 0 : slash);
    } while (!path.empty() && !byPath.contains(path));
    const auto owner = waiting.find(byPath.contains(path) ? byPath[path] : nullptr);
    if (owner == waiting.end()) fail(subject, "the model has no weight named '{}'", name);
    owner->second.push_back({name.substr(path.empty() ? 0 : path.size() + 1), value});
  }

  for (const auto& [variable, value] : assignments) variable.assign(value);
  for (auto& [layer, share] : waiting) {
    const std::lock_guard lock(layer->mutex);
    layer->loaded = std::move(share);
  }
}

}  // namespace

Members::Members(const Layer& layer) : list_{{"", layer.state_}} { add("", layer.state_->members); }

Members::Members(const Variables& variables) {
  for (size_t i = 0; i < variables.size(); ++i) {
    const std::string& name = variables[i].name();
    list_.push_back({name.empty() ? std::to_string(i) : name, nullptr, variables[i]});
  }
}

Members Members::named(std::string_view names, std::initializer_list<Members> parts) {
  Members all;
  for (const Members& part : parts) {
    names.remove_prefix(std::min(names.find_first_not_of(", "), names.size()));
    const std::string_view name = names.substr(0, names.find_first_of(", "));
    all.add(name, part);
    names.remove_prefix(name.size());
  }
  return all;
}

void Members::add(std::string_view name, const Members& part) {
  std::set<const Layer::State*> known;
  for (const Member& member : list_) known.insert(member.layer.get());
  for (const Member& member : part.list_) {
    if (member.layer && known.contains(member.layer.get())) continue;
    list_.push_back({joinedPath(name, member.path), member.layer, member.variable});
  }
}

Variables variables(const Members& model) {
  Variables all;
  for (const Listed& each : weightsOf(model)) {
    if (each.variable) all.push_back(*each.variable);
  }
  return all;
}

int64_t countParams(const Members& model) {
  int64_t count = 0;
  for (const Listed& each : weightsOf(model)) {
    count += each.variable ? each.variable->size() : each.loaded.size();
  }
  return count;
}

void setTrainable(const Members& model, bool trainable) {
  refuseIfCompiling("calls setTrainable");
  for (const auto& [path, layer, variable] : model.list()) {
    if (variable) {
      variable->setTrainable(trainable);
      continue;
    }
    const std::lock_guard lock(layer->mutex);
    layer->isFrozen = !trainable;
    for (const auto& weight : layer->weights) {
      weight.variable.setTrainable(trainable && weight.learns);
    }
  }
}

NamedTensors getWeights(const Members& model) {
  NamedTensors all;
  for (const Listed& each : weightsOf(model)) {
    all.push_back({each.name, each.variable ? each.variable->value() : each.loaded});
  }
  return all;
}

void setWeights(const Members& model, const NamedTensors& weights) {
  assignByName("setWeights", model, weights);
}

void saveWeights(const std::string& path, const Members& model, const WeightsOptions& options) {
  const NamedTensors weights = getWeights(model);
  // Such a file would replace one that is of use.
  if (weights.empty()) fail(path, "the model has no weights: layers make them at their first call");
  writeWeights(path, weights, options);
}

void loadWeights(const std::string& path, const Members& model) {
  assignByName(path, model, readWeights(path));
}

}  // namespace weft::layers
