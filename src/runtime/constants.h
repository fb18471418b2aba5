// Working out the values of a traced graph that follow from its constants.
#pragma once

#include <mutex>
#include <unordered_map>

#include "eager/node.h"
#include "runtime/graph.h"

namespace weft::runtime {

/// It finds a result again for as long as anything holds it, so that all the plans of one function
/// share one copy of each folded weight. Any thread may use it.
class ConstantFolder {
 public:
  /// They must all be `Known::constant`.
  Tensors valuesOf(const Graph& graph, std::span<const ValueId> wanted);

 private:
  /// A value as a text, with the tensors whose addresses are in that.
  struct Recipe {
    std::string text;
    std::vector<NodePtr> ingredients;
  };
  struct Entry {
    std::weak_ptr<Node> result;
    std::vector<NodePtr> ingredients;
  };

  static std::optional<Recipe> recipeOf(const Graph& graph, const std::vector<int>& producers,
                                        ValueId value);
  /// These need the lock. The first gives a value that is at hand, or is a weight in another order.
  Tensor rearrangedWeight(const Graph& graph, const std::vector<int>& producers, ValueId value);
  NodePtr find(const std::string& text);
  void keep(Recipe recipe, const NodePtr& result);

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  size_t sweepAt_ = 16;
};

/// A constant of up to so many elements is computed at once, and compared by its value.
inline constexpr int64_t kSmallConstant = 256;

/// A text that is the same for two stored tensors only if they are equal, while both live.
std::string identityOf(const Tensor& constant);

}  // namespace weft::runtime
