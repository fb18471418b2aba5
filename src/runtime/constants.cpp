#include "runtime/constants.h"

#include <fmt/format.h>

#include "eager/backends.h"
#include "eager/recorder.h"
#include "runtime/interpreter.h"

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
    const NodePtr& node = TensorAccess::node("constant", result);
    compute(node);
    if (auto& recipe = recipes[next++]) keep(std::move(*recipe), node);
  }
  return results;
}

}  // namespace weft::runtime
