// What a convolution or a product can do itself: the padding before it, and after it a scale and a
// bias for each channel, as batch normalization has, a residual, and an activation.
#include <weft/create.h>

#include <cmath>

#include "ir/arrange/concat_pad.h"
#include "ir/arrange/reshape.h"
#include "ir/elementwise/map.h"
#include "ir/nn/products.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/rewriter.h"

namespace weft::runtime {
namespace {

using Convolution = ir::Convolution<ir::ConvPart::y>;

ValueId absorbPadding(Rewriter& graph, const Graph::Node& node, Convolution op) {
  const Graph::Node* before = graph.producer<ir::Pad>(node.inputs[0]);
  if (before == nullptr || op.pad.kind == std::string_view("same")) return kNoValue;
  const auto& [margins, value] = before->op.as<ir::Pad>();
  const size_t count = margins.size() - 4;
  if (value != 0 || margins[0] + margins[1] + margins[count + 2] + margins[count + 3] != 0 ||
      std::ranges::max(margins) > INT16_MAX) {
    return kNoValue;
  }
  const std::span<const int64_t> own = op.pad.amounts;
  ir::WindowPadding both;
  for (size_t i = 0; i < count; ++i) {
    const size_t place = own.size() == 1 ? 0 : own.size() == count ? i : i + 2;
    both.amounts.push_back(margins[i + 2] + (op.pad.kind ? 0 : own[place]));
  }
  op.pad = both;
  ValueIds inputs = node.inputs;
  inputs[0] = before->inputs[0];
  return graph.add(op, inputs);
}

std::optional<float> scalarIn(const Rewriter& graph, ValueId id) {
  const Tensor& constant = graph[id].constant;
  if (!constant.defined() || constant.size() != 1) return std::nullopt;
  return constant.item<float>();
}

/// A convolution or a product of float32, which takes in one more of the ops that follow it.
template <class Def>
class Absorber {
 public:
  Absorber(Rewriter& graph, const Graph::Node& node, Def op)
      : graph_(graph),
        node_(node),
        op_(std::move(op)),
        inputs_(node.inputs),
        shape_(graph.shapeOf(node.outputs[0])) {
    inputs_.resize(ir::kProgramInputs, kNoValue);
  }

  /// For `op(sums, operand)`. It gives `kNoValue` if it can't, as `takeSlopes` does.
  ValueId take(Op op, ValueId operand) {
    if (operand == kNoValue) return kNoValue;
    if (!isPerChannel(operand)) return op == Op::add ? addResidual(operand) : kNoValue;
    const std::optional<float> scalar = scalarIn(graph_, operand);
    if (op == Op::maximum || op == Op::minimum) return clamp(op, scalar);
    if (!isLinear()) return kNoValue;
    if (op == Op::add || op == Op::sub) return shift(op, operand);
    const bool isRegular = !scalar || (std::isnormal(*scalar) && std::isnormal(1 / *scalar));
    const bool scales = (op == Op::mul || op == Op::div) && inputs_[ir::kResidual] == kNoValue;
    return scales && isRegular ? scale(op, operand) : kNoValue;
  }

  ValueId takeSlopes(ValueId slopes) {
    if (!isLinear() || !isPerChannel(slopes)) return kNoValue;
    inputs_[ir::kSlopes] = perChannel(slopes);
    return finish();
  }

 private:
  bool isLinear() const {
    const ir::EpilogueParameters& tail = op_.epilogue;
    return inputs_[ir::kSlopes] == kNoValue && !tail.low && !tail.high;
  }

  bool isPerChannel(ValueId x) const {
    const Shape shape = graph_.shapeOf(x);
    return graph_.isConstant(x) && shape.rank() <= shape_.rank() &&
           (shape.elements() == 1 || (shape.elements() == shape_[-1] && shape[-1] == shape_[-1]));
  }

  ValueId reshaped(ValueId x, const Shape& shape) {
    return graph_.shapeOf(x) == shape ? x : graph_.add(ir::Reshape{shape}, {x});
  }

  ValueId perChannel(ValueId x) {
    const Shape row{shape_[-1]};
    if (graph_.shapeOf(x).elements() == row[0]) return reshaped(x, row);
    return graph_.add(ir::Primitive{Op::cast, DType::float32, row}, {reshaped(x, {})});
  }

  ValueId combine(Op op, const ValueIds& operands) {
    return graph_.add(ir::Primitive{op, DType::float32}, operands);
  }

  ValueId clamp(Op op, std::optional<float> limit) {
    ir::EpilogueParameters& tail = op_.epilogue;
    if (!limit || std::isnan(*limit)) return kNoValue;
    const auto limited = [&](double x) {
      return op == Op::maximum ? std::max<double>(x, *limit) : std::min<double>(x, *limit);
    };
    tail.low = limited(tail.low.value_or(-HUGE_VAL));
    tail.high = limited(tail.high.value_or(HUGE_VAL));
    return finish();
  }

  ValueId shift(Op op, ValueId operand) {
    ValueId& bias = inputs_[ir::kBias];
    const ValueId amounts = perChannel(operand);
    if (bias != kNoValue) {
      bias = combine(op, {bias, amounts});
    } else {
      bias = op == Op::add ? amounts : combine(Op::neg, {amounts});
    }
    return finish();
  }

  /// The weights stay as they are, so that a model needs no second copy of them.
  ValueId scale(Op op, ValueId operand) {
    ValueId& scales = inputs_[ir::kScales];
    ValueId& bias = inputs_[ir::kBias];
    const ValueId factors = perChannel(operand);
    const auto filled = [&](float value) { return perChannel(graph_.addConstant(scalar(value))); };
    scales = combine(op, {scales != kNoValue ? scales : filled(1), factors});
    bias = bias != kNoValue ? combine(op, {bias, factors}) : filled(-0.0F);
    return finish();
  }

  ValueId addResidual(ValueId x) {
    if (!isLinear() || inputs_[ir::kResidual] != kNoValue ||
        graph_[x].type != ir::TensorType{DType::float32, shape_}) {
      return kNoValue;
    }
    inputs_[ir::kResidual] = x;
    return finish();
  }

  ValueId finish() { return graph_.addFor(node_, op_, inputs_); }

  Rewriter& graph_;
  const Graph::Node& node_;
  Def op_;
  ValueIds inputs_;
  Shape shape_;
};

/// Calls `absorb` with an `Absorber` if these sums are read so many times and can have an epilogue.
template <class Absorb>
ValueId withAbsorber(Rewriter& graph, ValueId sums, int uses, const Absorb& absorb) {
  const Graph::Node* node = graph.producerOf(sums);
  if (node == nullptr || graph.usesOf(sums) != uses) return kNoValue;
  return ir::withProduct(node->op, kNoValue, [&](auto op) {
    const bool fits = graph[sums].type.dtype == DType::float32 &&
                      graph[node->inputs[1]].hasFixedShape() && graph.shapeOf(sums)[-1] > 0;
    return fits ? absorb(Absorber<decltype(op)>(graph, *node, op)) : kNoValue;
  });
}

/// `where(x < 0, x * slopes, x)`.
ValueId absorbPrelu(Rewriter& graph, const ValueIds& choice) {
  const ValueId x = choice[2];
  const auto otherOperand = [&](ValueId result, Op op) {
    const Graph::Node* node = graph.producer<ir::Primitive>(result);
    const bool matches = node != nullptr && node->op.as<ir::Primitive>().op == op &&
                         node->inputs[0] == x && graph.usesOf(result) == 1;
    return matches ? node->inputs[1] : kNoValue;
  };
  const ValueId limit = otherOperand(choice[0], Op::less);
  const ValueId slopes = otherOperand(choice[1], Op::mul);
  if (limit == kNoValue || slopes == kNoValue || !graph.shapeOf(limit).empty() ||
      scalarIn(graph, limit) != 0.0F) {
    return kNoValue;
  }
  return withAbsorber(graph, x, 3, [&](auto absorber) { return absorber.takeSlopes(slopes); });
}

ValueId absorbNeighbour(Rewriter& graph, const Graph::Node& node) {
  if (const auto* op = node.is<Convolution>()) return absorbPadding(graph, node, *op);
  const auto* primitive = node.is<ir::Primitive>();
  if (primitive == nullptr) return kNoValue;
  const Op op = primitive->op;
  if (op == Op::where) return absorbPrelu(graph, node.inputs);
  const auto tryWith = [&](ValueId sums, ValueId operand) {
    return withAbsorber(graph, sums, 1, [&](auto absorber) { return absorber.take(op, operand); });
  };
  if (node.inputs.size() != 2) return kNoValue;
  const ValueId absorbed = tryWith(node.inputs[0], node.inputs[1]);
  const bool commutes = op == Op::add || op == Op::mul || op == Op::maximum || op == Op::minimum;
  return absorbed == kNoValue && commutes ? tryWith(node.inputs[1], node.inputs[0]) : absorbed;
}

}  // namespace

void fuseEpilogues(Graph& graph) { Rewriter::sweep(graph, absorbNeighbour); }

}  // namespace weft::runtime
