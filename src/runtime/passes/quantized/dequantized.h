// Finding the 8-bit codes behind a float32 value. Importers write (codes - zero) * scale in plain
// ops.
#pragma once

#include "runtime/passes/patterns/matcher.h"

namespace weft::runtime {

using patterns::numberIn;

/// The node that computes a value, if that is this primitive and broadcasts no further than its
/// operands make it.
const Graph::Node* primitiveOf(const Rewriter& graph, ValueId id, Op op);

ValueId addReshape(Rewriter& graph, ValueId x, const Shape& shape);

class Dequantized {
 public:
  /// The value may have been transposed or reshaped since. Its scales and zero points are constant,
  /// and are single numbers or lie along one axis.
  static std::optional<Dequantized> find(const Rewriter& graph, ValueId value);

  /// Whether no other axis of the value than this one has several scales or zero points.
  bool variesOnlyAlong(int axis) const { return !axis_ || *axis_ == axis; }
  bool isPerTensor() const { return !axis_; }

  DType dtype() const { return dtype_; }

  /// The one scale and the one zero point, if they are known.
  std::optional<std::array<float, 2>> numbers(const Rewriter& graph) const;

  // These add the nodes that give them. The codes have the value's shape, and the others have one
  // axis or none. There may be no zero point.
  ValueId codes(Rewriter& graph) const;
  ValueId scales(Rewriter& graph) const;
  ValueId zeros(Rewriter& graph, DType dtype) const;

 private:
  bool findAxis(const Rewriter& graph, ValueId numbers);
  bool follow(const Graph::Node& move);

  ValueId codes_ = kNoValue;
  ValueId scale_ = kNoValue;
  ValueId zero_ = kNoValue;
  DType dtype_ = DType::uint8;
  std::optional<int> axis_;
  std::vector<const Graph::Node*> moves_;
};

}  // namespace weft::runtime
