// A product or a convolution of two dequantized values becomes one of their codes. Then it takes in
// the ops that follow, one at a time: a cast to float32, scales, a bias, limits, and quantizing.
#include <cmath>

#include "base/dtype.h"
#include "ir/quantized/integer_product.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/quantized/dequantized.h"

namespace weft::runtime {
namespace {

using ir::IntegerInput;
using FloatConvolution = ir::Convolution<ir::ConvPart::y>;

/// Up to so many terms, no sum can wrap. The floats that it stands for never would.
constexpr int64_t kMostIntegerTerms = INT32_MAX / (255 * 255);

/// A group with fewer output channels would leave most of a tile idle.
constexpr int64_t kFewestGroupChannels = 4;

ValueId addFloatOp(Rewriter& graph, Op op, const ValueIds& operands) {
  return graph.add(ir::Primitive{op, DType::float32}, operands);
}

/// `axis` is that of the weights' output channels.
ValueId multiplyCodes(Rewriter& graph, const Graph::Node& node, ir::OpRef op, int axis) {
  const auto isGiven = [](ValueId id) { return id != kNoValue; };
  const Shape shape = graph.shapeOf(node.inputs[1]);
  if (!graph.isConstant(node.inputs[1]) || graph.isConstant(node.inputs[0]) ||
      std::any_of(node.inputs.begin() + 2, node.inputs.end(), isGiven) || shape.elements() == 0 ||
      shape.elements() / shape[axis] > kMostIntegerTerms) {
    return kNoValue;
  }
  const std::optional<Dequantized> x = Dequantized::find(graph, node.inputs[0]);
  const std::optional<Dequantized> weights = Dequantized::find(graph, node.inputs[1]);
  if (!x || !weights || !x->isPerTensor() || !weights->variesOnlyAlong(axis)) return kNoValue;
  return graph.add(
      op, {x->codes(graph), weights->codes(graph), x->zeros(graph, x->dtype()),
           weights->zeros(graph, weights->dtype()), kNoValue,
           addFloatOp(graph, Op::mul, {x->scales(graph), weights->scales(graph)}), kNoValue});
}

ValueId convolveCodes(Rewriter& graph, const Graph::Node& node, const FloatConvolution& op) {
  const Shape filter = graph.shapeOf(node.inputs[1]);
  const int64_t groups = graph.shapeOf(node.inputs[0])[-1] / std::max<int64_t>(filter[-2], 1);
  const bool isDepthwise = filter[-2] == 1 && groups == filter[-1];
  if (op.kind.depthwise || op.epilogue.low || op.epilogue.high || op.epilogue.program ||
      (groups > 1 && !isDepthwise && filter[-1] < groups * kFewestGroupChannels)) {
    return kNoValue;
  }
  return multiplyCodes(graph, node, ir::IntegerConv{op, {DType::float32}}, filter.rank() - 1);
}

/// Whether a value's shape is the same on every call, as that of a scale from a range is.
bool hasSettledShape(const Rewriter& graph, ValueId id) {
  const auto isSettled = [&](ValueId x) {
    return graph[x].hasFixedShape() || graph.shapeOf(x).empty();
  };
  const Graph::Node* product = primitiveOf(graph, id, Op::mul);
  return isSettled(id) || (product != nullptr && std::ranges::all_of(product->inputs, isSettled));
}

/// An integer product or convolution, which takes in one more op. Each function gives the new
/// result, or `kNoValue` if it can't.
template <class Def>
class Rescaler {
 public:
  Rescaler(Rewriter& graph, const Graph::Node& node)
      : graph_(graph),
        op_(node.op.as<Def>()),
        inputs_(node.inputs),
        shape_(graph.shapeOf(node.outputs[0])) {}

  ValueId castToFloat() {
    if (how_.dtype != DType::int32) return kNoValue;
    how_.dtype = DType::float32;
    return finish();
  }

  /// For `op(sums, operand)`.
  ValueId take(Op op, ValueId operand) {
    if (!isPerChannel(operand) || ir::isByte(how_.dtype)) return kNoValue;
    if (how_.dtype == DType::int32) {
      return op == Op::add ? shift(IntegerInput::offset, operand) : kNoValue;
    }
    switch (op) {
      case Op::add: return isClamped() ? kNoValue : shift(IntegerInput::bias, operand);
      case Op::mul:
      case Op::div: return scale(op, operand);
      case Op::maximum:
      case Op::minimum: return clamp(op, numberIn(graph_, operand));
      default: return kNoValue;
    }
  }

  ValueId quantize(DType dtype, int64_t zero) {
    if (how_.dtype != DType::float32) return kNoValue;
    how_.dtype = dtype;
    how_.yZero = zero;
    return finish();
  }

 private:
  bool isClamped() const { return how_.low || how_.high; }

  bool isPerChannel(ValueId x) const {
    const Shape shape = graph_.shapeOf(x);
    return hasSettledShape(graph_, x) && (graph_[x].hasFixedShape() || shape.rank() <= 1) &&
           shape.rank() <= shape_.rank() && shape.elements() > 0 &&
           (shape.elements() == 1 || (shape.elements() == shape_[-1] && shape[-1] == shape_[-1]));
  }

  ValueId flat(ValueId x) {
    const Shape shape = graph_.shapeOf(x);
    return shape.rank() <= 1 ? x : addReshape(graph_, x, {shape.elements()});
  }

  ValueId shift(size_t input, ValueId operand) {
    if (!graph_.isConstant(operand)) return kNoValue;
    const ValueId amounts = flat(operand);
    ValueId& sum = inputs_[input];
    sum =
        sum == kNoValue ? amounts : graph_.add(ir::Primitive{Op::add, how_.dtype}, {sum, amounts});
    return finish();
  }

  ValueId scale(Op op, ValueId operand) {
    ValueId& scale = inputs_[IntegerInput::scale];
    ValueId& bias = inputs_[IntegerInput::bias];
    if (scale == kNoValue) {
      if (op != Op::mul || bias != kNoValue || isClamped()) return kNoValue;
      scale = flat(operand);
      return finish();
    }
    const std::optional<float> number = numberIn(graph_, operand);
    if (!number || !std::isnormal(*number) || *number < 0) return kNoValue;
    for (std::optional<double>* limit : {&how_.low, &how_.high}) {
      if (!*limit) continue;
      const auto before = static_cast<float>(**limit);
      *limit = op == Op::mul ? before * *number : before / *number;
    }
    const ValueId factor = flat(operand);
    scale = addFloatOp(graph_, op, {scale, factor});
    if (bias != kNoValue) bias = addFloatOp(graph_, op, {bias, factor});
    return finish();
  }

  ValueId clamp(Op op, std::optional<float> limit) {
    if (!limit || std::isnan(*limit) || how_.high || (op == Op::maximum && how_.low)) {
      return kNoValue;
    }
    (op == Op::maximum ? how_.low : how_.high) = *limit;
    return finish();
  }

  ValueId finish() { return graph_.add(op_, inputs_); }

  Rewriter& graph_;
  Def op_;
  ir::Rescaling& how_ = op_.rescaling;
  ValueIds inputs_;
  Shape shape_;
};

/// Calls `absorb` with a `Rescaler`, if these sums have one reader and a fixed number of channels.
template <class Absorb>
ValueId withRescaler(Rewriter& graph, ValueId sums, const Absorb& absorb) {
  const Graph::Node* conv = graph.producer<ir::IntegerConv>(sums);
  const Graph::Node* node = conv != nullptr ? conv : graph.producer<ir::IntegerMatMul>(sums);
  if (node == nullptr || graph.usesOf(sums) != 1 ||
      !graph[node->inputs[IntegerInput::weights]].hasFixedShape()) {
    return kNoValue;
  }
  return conv != nullptr ? absorb(Rescaler<ir::IntegerConv>(graph, *node))
                         : absorb(Rescaler<ir::IntegerMatMul>(graph, *node));
}

/// Those of an ordinary quantized tensor, far from overflow and underflow.
bool isOrdinaryScale(float scale) { return scale > 0x1p-50F && scale < 0x1p50F; }

/// The codes of a value that is quantized just as it was dequantized, as around a reshape.
ValueId codesAgain(Rewriter& graph, ValueId value, float scale, const ir::Rescaling& how) {
  const std::optional<Dequantized> x = Dequantized::find(graph, value);
  const bool isSame = x && x->dtype() == how.dtype &&
                      x->numbers(graph) == std::array{scale, static_cast<float>(how.yZero)};
  return isSame ? x->codes(graph) : kNoValue;
}

/// The codes of a sum of two dequantized values, which may have been limited.
ValueId addCodes(Rewriter& graph, ValueId value, float scale, ir::Rescaling how) {
  for (const Op op : {Op::minimum, Op::maximum}) {
    const Graph::Node* node = primitiveOf(graph, value, op);
    if (node == nullptr) continue;
    const std::optional<float> limit = numberIn(graph, node->inputs[1]);
    if (!limit || std::isnan(*limit) || !graph.shapeOf(node->inputs[1]).empty()) return kNoValue;
    (op == Op::maximum ? how.low : how.high) = *limit / scale;
    value = node->inputs[0];
  }
  const Graph::Node* sum = primitiveOf(graph, value, Op::add);
  if (sum == nullptr || graph.shapeOf(sum->inputs[0]) != graph.shapeOf(sum->inputs[1])) {
    return kNoValue;
  }
  const std::optional<Dequantized> a = Dequantized::find(graph, sum->inputs[0]);
  const std::optional<Dequantized> b = Dequantized::find(graph, sum->inputs[1]);
  const auto ofA = a ? a->numbers(graph) : std::nullopt;
  const auto ofB = b ? b->numbers(graph) : std::nullopt;
  if (!ofA || !ofB || !isOrdinaryScale((*ofA)[0]) || !isOrdinaryScale((*ofB)[0])) return kNoValue;
  return graph.add(
      ir::QuantizedAdd{(*ofA)[0] / scale, (*ofA)[1], (*ofB)[0] / scale, (*ofB)[1], how},
      {a->codes(graph), b->codes(graph)});
}

/// For the cast of `round(steps) + zero` to 8 bits.
ValueId absorbQuantizing(Rewriter& graph, ValueId whole, DType dtype) {
  std::optional<float> zero = 0;
  bool isShared = graph.usesOf(whole) > 1;
  if (const Graph::Node* sum = primitiveOf(graph, whole, Op::add)) {
    zero = graph.shapeOf(sum->inputs[1]).empty() ? numberIn(graph, sum->inputs[1]) : std::nullopt;
    whole = sum->inputs[0];
    isShared |= graph.usesOf(whole) > 1;
  }
  const Graph::Node* rounding = primitiveOf(graph, whole, Op::round);
  const auto [least, most] = limitsOf(dtype);
  if (rounding == nullptr || isShared || !zero || *zero != std::floor(*zero) ||
      *zero < static_cast<float>(least) || *zero > static_cast<float>(most)) {
    return kNoValue;
  }
  const ValueId steps = rounding->inputs[0];
  const ir::Rescaling how{.dtype = dtype, .yZero = static_cast<int64_t>(*zero)};
  const Graph::Node* quotient = primitiveOf(graph, steps, Op::div);
  if (quotient == nullptr) {
    return withRescaler(graph, steps,
                        [&](auto&& rescaler) { return rescaler.quantize(dtype, how.yZero); });
  }
  const std::optional<float> scale = numberIn(graph, quotient->inputs[1]);
  if (!scale || !isOrdinaryScale(*scale) || !graph.shapeOf(quotient->inputs[1]).empty()) {
    return kNoValue;
  }
  const ValueId codes = codesAgain(graph, quotient->inputs[0], *scale, how);
  return codes != kNoValue ? codes : addCodes(graph, quotient->inputs[0], *scale, how);
}

ValueId absorbIntoIntegerProduct(Rewriter& graph, const Graph::Node& node) {
  if (const auto* op = node.is<FloatConvolution>()) return convolveCodes(graph, node, *op);
  if (const auto* op = node.is<ir::MatMul>()) {
    if (op->transposeA || graph.shapeOf(node.inputs[1]).rank() != 2) return kNoValue;
    return multiplyCodes(graph, node, ir::IntegerMatMul{op->transposeB, {DType::float32}},
                         op->transposeB ? 0 : 1);
  }
  const auto* primitive = node.is<ir::Primitive>();
  if (primitive == nullptr || primitive->shape) return kNoValue;
  const Op op = primitive->op;
  const ValueIds& in = node.inputs;
  if (op == Op::cast) {
    if (ir::isByte(primitive->dtype)) return absorbQuantizing(graph, in[0], primitive->dtype);
    if (primitive->dtype != DType::float32) return kNoValue;
    return withRescaler(graph, in[0], [](auto&& rescaler) { return rescaler.castToFloat(); });
  }
  if (in.size() != 2) return kNoValue;
  const auto take = [&](ValueId sums, ValueId operand) {
    return withRescaler(graph, sums, [&](auto&& rescaler) { return rescaler.take(op, operand); });
  };
  const ValueId result = take(in[0], in[1]);
  return result != kNoValue || op == Op::div ? result : take(in[1], in[0]);
}

}  // namespace

void fuseIntegerProducts(Graph& graph) { Rewriter::sweep(graph, absorbIntoIntegerProduct); }

}  // namespace weft::runtime
