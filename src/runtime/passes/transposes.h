// Adding transposes to a graph, merged with those before them.
#pragma once

#include "ir/arrange/view.h"
#include "runtime/passes/rewriter.h"

namespace weft::runtime {

/// With no negative axis.
ir::Ints permutationOf(const Graph::Node& transpose);

ValueId addTranspose(Rewriter& graph, ValueId x, ir::Ints order);

/// A transpose, and then reshapes that only split and join its axes, as a shuffle of channels or of
/// pixels has. Both shapes are then made of the same factors.
class ReshapedTranspose {
 public:
  /// For the result of reshaping `x`, if it is such a one.
  static std::optional<ReshapedTranspose> of(const Rewriter& graph, ValueId x, const Shape& shape);

  /// Whether the result's axes would start, in this order, as they do before the transpose.
  bool wasInOrder(const ir::Ints& order) const;

  /// Adds the result with its axes in this order, by one transpose at most.
  ValueId transposed(Rewriter& graph, const ir::Ints& order) const;

 private:
  struct Factor {
    int64_t length;
    int64_t place;  ///< Among the factors, before the transpose.
    int64_t axis;   ///< Of the result.
  };

  ValueId source_ = kNoValue;
  Shape shape_;
  std::vector<Factor> factors_;  ///< In the result's order.
};

}  // namespace weft::runtime
