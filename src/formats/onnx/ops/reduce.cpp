#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

using ReduceFunction = Tensor (*)(const Tensor& x, const Axes& axes, bool keepsAxes);

/// An int32 total may wrap around, which Weft's own would refuse to do.
Tensor wrappingSum(const Tensor& x, const Axes& axes, bool keepsAxes) {
  return sum(isFloating(x.dtype()) ? x : cast(x, DType::int64), axes, keepsAxes);
}

Tensor meanOf(const Tensor& x, const Axes& axes, bool keepsAxes) {
  return mean(isFloating(x.dtype()) ? x : cast(x, DType::float64), axes, keepsAxes);
}

// Of no elements these give an end of the widened dtype's range, which must not wrap.
Tensor largestOf(const Tensor& x, const Axes& axes, bool keepsAxes) {
  if (x.dtype() == DType::boolean) return any(x, axes, keepsAxes);
  return cast(max(x, axes, keepsAxes), x.dtype());
}

Tensor smallestOf(const Tensor& x, const Axes& axes, bool keepsAxes) {
  if (x.dtype() == DType::boolean) return all(x, axes, keepsAxes);
  return cast(min(x, axes, keepsAxes), x.dtype());
}

Tensor sumOfMagnitudes(const Tensor& x, const Axes& axes, bool keepsAxes) {
  return wrappingSum(abs(x), axes, keepsAxes);
}

Tensor sumOfSquares(const Tensor& x, const Axes& axes, bool keepsAxes) {
  return wrappingSum(square(x), axes, keepsAxes);
}

Tensor rootOfSquares(const Tensor& x, const Axes& axes, bool keepsAxes) {
  return sqrt(sum(square(isFloating(x.dtype()) ? x : cast(x, DType::float64)), axes, keepsAxes));
}

Tensor logOfSum(const Tensor& x, const Axes& axes, bool keepsAxes) {
  return log(wrappingSum(x, axes, keepsAxes));
}

Run reducing(OpNode& node, ReduceFunction reduce) {
  return keepingDType([reduce, attribute = node.integers("axes"),
                       keepsAxes = node.flag("keepdims", true),
                       mayDoNothing = node.flag("noop_with_empty_axes")](Tensors& in) {
    const Ints axes = integersIn("axes", in[1], attribute).value_or(Ints());
    return reduce(in[0], axes.empty() && !mayDoNothing ? Axes() : Axes(axes), keepsAxes);
  });
}

template <ReduceFunction kReduce>
Run reduction(OpNode& node) {
  return reducing(node, kReduce);
}

Run placeOfExtreme(OpNode& node, Tensor (*find)(const Tensor&, int)) {
  return [find, given = node.axis("axis", 0), keepsAxis = node.flag("keepdims", true),
          takesLast = node.flag("select_last_index")](Tensors& in) {
    const int axis = axisOf(in[0], given);
    Tensor place = cast(find(takesLast ? reverse(in[0], axis) : in[0], axis), DType::int64);
    if (takesLast) {
      place = withLengths([axis](Tensors& x) { return (x[0].shape()[axis] - 1) - x[1]; },
                          {in[0], place});
    }
    return keepsAxis ? expandDims(place, axis) : place;
  };
}

Run running(OpNode& node, Tensor (*scan)(const Tensor&, int, const ScanOptions&)) {
  const ScanOptions options{node.flag("exclusive"), node.flag("reverse")};
  return keepingDType(
      [=](Tensors& in) { return scan(in[0], axisOf(in[0], integerIn("axis", in[1])), options); });
}

}  // namespace

OpRows reduceOps() {
  return {
      {"ArgMax", "s", kAnyLengths, [](OpNode& node) { return placeOfExtreme(node, argMax); }},
      {"ArgMin", "s", kAnyLengths, [](OpNode& node) { return placeOfExtreme(node, argMin); }},
      {"CumProd", "xs", kAnyLengths, [](OpNode& node) { return running(node, cumprod); }},
      {"CumSum", "xs", kAnyLengths, [](OpNode& node) { return running(node, cumsum); }},
      {"ReduceL1", "xS", kAnyLengths, reduction<sumOfMagnitudes>},
      {"ReduceL2", "xS", kAnyLengths, reduction<rootOfSquares>},
      {"ReduceLogSum", "xS", kAnyLengths, reduction<logOfSum>},
      {"ReduceLogSumExp", "xS", kPerShape, reduction<logSumExp>},
      {"ReduceMax", "xS", kAnyLengths, reduction<largestOf>},
      {"ReduceMean", "xS", kAnyLengths, reduction<meanOf>},
      {"ReduceMin", "xS", kAnyLengths, reduction<smallestOf>},
      {"ReduceProd", "xS", kAnyLengths, reduction<prod>},
      {"ReduceSum", "xS", kAnyLengths, reduction<wrappingSum>},
      {"ReduceSumSquare", "xS", kAnyLengths, reduction<sumOfSquares>},
  };
}

}  // namespace weft::onnx
