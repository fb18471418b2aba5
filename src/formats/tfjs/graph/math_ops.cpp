// Element-wise ops, reductions, products and spectra.
#include <weft/weft.h>

#include <numbers>

#include "base/dtype.h"
#include "base/fail.h"
#include "formats/tfjs/graph/op_table.h"
#include "ir/signal/fourier.h"

namespace weft::tfjs {
namespace {

/// Past 2, where 1 - erf(x) loses its digits, this is Laplace's continued fraction.
Tensor erfc(const Tensor& x) {
  const Tensor far = clipByValue(x, 2, 28);
  const Tensor z = square(far);
  const int depth = x.dtype() == DType::float64 ? 28 : 6;
  Tensor numerator = z + (2 * depth + 0.5);
  Tensor denominator = 1;
  for (int k = depth; k > 0; --k) {
    const Tensor next = (z + (2 * k - 1.5)) * numerator - k * (k - 0.5) * denominator;
    denominator = std::exchange(numerator, next);
  }
  return where(x > 2, far * exp(-z) * std::numbers::inv_sqrtpi * (denominator / numerator),
               1 - erf(x));
}

Tensor truncateMod(const Tensor& a, const Tensor& b) { return sign(a) * mod(abs(a), abs(b)); }

Tensor truncateDiv(const Tensor& a, const Tensor& b) {
  return sign(a) * sign(b) * floorDiv(abs(a), abs(b));
}

/// `value`, but 0 wherever `factor` is, even if the value is NaN there.
Tensor zeroWith(const Tensor& factor, const Tensor& value) {
  return where(factor == 0, scalar(0, value.dtype()), value);
}

Tensor conjugate(const Tensor& x) {
  return x.dtype() == DType::complex64 ? complex(real(x), -imag(x)) : x;
}

/// The older Select chooses whole rows by a vector.
Tensor selectRows(Inputs x) {
  Tensor condition = x[0];
  while (x[0].rank() == 1 && condition.rank() < x[1].rank()) condition = expandDims(condition, -1);
  return where(condition, x[1], x[2]);
}

/// The range is moved by less than a step, so that 0 is on one.
Tensor fakeQuantize(const Tensor& x, const Tensor& low, const Tensor& high, double first,
                    double last) {
  const Tensor step = (high - low) / (last - first);
  const Tensor zero = floor(clipByValue(first - low / step, first, last) + 0.5);
  const Tensor from = (first - zero) * step;
  const Tensor clipped = minimum(maximum(x, from), (last - zero) * step);
  const Tensor rounded = floor((clipped - from) / step + 0.5) * step + from;
  // The gradient passes straight through the rounding.
  return where(low == high, 0, stopGradient(rounded) + (clipped - stopGradient(clipped)));
}

OneResult readFakeQuantization(const NodeDef& node) {
  const int bits = node.int32("num_bits", 8);
  if (bits < 2 || bits > 16) refuseAttribute("num_bits", std::to_string(bits));
  return [low = node.number("min", -6), high = node.number("max", 6),
          first = node.flag("narrow_range") ? 1 : 0, last = (1 << bits) - 1](Inputs x) {
    return x.size() == 3 ? fakeQuantize(x[0], x[1], x[2], first, last)
                         : fakeQuantize(x[0], low, high, first, last);
  };
}

OneResult reduction(const NodeDef& node, Tensor (*reduce)(const Tensor&, const Axes&, bool)) {
  return [reduce, keepDims = node.flag("keep_dims")](Inputs x) {
    return reduce(x[0], integersIn(x[1]), keepDims);
  };
}

template <Tensor (*kReduce)(const Tensor&, const Axes&, bool)>
OneResult readReduction(const NodeDef& node) {
  return reduction(node, kReduce);
}

template <Tensor (*kFind)(const Tensor&, int)>
OneResult readArgExtreme(const NodeDef& node) {
  return [dtype = node.dtype("output_type", DType::int32)](Inputs x) {
    return cast(kFind(x[0], axisIn(x[1])), dtype);
  };
}

template <Tensor (*kScan)(const Tensor&, int, const ScanOptions&)>
OneResult readScan(const NodeDef& node) {
  return [options = ScanOptions{node.flag("exclusive"), node.flag("reverse")}](Inputs x) {
    return kScan(x[0], axisIn(x[1]), options);
  };
}

OneResult readMatMul(const NodeDef& node) {
  return [a = node.flag("transpose_a"), b = node.flag("transpose_b")](Inputs x) {
    return matMul(x[0], x[1], a, b);
  };
}

OneResult readBatchMatMul(const NodeDef& node) {
  return [a = node.flag("adj_x"), b = node.flag("adj_y")](Inputs x) {
    return matMul(a ? conjugate(x[0]) : x[0], b ? conjugate(x[1]) : x[1], a, b);
  };
}

OneResult readEinsum(const NodeDef& node) {
  return [equation = node.text("equation")](Inputs x) {
    return x.size() == 1 ? einsum(equation, x[0]) : einsum(equation, x[0], x[1]);
  };
}

/// The last axis cut, or padded with zeros, to a length.
Tensor withLength(const Tensor& x, int64_t length) {
  Shape shape = x.shape();
  const int64_t missing = length - shape[-1];
  shape[-1] = missing > 0 ? missing : length;
  return missing > 0 ? concat({x, zeros(shape, x.dtype())}, -1)
                     : slice(x, std::vector<int64_t>(shape.size()), shape);
}

Tensor inverseRealFft(Inputs x) {
  if (x.size() == 1) return irfft(x[0]);
  const int64_t length = integerIn(x[1]);
  if (length < 1) fail("fft_length", "it must be positive, but is {}", length);
  ir::checkFourierLength("fft_length", x[0].shape(), length);
  const Tensor half = withLength(x[0], length / 2 + 1);
  if (length % 2 == 0 || length == 1) return irfft(half);
  return real(ifft(concat({half, conjugate(withLength(reverse(half, -1), length / 2))}, -1)));
}

OneResult readInverse(const NodeDef& node) {
  if (node.flag("adjoint")) refuseAttribute("adjoint", "true");
  return [](Inputs x) { return x.size() == 1 ? linalg::inv(x[0]) : linalg::solve(x[0], x[1]); };
}

OpRows elementwiseOps() {
  OpRows rows{
      {"Abs ComplexAbs", 1, abs},
      {"Acos", 1, acos},
      {"Acosh", 1, acosh},
      {"Angle", 1, [](Inputs x) { return atan2(imag(x[0]), real(x[0])); }},
      {"Asin", 1, asin},
      {"Asinh", 1, asinh},
      {"Atan", 1, atan},
      {"Atanh", 1, atanh},
      {"Ceil", 1, ceil},
      {"Conj", 1, conjugate},
      {"Cos", 1, cos},
      {"Cosh", 1, cosh},
      {"Elu", 1, elu},
      {"Erf", 1, erf},
      {"Erfc", 1, erfc},
      {"Exp", 1, exp},
      {"Expm1", 1, expm1},
      {"Floor", 1, floor},
      {"Imag", 1, imag},
      {"Invert", 1, [](Inputs x) { return scalar(-1, x[0].dtype()) - x[0]; }},
      {"IsFinite", 1, isFinite},
      {"IsInf", 1, isInf},
      {"IsNan", 1, isNaN},
      {"Log", 1, log},
      {"Log1p", 1, log1p},
      {"LogicalNot", 1, logicalNot},
      {"Neg", 1, neg},
      {"Real", 1, real},
      {"Reciprocal Inv", 1, reciprocal},
      {"Relu", 1, relu},
      {"Relu6", 1, relu6},
      {"Round Rint", 1, round},
      {"Rsqrt", 1, rsqrt},
      {"Selu", 1, selu},
      {"Sigmoid", 1, sigmoid},
      {"Sign", 1, sign},
      {"Sin", 1, sin},
      {"Sinh", 1, sinh},
      {"Softplus", 1, softplus},
      {"Softsign", 1, [](Inputs x) { return x[0] / (1 + abs(x[0])); }},
      {"Sqrt", 1, sqrt},
      {"Square", 1, square},
      {"StopGradient PreventGradient", 1, stopGradient},
      {"Tan", 1, tan},
      {"Tanh", 1, tanh},

      {"Add AddV2", 2, add},
      {"Atan2", 2, atan2},
      {"BitwiseAnd", 2, bitwiseAnd},
      {"BitwiseOr", 2, [](Inputs x) { return x[0] - bitwiseAnd(x[0], x[1]) + x[1]; }},
      {"BitwiseXor", 2,
       [](Inputs x) {
         const Tensor both = bitwiseAnd(x[0], x[1]);
         return (x[0] - both) + (x[1] - both);
       }},
      {"Complex", 2, complex},
      {"Div RealDiv", 2, div},
      {"DivNoNan", 2, divNoNan},
      {"Equal", 2, equal},
      {"FloorDiv", 2, floorDiv},
      {"FloorMod Mod", 2, mod},
      {"Greater", 2, greater},
      {"GreaterEqual", 2, greaterEqual},
      {"Less", 2, less},
      {"LessEqual", 2, lessEqual},
      {"LogicalAnd", 2, logicalAnd},
      {"LogicalOr", 2, logicalOr},
      {"Maximum", 2, maximum},
      {"Minimum", 2, minimum},
      {"Mul", 2, mul},
      {"MulNoNan", 2, [](Inputs x) { return zeroWith(x[1], x[0] * x[1]); }},
      {"NotEqual", 2, notEqual},
      {"Pow", 2, pow},
      {"Prelu", 2, prelu},
      {"SquaredDifference", 2, squaredDifference},
      {"Sub", 2, sub},
      {"TruncateDiv", 2, truncateDiv},
      {"TruncateMod", 2, truncateMod},
      {"Xdivy", 2, [](Inputs x) { return zeroWith(x[0], x[0] / x[1]); }},
      {"Xlog1py", 2, [](Inputs x) { return zeroWith(x[0], x[0] * log1p(x[1])); }},
      {"Xlogy", 2, [](Inputs x) { return zeroWith(x[0], x[0] * log(x[1])); }},

      {"AddN", {1, Arity::kAny}, addN},
      {"Cast", 1,
       [](const NodeDef& node) -> OneResult {
         return [dtype = node.dtype("DstT")](Inputs x) { return cast(x[0], dtype); };
       }},
      {"ClipByValue", 3, [](Inputs x) { return maximum(minimum(x[0], x[2]), x[1]); }},
      {"FakeQuantWithMinMaxArgs", 1, readFakeQuantization},
      {"FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", 3, readFakeQuantization},
      {"LeakyRelu", 1,
       [](const NodeDef& node) -> OneResult {
         return [alpha = node.number("alpha", 0.2)](Inputs x) { return leakyRelu(x[0], alpha); };
       }},
      {"Select", 3, selectRows},
      {"SelectV2", 3, [](Inputs x) { return where(x[0], x[1], x[2]); }},
  };
  for (OpRow& row : rows) row.tracing = Tracing::anyLengths;
  return rows;
}

}  // namespace

OpRows mathOps() {
  constexpr Tracing kAnyLengths = Tracing::anyLengths;
  OpRows rows{
      {"All", 2, readReduction<all>, kAnyLengths},
      {"Any", 2, readReduction<any>, kAnyLengths},
      {"ArgMax", 2, readArgExtreme<argMax>, kAnyLengths},
      {"ArgMin", 2, readArgExtreme<argMin>, kAnyLengths},
      {"Cumprod", 2, readScan<cumprod>},
      {"Cumsum", 2, readScan<cumsum>, kAnyLengths},
      {"EuclideanNorm", 2, readReduction<euclideanNorm>},
      {"L2Loss", 1, [](Inputs x) { return sum(square(x[0])) / 2; }, kAnyLengths},
      {"Max", 2, readReduction<max>, kAnyLengths},
      {"Mean", 2, readReduction<mean>, kAnyLengths},
      {"Min", 2, readReduction<min>, kAnyLengths},
      {"Prod", 2, readReduction<prod>, kAnyLengths},
      {"Sum", 2, readReduction<sum>, kAnyLengths},

      {"BatchMatMul BatchMatMulV2 BatchMatMulV3", 2, readBatchMatMul, kAnyLengths},
      {"Cholesky", 1, linalg::cholesky},
      {"Einsum", {1, 2}, readEinsum},
      {"MatMul", 2, readMatMul, kAnyLengths},
      {"MatrixBandPart", 3,
       [](Inputs x) { return linalg::bandPart(x[0], integerIn(x[1]), integerIn(x[2])); }},
      {"MatrixDeterminant", 1, linalg::det},
      {"MatrixInverse", 1, readInverse},
      {"MatrixSolve", 2, readInverse},

      {"FFT", 1, fft},
      {"IFFT", 1, ifft},
      {"IRFFT", {1, 2}, inverseRealFft},
      {"RFFT",
       {1, 2},
       [](Inputs x) { return x.size() == 1 ? rfft(x[0]) : rfft(x[0], integerIn(x[1])); }},
  };
  std::ranges::move(elementwiseOps(), std::back_inserter(rows));
  return rows;
}

}  // namespace weft::tfjs
