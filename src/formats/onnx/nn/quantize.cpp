#include "formats/onnx/nn/quantize.h"

#include "eager/apply.h"
#include "formats/onnx/nn/window.h"
#include "formats/onnx/ops/cast.h"
#include "formats/onnx/ops/operands.h"
#include "ir/quantized/integer_product.h"

namespace weft::onnx {
namespace {

/// How a tensor's scales or zero points line up with it: one for all, or one for each place or for
/// each block of places along an axis.
struct Granularity {
  explicit Granularity(OpNode& node)
      : axis(node.axis("axis", 1)), block(node.count("block_size", 0, 0)) {}

  Tensor spread(const Tensor& numbers, const Tensor& x) const {
    if (!numbers.defined() || numbers.rank() == 0) return numbers;
    if (numbers.size() == 1) return reshape(numbers, {});
    const int along = axisOf(x, axis);
    if (block == 0) {
      expectShapeOf("scale", numbers, {x.shape()[along]});
      return alongAxis(numbers, along, x.rank());
    }
    const auto repeated = [along, size = block](Tensors& in) {
      Shape blocks = in[1].shape();
      blocks[along] = ceilDiv(blocks[along], size);
      expectShapeOf("scale", in[0], blocks);
      return gather(in[0], floorDiv(iota(in[1].shape()[along]), size), along);
    };
    return withLengths(repeated, {numbers, x});
  }

  /// The same as an op's, if x is a constant matrix of bytes that has blocks.
  std::optional<ir::BlockCoding> codingOf(const Tensor& x, const Tensor& scale,
                                          const Tensor& zero) const {
    if (block == 0 || x.rank() != 2 || !ir::isByte(x.dtype()) || !isKnown(x) || !isKnown(scale) ||
        widened(scale.dtype()) != DType::float32) {
      return std::nullopt;
    }
    const int along = axisOf(x, axis);
    Shape blocks = x.shape();
    blocks[along] = ceilDiv(blocks[along], block);
    if (scale.shape() != blocks || (zero.defined() && (zero.shape() != blocks || !isKnown(zero)))) {
      return std::nullopt;
    }
    return ir::BlockCoding{.blockRows = along == 0 ? block : 1,
                           .blockColumns = along == 0 ? 1 : block};
  }

  int axis;
  int64_t block;
};

Tensor requantized(const Tensor& steps, const Tensor& zero) {
  return quantizedTo(elementTypeOf(zero.dtype()), steps, zero);
}

Run quantizeLinear(OpNode& node) {
  const ElementType* given = node.emulatedInput(2);
  if (const int64_t number = node.integer("output_dtype", 0)) given = &elementTypeNumbered(number);
  if (given != nullptr && given->isMinifloat() && given->minifloat.isPowerOfTwo()) {
    refuse("quantizing to {} is not supported", given->name);
  }
  node.outputType = given;
  const bool hasOwnPrecision = node.emulatedInput(1) == nullptr;
  const auto precision = node.integer("precision", 0) != 0 ? node.dtype("precision") : std::nullopt;
  return [=, parts = Granularity(node), saturates = node.flag("saturate", true)](Tensors& in) {
    const ElementType& type =
        given != nullptr ? *given : elementTypeOf(in[2].defined() ? in[2].dtype() : DType::uint8);
    const DType dtype = precision.value_or(
        hasOwnPrecision && isFloating(in[1].dtype()) ? in[1].dtype() : DType::float32);
    const Tensor steps = cast(cast(in[0], dtype) / cast(parts.spread(in[1], in[0]), dtype), dtype);
    const Tensor zero = parts.spread(in[2], in[0]);
    if (!type.isMinifloat()) return quantizedTo(type, steps, zero);
    return toMinifloat(zero.defined() ? steps + zero : steps, type, saturates);
  };
}

Run dequantizeLinear(OpNode& node) {
  node.emulatedInput(0);
  node.emulatedInput(2);
  auto dtype = node.integer("output_dtype", 0) != 0 ? node.dtype("output_dtype") : std::nullopt;
  if (node.emulatedInput(1) != nullptr && !dtype) dtype = DType::float32;
  return [dtype, parts = Granularity(node)](Tensors& in) {
    const auto coding = parts.codingOf(in[0], in[1], in[2]);
    const Tensor y =
        coding ? dequantizedBlocks(*coding, in[0], in[1], in[2])
               : lessZeroPoint(in[0], parts.spread(in[2], in[0])) * parts.spread(in[1], in[0]);
    return cast(y, dtype.value_or(in[1].dtype()));
  };
}

/// The parameters of a product's left factor are one for each row.
Tensor perRow(const Tensor& numbers) {
  if (!numbers.defined() || numbers.rank() != 1) return numbers;
  return numbers.size() == 1 ? reshape(numbers, {}) : expandDims(numbers, 1);
}

Run matMulInteger(OpNode& /*node*/) {
  return [](Tensors& in) { return integerProduct(in[0], in[1], in[2], in[3]); };
}

Run qLinearMatMul(OpNode& /*node*/) {
  return [](Tensors& in) {
    const Tensor product = integerProduct(in[0], in[3], in[2], in[5]);
    return requantized(product * (perRow(in[1]) * in[4] / perRow(in[6])), perRow(in[7]));
  };
}

Tensor convolveIntegers(const ir::Sliding& sliding, const Tensors& in) {
  return apply(ir::IntegerConv{sliding}, {in[0], in[1], in[2], in[3], {}, {}, {}});
}

/// An exact convolution of 8-bit integers, with its channels last.
struct IntegerConv {
  explicit IntegerConv(OpNode& node) : window(node), groups(node.count("group", 1, 1)) {}

  Tensor operator()(const Tensor& x, const Tensor& filter, const Tensor& zeroX,
                    const Tensor& zeroFilter) const {
    expectRankAtLeast("x", x, 3);
    return convolveChannelsLast({channelsLast(x), filter, zeroX, zeroFilter}, window, groups,
                                convolveIntegers);
  }

  SlidingWindow window;
  int64_t groups;
};

Run convInteger(OpNode& node) {
  return [conv = IntegerConv(node)](Tensors& in) {
    return channelsFirst(conv(in[0], in[1], in[2], in[3]));
  };
}

Run qLinearConv(OpNode& node) {
  return [conv = IntegerConv(node)](Tensors& in) {
    const Tensor sums = plusBias(conv(in[0], in[3], in[2], in[5]), in[8]);
    return channelsFirst(requantized(sums * (in[1] * in[4] / in[6]), in[7]));
  };
}

}  // namespace

Tensor lessZeroPoint(const Tensor& x, const Tensor& zero) {
  return zero.defined() ? x - zero : widen(x);
}

Tensor quantizedTo(const ElementType& type, const Tensor& steps, const Tensor& zero) {
  if (!isInteger(type.dtype)) fail("zero_point", "it must be an integer, but is {}", type.name);
  const Tensor y = zero.defined() ? round(steps) + zero : round(steps);
  const auto [low, high] = type.limits();
  return cast(type.isEmulated() ? clipByValue(y, low, high) : y, type.dtype);
}

Tensors quantizedByRange(const Tensor& x) {
  return TensorSpan(applyAll(ir::QuantizeByRange{}, {x})).toList();
}

Tensor integerProduct(const Tensor& a, const Tensor& b, const Tensor& zeroA, const Tensor& zeroB) {
  const auto isOne = [](const Tensor& zero) {
    return !zero.defined() || zero.rank() == 0 || (zero.shape() == Shape{1} && isKnown(zero));
  };
  const auto isOfBytes = [](const Tensor& x, const Tensor& zero) {
    return x.rank() >= 2 && ir::isByte(x.dtype()) && (!zero.defined() || zero.dtype() == x.dtype());
  };
  if (isOfBytes(a, zeroA) && isOfBytes(b, zeroB) && isOne(zeroA) &&
      (!zeroB.defined() || zeroB.rank() <= 1)) {
    return apply(ir::IntegerMatMul{}, {a, b, zeroA, zeroB, {}, {}, {}});
  }
  // These are rare: vectors, and a zero point for each row or each matrix.
  return matMul(lessZeroPoint(a, perRow(zeroA)), lessZeroPoint(b, zeroB));
}

Tensor dequantizedBlocks(const ir::BlockCoding& coding, const Tensor& codes, const Tensor& scales,
                         const Tensor& zeros) {
  return apply(ir::DequantizeBlocks{coding},
               {codes, scales, zeros.defined() ? cast(zeros, DType::float32) : zeros});
}

Tensor plusBias(const Tensor& y, const Tensor& bias) { return bias.defined() ? y + bias : y; }

OpRows quantizeOps() {
  return {
      {"ConvInteger", "ssSS", kAnyLengths, convInteger},
      {"DequantizeLinear", "xsS", kAnyLengths, dequantizeLinear},
      {"DynamicQuantizeLinear", "x", kAnyLengths,
       [](OpNode& /*node*/) { return Run([](Tensors& in) { return quantizedByRange(in[0]); }); },
       3},
      {"MatMulInteger", "ssSS", kAnyLengths, matMulInteger},
      {"QLinearConv", "ssssssssS", kAnyLengths, qLinearConv},
      {"QLinearMatMul", "ssssssss", kAnyLengths, qLinearMatMul},
      {"QuantizeLinear", "ssS", kAnyLengths, quantizeLinear},
      {"com.microsoft.DequantizeLinear", "xsS", kAnyLengths, dequantizeLinear},
      {"com.microsoft.QuantizeLinear", "ssS", kAnyLengths, quantizeLinear},
  };
}

}  // namespace weft::onnx
