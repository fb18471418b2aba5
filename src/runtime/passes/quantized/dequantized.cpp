#include "runtime/passes/quantized/dequantized.h"

#include "base/dtype.h"
#include "ir/arrange/reshape.h"
#include "ir/arrange/view.h"
#include "ir/quantized/integer_product.h"

namespace weft::runtime {
namespace {

/// The bound keeps the time for a whole graph linear.
constexpr size_t kMostMoves = 4;

ValueId beforeCastTo(const Rewriter& graph, ValueId id, DType dtype) {
  const Graph::Node* cast = primitiveOf(graph, id, Op::cast);
  return cast != nullptr && graph[id].type.dtype == dtype ? cast->inputs[0] : id;
}

/// Whether these integers are all values of a dtype. Small constants have been widened already.
bool areValuesOf(const Rewriter& graph, ValueId id, DType dtype) {
  const Graph::Value& value = graph[id];
  if (value.type.dtype == dtype) return true;
  if (!value.constant.defined() || !isInteger(value.type.dtype)) return false;
  const std::array<int64_t, 2> limits = limitsOf(dtype);
  return std::ranges::all_of(value.constant.toVector<int64_t>(),
                             [&](int64_t x) { return x >= limits[0] && x <= limits[1]; });
}

ValueId addFlattened(Rewriter& graph, ValueId x) {
  const int64_t count = graph.shapeOf(x).elements();
  return addReshape(graph, x, count == 1 ? Shape{} : Shape{count});
}

}  // namespace

const Graph::Node* primitiveOf(const Rewriter& graph, ValueId id, Op op) {
  const Graph::Node* node = graph.producer<ir::Primitive>(id);
  if (node == nullptr) return nullptr;
  const auto& primitive = node->op.as<ir::Primitive>();
  return primitive.op == op && !primitive.shape ? node : nullptr;
}

ValueId addReshape(Rewriter& graph, ValueId x, const Shape& shape) {
  return graph.shapeOf(x) == shape ? x : graph.add(ir::Reshape{shape}, {x});
}

std::optional<Dequantized> Dequantized::find(const Rewriter& graph, ValueId value) {
  if (graph[value].type.dtype != DType::float32) return std::nullopt;
  Dequantized found;
  while (found.moves_.size() < kMostMoves) {
    const Graph::Node* move = graph.producer<ir::Transpose>(value);
    if (move == nullptr) move = graph.producer<ir::Reshape>(value);
    if (move == nullptr) break;
    found.moves_.insert(found.moves_.begin(), move);
    value = move->inputs[0];
  }
  const Graph::Node* product = primitiveOf(graph, value, Op::mul);
  if (product == nullptr) return std::nullopt;
  found.scale_ = product->inputs[1];
  ValueId centered = beforeCastTo(graph, product->inputs[0], DType::float32);
  if (const Graph::Node* difference = primitiveOf(graph, centered, Op::sub)) {
    found.zero_ = beforeCastTo(graph, difference->inputs[1], DType::int32);
    centered = difference->inputs[0];
  }
  found.codes_ = beforeCastTo(graph, centered, DType::int32);
  found.dtype_ = graph[found.codes_].type.dtype;
  const auto follow = [&](const Graph::Node* move) { return found.follow(*move); };
  const bool fits = ir::isByte(found.dtype_) && found.findAxis(graph, found.scale_) &&
                    (found.zero_ == kNoValue || (found.findAxis(graph, found.zero_) &&
                                                 areValuesOf(graph, found.zero_, found.dtype_))) &&
                    std::ranges::all_of(found.moves_, follow);
  return fits ? std::optional(found) : std::nullopt;
}

bool Dequantized::findAxis(const Rewriter& graph, ValueId numbers) {
  const Shape shape = graph.shapeOf(numbers);
  const Shape whole = graph.shapeOf(codes_);
  if (!graph.isConstant(numbers) || shape.rank() > whole.rank()) return false;
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape[i] == 1) continue;
    const int axis = whole.rank() - shape.rank() + i;
    if (!variesOnlyAlong(axis) || !graph[codes_].hasFixedShape() || shape[i] != whole[axis]) {
      return false;
    }
    axis_ = axis;
  }
  return true;
}

bool Dequantized::follow(const Graph::Node& move) {
  if (!axis_) return true;
  const auto* transpose = move.is<ir::Transpose>();
  if (transpose == nullptr) return false;
  const ir::Ints& order = transpose->perm;
  for (int axis = 0; axis < std::ssize(order); ++axis) {
    if (order[axis] != *axis_ && order[axis] + std::ssize(order) != *axis_) continue;
    axis_ = axis;
    return true;
  }
  return false;
}

std::optional<std::array<float, 2>> Dequantized::numbers(const Rewriter& graph) const {
  const std::optional<float> scale = numberIn(graph, scale_);
  const std::optional<float> zero = zero_ != kNoValue ? numberIn(graph, zero_) : 0;
  if (!scale || !zero) return std::nullopt;
  return {{*scale, *zero}};
}

ValueId Dequantized::codes(Rewriter& graph) const {
  ValueId moved = codes_;
  for (const Graph::Node* move : moves_) moved = graph.add(move->op, {moved});
  return moved;
}

ValueId Dequantized::scales(Rewriter& graph) const { return addFlattened(graph, scale_); }

ValueId Dequantized::zeros(Rewriter& graph, DType dtype) const {
  if (zero_ == kNoValue) return kNoValue;
  const ValueId flat = addFlattened(graph, zero_);
  return graph[flat].type.dtype == dtype ? flat : graph.add(ir::Primitive{Op::cast, dtype}, {flat});
}

}  // namespace weft::runtime
