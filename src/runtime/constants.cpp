#include "runtime/constants.h"

#include <fmt/format.h>

#include "eager/apply.h"
#include "eager/backends.h"
#include "eager/recording/recorder.h"
#include "ir/arrange/reshape.h"
#include "runtime/interpreter.h"
#include "runtime/model/weights.h"

namespace weft::runtime {
namespace {

/// Weights are folded in a few steps. The bound keeps the time for all recipes linear.
constexpr size_t kMostRecipeValues = 64;

}  // namespace

std::string identityOf(const Tensor& constant) {
  const NodePtr& node = TensorAccess::node("constant", constant);
  std::string text = fmt::format("{}{}", nameOf(constant.dtype()), toString(constant.shape()));
  const HostBuffer* host = node->host();
  if (host == nullptr || node->size() > kSmallConstant || node->dtype() == DType::string) {
    return text + fmt::format("@{}", fmt::ptr(node.get()));
  }
  return text.append("=").append(static_cast<const char*>(host->bytes()), host->byteSize());
}

std::optional<ConstantFolder::Recipe> ConstantFolder::recipeOf(const Graph& graph,
                                                               const std::vector<int>& producers,
                                                               ValueId value) {
  Recipe recipe;
  std::vector<ValueId> listed{value};
  for (size_t next = 0; next < listed.size(); ++next) {
    if (listed.size() > kMostRecipeValues) return std::nullopt;
    const ValueId id = listed[next];
    recipe.text += '\n';
    if (id == kNoValue) continue;
    if (const Tensor& constant = graph.values[id].constant; constant.defined()) {
      recipe.text += identityOf(constant);
      recipe.ingredients.push_back(TensorAccess::node("constant", constant));
      continue;
    }
    const Graph::Node& node = graph.nodes[producers[id]];
    recipe.text += fmt::format("{} {}", identityOf(node),
                               std::ranges::find(node.outputs, id) - node.outputs.begin());
    for (const ValueId input : node.inputs) {
      const auto place = std::ranges::find(listed, input) - listed.begin();
      if (place == std::ssize(listed)) listed.push_back(input);
      recipe.text += fmt::format(" #{}", place);
    }
  }
  return recipe;
}

NodePtr ConstantFolder::find(const std::string& text) {
  const auto found = entries_.find(text);
  return found != entries_.end() ? found->second.result.lock() : nullptr;
}

void ConstantFolder::keep(Recipe recipe, const NodePtr& result) {
  // A reshape's result is its ingredient, and would keep itself alive.
  std::erase(recipe.ingredients, result);
  entries_[std::move(recipe.text)] = {result, std::move(recipe.ingredients)};
  if (entries_.size() < sweepAt_) return;
  std::erase_if(entries_, [](const auto& entry) { return entry.second.result.expired(); });
  sweepAt_ = 2 * entries_.size() + 16;
}

Tensor ConstantFolder::rearrangedWeight(const Graph& graph, const std::vector<int>& producers,
                                        ValueId value) {
  const Graph::Value& wanted = graph.values[value];
  if (wanted.constant.defined()) return wanted.constant;
  const Graph::Node& node = graph.nodes[producers[value]];
  const auto* transpose = node.is<ir::Transpose>();
  if (transpose == nullptr && node.is<ir::Reshape>() == nullptr) return {};
  std::optional<Recipe> recipe = recipeOf(graph, producers, value);
  if (!recipe) return {};
  if (NodePtr found = find(recipe->text)) return TensorAccess::make(wanted.type.shape, found);

  const Tensor x = rearrangedWeight(graph, producers, node.inputs[0]);
  const Weight* weight = weightIn(x);
  if (weight == nullptr) return {};
  const ir::View view = transpose != nullptr ? transpose->infer(std::array{typeOf(x)}) : ir::View();
  if (view.isContiguous())
    return TensorAccess::make(wanted.type.shape, TensorAccess::node("constant", x));
  Tensor result = rearranged(*weight, view);
  keep(std::move(*recipe), TensorAccess::node("constant", result));
  return result;
}

Tensors ConstantFolder::valuesOf(const Graph& graph, std::span<const ValueId> wanted) {
  const Recorder::Scope untraced(nullptr);
  const BackendScope onCpu(cpuBackend());
  const std::vector<int> producers = producersOf(graph);
  const std::lock_guard lock(mutex_);

  Tensors results;
  std::vector<ValueId> missing;
  std::vector<std::optional<Recipe>> recipes;
  for (const ValueId id : wanted) {
    Tensor& result = results.emplace_back(graph.values[id].constant);
    // One at a time, so that each takes the memory that the one before has left.
    if (!result.defined()) result = rearrangedWeight(graph, producers, id);
    if (result.defined()) continue;
    std::optional<Recipe> recipe = recipeOf(graph, producers, id);
    if (NodePtr found = recipe ? find(recipe->text) : nullptr) {
      result = TensorAccess::make(graph.values[id].type.shape, std::move(found));
    } else {
      missing.push_back(id);
      recipes.push_back(std::move(recipe));
    }
  }
  if (missing.empty()) return results;

  Tensors made = interpret(subgraph(graph, {}, missing), {});
  size_t next = 0;
  for (Tensor& result : results) {
    if (result.defined()) continue;
    result = std::move(made[next]);
    compute(TensorAccess::node("constant", result));
    std::optional<Recipe>& recipe = recipes[next++];
    // A reshape's result is the tensor that it was given, which has its own packed copies.
    const auto isGiven = [&] {
      return std::ranges::count(recipe->ingredients, TensorAccess::node("constant", result)) > 0;
    };
    if (!recipe || !isGiven()) result = asWeight(result);
    if (recipe) keep(std::move(*recipe), TensorAccess::node("constant", result));
  }
  return results;
}

}  // namespace weft::runtime
