#include "formats/onnx/ops/elementwise.h"

#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

using UnaryFunction = Tensor (*)(const Tensor&);
using BinaryFunction = Tensor (*)(const Tensor&, const Tensor&);

Run applying(UnaryFunction f) {
  return [f](Tensors& in) { return f(in[0]); };
}

template <UnaryFunction kF>
Run unary(OpNode& /*node*/) {
  return keepingDType(applying(kF));
}

template <UnaryFunction kF>
Run unaryTest(OpNode& /*node*/) {
  return applying(kF);
}

/// Before opset 7, b lined up with a from a given axis on.
Run broadcasting(OpNode& node, BinaryFunction f, bool mayMixTypes = false) {
  std::optional<int> axis;
  if (node.opset < 7) {
    const bool broadcasts = node.flag("broadcast");
    if (node.has("axis") && broadcasts) axis = node.axis("axis", 0);
  }
  return [=](Tensors& in) {
    if (!mayMixTypes) expectSameDType(in[0], in[1]);
    Tensor b = in[1];
    while (axis && axisOf(in[0], *axis) + b.rank() < in[0].rank()) b = expandDims(b, -1);
    return f(in[0], b);
  };
}

template <BinaryFunction kF>
Run binary(OpNode& node) {
  return keepingDType(broadcasting(node, kF));
}

template <BinaryFunction kF>
Run binaryTest(OpNode& node) {
  return broadcasting(node, kF);
}

Tensor foldAll(const Tensors& in, BinaryFunction f) {
  Tensor total = in[0];
  for (size_t i = 1; i < in.size(); ++i) {
    expectSameDType(in[0], in[i]);
    total = f(total, in[i]);
  }
  return total;
}

template <BinaryFunction kF>
Run variadic(OpNode& /*node*/) {
  return keepingDType([](Tensors& in) { return foldAll(in, kF); });
}

Run meanOfInputs(OpNode& /*node*/) {
  return keepingDType([](Tensors& in) { return foldAll(in, add) / in.size(); });
}

Tensor equalValues(const Tensor& a, const Tensor& b) {
  if (a.dtype() != DType::string) return a == b;
  const Tensor numbers = unique(concat({a.flatten(), b.flatten()})).indices;
  return reshape(sliceAxis(numbers, 0, 0, a.size()), a.shape()) ==
         reshape(sliceAxis(numbers, 0, a.size(), b.size()), b.shape());
}

Tensor power(const Tensor& base, const Tensor& exponent) {
  const bool needsDoubles = !isFloating(base.dtype()) && isFloating(exponent.dtype());
  return pow(needsDoubles ? cast(base, DType::float64) : base, exponent);
}

/// It has the sign of a.
Tensor truncatedRemainder(const Tensor& a, const Tensor& b) {
  if (isInteger(a.dtype())) return a - divide(a, b) * b;
  const Tensor magnitude = mod(abs(a), abs(b));
  return where(a == 0 && magnitude == 0, a, where(a < 0, -magnitude, magnitude));
}

Run remainderOp(OpNode& node) {
  return node.flag("fmod") ? binary<truncatedRemainder>(node) : binary<mod>(node);
}

Tensor bitwiseOr(const Tensor& a, const Tensor& b) { return a + (b - bitwiseAnd(a, b)); }
Tensor bitwiseXor(const Tensor& a, const Tensor& b) { return bitwiseOr(a, b) - bitwiseAnd(a, b); }
Tensor bitwiseNot(const Tensor& x) { return numberLike(x, -1) - x; }

/// It takes only unsigned types, of which Weft's have at most 16 bits.
Tensor shiftFactor(const Tensor& bits) {
  if (bits.dtype() != DType::uint8 && bits.dtype() != DType::uint16) {
    fail("inputs", "they must be unsigned, but are {}", bits.dtype());
  }
  return pow(numberLike(bits, 2), minimum(bits, numberLike(bits, 16)));
}
Tensor shiftLeft(const Tensor& a, const Tensor& b) { return a * shiftFactor(b); }
Tensor shiftRight(const Tensor& a, const Tensor& b) { return floorDiv(a, shiftFactor(b)); }

Run bitShift(OpNode& node) {
  node.text("direction");
  const bool isLeft = node.choice("direction", {"LEFT", "RIGHT"}) == 0;
  return isLeft ? binary<shiftLeft>(node) : binary<shiftRight>(node);
}

Tensor signOrNaN(const Tensor& x) {
  return isFloating(x.dtype()) ? where(isNaN(x), x, sign(x)) : sign(x);
}
Tensor softsign(const Tensor& x) { return x / (1 + abs(x)); }
Tensor hardSwish(const Tensor& x) { return x * hardSigmoid(x, 1.0F / 6, 0.5); }
Tensor mish(const Tensor& x) { return x * tanh(softplus(x)); }

using Activation = Tensor (*)(const Tensor& x, double first, double second);

Run activation(Activation f, double first, double second = 0) {
  return keepingDType([=](Tensors& in) { return f(in[0], first, second); });
}

Tensor scaledElu(const Tensor& x, double alpha, double gamma) {
  const Tensor y = alpha == 1 ? elu(x) : where(x > 0, x, alpha * expm1(x));
  return gamma == 1 ? y : gamma * y;
}
Tensor celu(const Tensor& x, double alpha, double /*unused*/) {
  return where(x > 0, x, alpha * expm1(x / alpha));
}
Tensor leaky(const Tensor& x, double alpha, double /*unused*/) { return leakyRelu(x, alpha); }
Tensor thresholded(const Tensor& x, double alpha, double /*unused*/) {
  return where(x > alpha, x, 0);
}
Tensor swish(const Tensor& x, double alpha, double /*unused*/) {
  return x * sigmoid(alpha == 1 ? x : alpha * x);
}
Tensor shrink(const Tensor& x, double bias, double lambda) {
  return where(x < -lambda, x + bias, where(x > lambda, x - bias, 0));
}

Run geluOp(OpNode& node) {
  const bool isExact = node.choice("approximate", {"none", "tanh"}) == 0;
  return isExact ? unary<gelu>(node) : unary<geluTanh>(node);
}

template <UnaryFunction kF>
Run afterBias(OpNode& /*node*/) {
  return keepingDType([](Tensors& in) { return kF(in[1].defined() ? in[0] + in[1] : in[0]); });
}

Run parametricRelu(OpNode& node) {
  return keepingDType([isPerChannel = node.opset < 7](Tensors& in) {
    const Tensor& x = in[0];
    expectSameDType(x, in[1]);
    const Tensor slope = isPerChannel && in[1].rank() == 1 ? alongAxis(in[1], 1, x.rank()) : in[1];
    return isFloating(x.dtype()) ? prelu(x, slope) : where(x < 0, x * slope, x);
  });
}

Run clip(OpNode& node) {
  if (node.opset < 11) {
    const auto between = [](const Tensor& x, double low, double high) {
      return minimum(maximum(x, low), high);
    };
    constexpr float kMost = std::numeric_limits<float>::max();
    return activation(between, node.real("min", -kMost), node.real("max", kMost));
  }
  return keepingDType([](Tensors& in) {
    const auto bound = [&](const Tensor& x, const Tensor& limit, BinaryFunction f) {
      if (!limit.defined()) return x;
      expectSameDType(in[0], limit);
      return f(x, reshape(limit, {}));
    };
    return bound(bound(in[0], in[1], maximum), in[2], minimum);
  });
}

Run infinityTest(OpNode& node) {
  return [negative = node.flag("detect_negative", true),
          positive = node.flag("detect_positive", true)](Tensors& in) {
    return isInf(in[0]) && where(in[0] < 0, negative, positive);
  };
}

Run select(OpNode& /*node*/) {
  return [](Tensors& in) {
    expectSameDType(in[1], in[2]);
    if (in[1].dtype() != DType::string) return where(in[0], in[1], in[2]);
    const Tensor places = where(in[0], reshape(iota(in[1].size()), in[1].shape()),
                                reshape(iota(in[2].size()), in[2].shape()) + in[1].size());
    return gather(concat({in[1].flatten(), in[2].flatten()}), places);
  };
}

}  // namespace

Tensor hardSigmoid(const Tensor& x, double alpha, double beta) {
  return clipByValue(alpha * x + beta, 0, 1);
}

OpRows elementwiseOps() {
  return {
      {"Abs", "x", kAnyLengths, unary<abs>},
      {"Acos", "x", kAnyLengths, unary<acos>},
      {"Acosh", "x", kAnyLengths, unary<acosh>},
      {"Asin", "x", kAnyLengths, unary<asin>},
      {"Asinh", "x", kAnyLengths, unary<asinh>},
      {"Atan", "x", kAnyLengths, unary<atan>},
      {"Atanh", "x", kAnyLengths, unary<atanh>},
      {"BitwiseNot", "s", kAnyLengths, unary<bitwiseNot>},
      {"Ceil", "s", kAnyLengths, unary<ceil>},
      {"Cos", "x", kAnyLengths, unary<cos>},
      {"Cosh", "x", kAnyLengths, unary<cosh>},
      {"Erf", "x", kAnyLengths, unary<erf>},
      {"Exp", "a", kAnyLengths, unary<exp>},
      {"Floor", "s", kAnyLengths, unary<floor>},
      {"Log", "x", kAnyLengths, unary<log>},
      {"Neg", "x", kAnyLengths, unary<neg>},
      {"Reciprocal", "x", kAnyLengths, unary<reciprocal>},
      {"Round", "s", kAnyLengths, unary<round>},
      {"Sign", "s", kAnyLengths, unary<signOrNaN>},
      {"Sin", "x", kAnyLengths, unary<sin>},
      {"Sinh", "x", kAnyLengths, unary<sinh>},
      {"Sqrt", "x", kAnyLengths, unary<sqrt>},
      {"Tan", "x", kAnyLengths, unary<tan>},

      {"Add", "aa", kAnyLengths, binary<add>},
      {"BitShift", "ss", kAnyLengths, bitShift},
      {"BitwiseAnd", "ss", kAnyLengths, binary<bitwiseAnd>},
      {"BitwiseOr", "ss", kAnyLengths, binary<bitwiseOr>},
      {"BitwiseXor", "ss", kAnyLengths, binary<bitwiseXor>},
      {"Div", "aa", kAnyLengths, binary<divide>},
      {"Mod", "xs", kAnyLengths, remainderOp},
      {"Mul", "aa", kAnyLengths, binary<mul>},
      {"Pow", "xs", kAnyLengths,
       [](OpNode& node) { return keepingDType(broadcasting(node, power, true)); }},
      {"Sub", "aa", kAnyLengths, binary<sub>},
      {"Max", "xx*", kAnyLengths, variadic<maximum>},
      {"Mean", "aa*", kAnyLengths, meanOfInputs},
      {"Min", "xx*", kAnyLengths, variadic<minimum>},
      {"Sum", "aa*", kAnyLengths, variadic<add>},

      {"And", "ss", kAnyLengths, binaryTest<logicalAnd>},
      {"Equal", "ss", kAnyLengths, binaryTest<equalValues>},
      {"Greater", "ss", kAnyLengths, binaryTest<greater>},
      {"GreaterOrEqual", "ss", kAnyLengths, binaryTest<greaterEqual>},
      {"IsInf", "s", kAnyLengths, infinityTest},
      {"IsNaN", "s", kAnyLengths, unaryTest<isNaN>},
      {"Less", "ss", kAnyLengths, binaryTest<less>},
      {"LessOrEqual", "ss", kAnyLengths, binaryTest<lessEqual>},
      {"Not", "s", kAnyLengths, unaryTest<logicalNot>},
      {"Or", "ss", kAnyLengths, binaryTest<logicalOr>},
      {"Where", "sxx", kAnyLengths, select},
      {"Xor", "ss", kAnyLengths, binaryTest<logicalXor>},

      {"Celu", "x", kAnyLengths, [](OpNode& n) { return activation(celu, n.real("alpha", 1)); }},
      {"Clip", "xSS", kAnyLengths, clip},
      {"Elu", "x", kAnyLengths,
       [](OpNode& n) { return activation(scaledElu, n.real("alpha", 1), 1); }},
      {"Gelu", "x", kAnyLengths, geluOp},
      {"HardSigmoid", "x", kAnyLengths,
       [](OpNode& n) {
         return activation(hardSigmoid, n.real("alpha", 0.2), n.real("beta", 0.5));
       }},
      {"HardSwish", "x", kAnyLengths, unary<hardSwish>},
      {"LeakyRelu", "x", kAnyLengths,
       [](OpNode& n) { return activation(leaky, n.real("alpha", 0.01)); }},
      {"Mish", "x", kAnyLengths, unary<mish>},
      {"PRelu", "xw", kAnyLengths, parametricRelu},
      {"Relu", "x", kAnyLengths, unary<relu>},
      {"Selu", "x", kAnyLengths,
       [](OpNode& n) {
         return activation(scaledElu, n.real("alpha", 1.6732632), n.real("gamma", 1.050701));
       }},
      {"Shrink", "x", kAnyLengths,
       [](OpNode& n) { return activation(shrink, n.real("bias", 0), n.real("lambd", 0.5)); }},
      {"Sigmoid", "x", kAnyLengths, unary<sigmoid>},
      {"Softplus", "x", kAnyLengths, unary<softplus>},
      {"Softsign", "x", kAnyLengths, unary<softsign>},
      {"Swish", "x", kAnyLengths, [](OpNode& n) { return activation(swish, n.real("alpha", 1)); }},
      {"Tanh", "x", kAnyLengths, unary<tanh>},
      {"ThresholdedRelu", "x", kAnyLengths,
       [](OpNode& n) { return activation(thresholded, n.real("alpha", 1)); }},
      {"com.microsoft.QuickGelu", "x", kAnyLengths,
       [](OpNode& n) { return activation(swish, n.real("alpha", 1.702)); }},
      {"com.microsoft.BiasGelu", "xw", kAnyLengths, afterBias<gelu>},
      {"com.microsoft.FastGelu", "xW", kAnyLengths, afterBias<geluTanh>},
      {"com.microsoft.Gelu", "x", kAnyLengths, unary<gelu>},
  };
}

}  // namespace weft::onnx
