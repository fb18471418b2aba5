#include "runtime/model/loaded_model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/reduce.h>

#include "base/dtype.h"
#include "base/memory/thread_scratch.h"
#include "runtime/constants.h"
#include "runtime/model/weights.h"
#include "runtime/objects.h"

namespace weft::runtime {
namespace {

constexpr size_t kMostChoices = 8;

/// As in "'x', 'mask' (or 'attention_mask')".
std::string namesOf(std::span<const ValueInfo> values) {
  std::vector<std::string> names;
  for (const ValueInfo& value : values) {
    const bool hasTwo = !value.alias.empty() && value.alias != value.name;
    names.push_back(hasTwo ? fmt::format("'{}' (or '{}')", value.name, value.alias)
                           : fmt::format("'{}'", value.name));
  }
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

/// Whether one real dtype has every value of another.
bool holdsEvery(DType to, DType from) {
  if (from == DType::boolean) return true;
  if (isFloating(to)) return elementSize(to) > elementSize(from);
  if (!isInteger(to) || !isInteger(from)) return false;
  return limitsOf(to)[0] <= limitsOf(from)[0] && limitsOf(from)[1] <= limitsOf(to)[1];
}

/// Whether `converted`, a cast of `x`, has the same numbers.
bool keepsValues(const Tensor& x, const Tensor& converted) {
  Tensor isSame = equal(cast(converted, x.dtype()), x);
  const bool fromFloat = isFloating(x.dtype());
  const Tensor& real = fromFloat ? x : converted;
  const DType other = fromFloat ? converted.dtype() : x.dtype();
  if (fromFloat && isFloating(other)) {
    isSame = logicalOr(isSame, isNaN(x));
  } else if (isFloating(real.dtype()) && isInteger(other)) {
    // Saturating in one direction can undo the rounding in the other.
    const auto [lowest, highest] = limitsOf(other);
    isSame = logicalAnd(isSame, logicalAnd(greaterEqual(real, static_cast<double>(lowest)),
                                           less(real, static_cast<double>(highest) + 1)));
  }
  return all(isSame).item<bool>();
}

void makeWeightsOfConstants(Graph& graph) {
  std::map<NodePtr, NodePtr> weights;
  for (Graph::Value& value : graph.values) {
    if (!value.constant.defined()) continue;
    NodePtr& weight = weights[TensorAccess::node("model", value.constant)];
    if (!weight) weight = TensorAccess::node("model", asWeight(value.constant));
    value.constant = TensorAccess::make(value.constant.shape(), weight);
  }
}

}  // namespace

Tensor asInput(const ValueInfo& input, const Tensor& x) {
  const auto subject = [&] { return fmt::format("input '{}'", input.name); };
  if (!x.defined()) fail(subject(), "the tensor has no value");
  if (objectIn(x) != nullptr) return x;
  const auto fits = [](int64_t wanted, int64_t given) { return wanted < 0 || wanted == given; };
  if (input.shape && !std::ranges::equal(*input.shape, x.shape(), fits)) {
    fail(subject(), "the model takes shape {}, but was given {}", *input.shape, x.shape());
  }
  if (!input.dtype || x.dtype() == *input.dtype) return x;

  const DType real = input.dtype == DType::complex64 ? DType::float32 : *input.dtype;
  if (!isReal(real) || !isReal(x.dtype())) {
    fail(subject(), "the model takes {}, but was given {}", *input.dtype, x.dtype());
  }
  const Tensor converted = cast(x, real);
  if (x.dtype() != real && !holdsEvery(real, x.dtype()) && !keepsValues(x, converted)) {
    fail(subject(), "the model takes {0}, but was given {1} values that {0} doesn't hold exactly",
         *input.dtype, x.dtype());
  }
  return cast(converted, *input.dtype);
}

LoadedModel::LoadedModel(std::string_view name, ImportedModel imported)
    : imported_(std::move(imported)), stage_{0, std::make_shared<ConstantFolder>()} {
  if (!imported_.unsupported.empty()) {
    fail(name, "Weft can't run this model:\n  {}", fmt::join(imported_.unsupported, "\n  "));
  }
  Graph& graph = imported_.graph;
  makeWeightsOfConstants(graph);
  std::vector<ValueId> required;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const ValueInfo& input = imported_.inputs[i];
    inputsById_[graph.inputs[i]] = &input;
    inputsByName_[input.name] = graph.inputs[i];
    if (!input.alias.empty()) inputsByName_.try_emplace(input.alias, graph.inputs[i]);
    if (!input.isOptional) required.push_back(graph.inputs[i]);
  }
  std::ranges::sort(required);
  variables_ = function(required, graph.outputs)->variables();
  for (const Variable& variable : variables_) variable.assign(asWeight(variable.value()));
}

ValueId LoadedModel::inputNamed(std::string_view name) const {
  if (const auto found = inputsByName_.find(name); found != inputsByName_.end()) {
    return found->second;
  }
  if (const auto found = imported_.tensors.find(name); found != imported_.tensors.end()) {
    return found->second;
  }
  fail("model", "it has no input named '{}'; its inputs are {}", name, namesOf(imported_.inputs));
}

ValueId LoadedModel::outputNamed(std::string_view name) const {
  const std::vector<ValueInfo>& outputs = imported_.outputs;
  for (const auto field : {&ValueInfo::name, &ValueInfo::alias}) {
    const auto found = std::ranges::find(outputs, name, field);
    if (found != outputs.end() && !name.empty()) {
      return imported_.graph.outputs[found - outputs.begin()];
    }
  }
  if (const auto found = imported_.tensors.find(name); found != imported_.tensors.end()) {
    return found->second;
  }
  fail("model", "it has no tensor named '{}'; its outputs are {}", name, namesOf(outputs));
}

Graph LoadedModel::graphFor(std::span<const ValueId> fed, std::span<const ValueId> wanted) const {
  std::vector<ValueId> given(fed.begin(), fed.end());
  std::vector<const ValueInfo*> leftOut;
  for (const auto& [id, input] : inputsById_) {
    if (std::ranges::find(fed, id) != fed.end()) continue;
    given.push_back(id);
    leftOut.push_back(input);
  }
  Graph part = subgraph(imported_.graph, given, wanted);

  const std::vector<int> uses = useCountsOf(part);
  std::vector<ValueInfo> missing;
  for (size_t i = 0; i < leftOut.size(); ++i) {
    const ValueId id = part.inputs[fed.size() + i];
    if (uses[id] > 0 && !leftOut[i]->isOptional) missing.push_back(*leftOut[i]);
    const auto found = imported_.defaults.find(leftOut[i]->name);
    const Tensor value = found != imported_.defaults.end() ? found->second : Tensor();
    part.values[id] = {Known::constant, {value.dtype(), value.shape()}, value};
  }
  if (!missing.empty()) {
    fail("model", "no value was given for its {} {}", missing.size() == 1 ? "input" : "inputs",
         namesOf(missing));
  }
  part.inputs.resize(fed.size());
  return part;
}

std::shared_ptr<const Function> LoadedModel::function(std::span<const ValueId> fed,
                                                      std::span<const ValueId> wanted) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(choices_, [&](const Choice& choice) {
    return std::ranges::equal(choice.fed, fed) && std::ranges::equal(choice.wanted, wanted);
  });
  if (found != choices_.end()) {
    std::rotate(found, found + 1, choices_.end());
  } else {
    choices_.push_back({{fed.begin(), fed.end()},
                        {wanted.begin(), wanted.end()},
                        std::make_shared<Function>(graphFor(fed, wanted), stage_)});
    if (choices_.size() > kMostChoices) choices_.erase(choices_.begin());
  }
  return choices_.back().function;
}

LoadedModel::Invocation LoadedModel::prepare(const NamedTensors& inputs,
                                             std::span<const std::string> outputs) const {
  // In the order of their values, so that one function serves any order of names.
  struct Fed {
    ValueId id;
    const NamedTensor* input;
  };
  ScratchArray<Fed> sorted(std::ssize(inputs));
  for (size_t i = 0; i < inputs.size(); ++i) sorted[i] = {inputNamed(inputs[i].name), &inputs[i]};
  std::ranges::sort(sorted, {}, &Fed::id);

  Invocation invocation;
  invocation.inputs.reserve(sorted.size());
  ScratchArray<ValueId> fed(std::ssize(inputs));
  for (size_t i = 0; i < fed.size(); ++i) {
    const auto [id, input] = sorted[i];
    if (i > 0 && fed[i - 1] == id) fail("model", "'{}' is given twice", input->name);
    fed[i] = id;
    const auto declared = inputsById_.find(id);
    invocation.inputs.push_back(declared != inputsById_.end()
                                    ? asInput(*declared->second, input->tensor)
                                    : asInput({.name = input->name}, input->tensor));
  }

  ScratchArray<ValueId> wanted(std::ssize(outputs));
  for (auto name = outputs.begin(); name != outputs.end(); ++name) {
    if (std::find(outputs.begin(), name, *name) != name) {
      fail("model", "'{}' is asked for twice", *name);
    }
    wanted[name - outputs.begin()] = outputNamed(*name);
  }
  invocation.function =
      outputs.empty() ? function(fed, imported_.graph.outputs) : function(fed, wanted);
  return invocation;
}

}  // namespace weft::runtime
