#include "formats/onnx/nn/window.h"
#include "formats/onnx/ops/cast.h"
#include "formats/onnx/ops/operands.h"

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

  int axis;
  int64_t block;
};

Tensor lessZeroPoint(const Tensor& x, const Tensor& zero) {
  return zero.defined() ? x - zero : widen(x);
}

/// The nearest integer to a number of steps, which then saturates.
Tensor quantizedTo(const ElementType& type, const Tensor& steps, const Tensor& zero) {
  if (!isInteger(type.dtype)) fail("zero_point", "it must be an integer, but is {}", type.name);
  const Tensor y = zero.defined() ? round(steps) + zero : round(steps);
  const auto [low, high] = type.limits();
  return cast(type.isEmulated() ? clipByValue(y, low, high) : y, type.dtype);
}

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
    const Tensor y = lessZeroPoint(in[0], parts.spread(in[2], in[0])) * parts.spread(in[1], in[0]);
    return cast(y, dtype.value_or(in[1].dtype()));
  };
}

/// The uint8 values, their scale and their zero point.
Tensors quantizedByRange(const Tensor& x) {
  const Tensor low = minimum(min(x), 0);
  const Tensor high = maximum(max(x), 0);
  const Tensor scale = where(high == low, 1, (high - low) / 255);
  const Tensor zero = cast(round(-low / scale), DType::uint8);
  return {requantized(x / scale, zero), scale, zero};
}

/// The parameters of a product's left factor are one for each row.
Tensor perRow(const Tensor& numbers) {
  if (!numbers.defined() || numbers.rank() != 1) return numbers;
  return numbers.size() == 1 ? reshape(numbers, {}) : expandDims(numbers, 1);
}

Tensor integerProduct(const Tensor& a, const Tensor& b, const Tensor& zeroA, const Tensor& zeroB) {
  return matMul(lessZeroPoint(a, perRow(zeroA)), lessZeroPoint(b, zeroB));
}

Tensor plusBias(const Tensor& y, const Tensor& bias) { return bias.defined() ? y + bias : y; }

Run matMulInteger(OpNode& /*node*/) {
  return [](Tensors& in) { return integerProduct(in[0], in[1], in[2], in[3]); };
}

Run qLinearMatMul(OpNode& /*node*/) {
  return [](Tensors& in) {
    const Tensor product = integerProduct(in[0], in[3], in[2], in[5]);
    return requantized(product * (perRow(in[1]) * in[4] / perRow(in[6])), perRow(in[7]));
  };
}

Run matMulIntegerToFloat(OpNode& /*node*/) {
  const Run run = [](Tensors& in) {
    return plusBias(integerProduct(in[0], in[1], in[4], in[5]) * (in[2] * in[3]), in[6]);
  };
  return keepingDType(run, 2);
}

Run dynamicQuantizeMatMul(OpNode& /*node*/) {
  return [](Tensors& in) {
    const Tensors a = quantizedByRange(in[0]);
    return plusBias(integerProduct(a[0], in[1], a[2], in[3]) * (a[1] * in[2]), in[4]);
  };
}

/// An exact convolution of 8-bit integers, with its channels last.
struct IntegerConv {
  explicit IntegerConv(OpNode& node) : window(node), groups(node.count("group", 1, 1)) {}

  Tensor operator()(const Tensor& x, const Tensor& filter, const Tensor& zeroX,
                    const Tensor& zeroFilter) const {
    expectRankAtLeast("x", x, 3);
    // A float32 holds every sum of so many products, and a float64 of all others.
    constexpr int64_t kMostExactTerms = (1 << 24) / (255 * 255);
    const bool isShort =
        isKnown(filter) && filter.shape().elements(1, filter.rank()) <= kMostExactTerms;
    const DType dtype = isShort ? DType::float32 : DType::float64;
    const Tensor weights = lessZeroPoint(
        filter, zeroFilter.defined() ? alongAxis(zeroFilter, 0, filter.rank()) : zeroFilter);
    const Tensor values =
        lessZeroPoint(channelsLast(x), zeroX.defined() ? reshape(zeroX, {}) : zeroX);
    return cast(convolveChannelsLast(cast(values, dtype), cast(weights, dtype), window, groups),
                DType::int32);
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

/// The first `count` numbers of each of so many rows of bytes, whose low bits come first.
Tensor unpackedRows(const Tensor& bytes, int64_t rows, int64_t count, int64_t bits) {
  if (bytes.dtype() != DType::uint8)
    fail("inputs", "packed ones must be uint8, not {}", bytes.dtype());
  const Tensor divisors = cast(pow(2, range(0, 8, bits)), DType::int32);
  const Tensor numbers = bitwiseAnd(floorDiv(reshape(bytes, {rows, -1, 1}), divisors),
                                    numberLike(divisors, (1 << bits) - 1));
  return sliceAxis(reshape(cast(numbers, DType::uint8), {rows, -1}), 1, 0, count);
}

Run matMulNBits(OpNode& node) {
  const int64_t bits = node.integer("bits", 4);
  if (bits != 2 && bits != 8) node.only("bits", 4);
  if (node.hasInput(4)) refuse("the input g_idx is not supported");
  node.has("accuracy_level");  // It only allows less than float32's.
  return keepingDType([bits, depth = node.count("K", 1), columns = node.count("N", 1),
                       block = node.count("block_size", 1)](Tensors& in) {
    const int64_t blocks = ceilDiv(depth, block);
    const Tensor codes =
        reshape(unpackedRows(in[1], columns, blocks * block, bits), {columns, blocks, block});
    Tensor zero = in[3].defined() ? in[3] : Tensor(1 << (bits - 1));
    if (zero.dtype() == DType::uint8) zero = unpackedRows(zero, columns, blocks, bits);
    if (zero.rank() > 0) zero = reshape(zero, {columns, blocks, 1});
    const Tensor weights = (codes - zero) * reshape(in[2], {columns, blocks, 1});
    const Tensor matrix = sliceAxis(reshape(weights, {columns, blocks * block}), 1, 0, depth);
    return plusBias(matMul(in[0], matrix, false, true), in[5]);
  });
}

/// An op of com.microsoft that is another between a dequantizing and a quantizing. Each tensor is
/// followed by its scale and its zero point.
Tensor dequantizedAt(const Tensors& in, size_t i) {
  return lessZeroPoint(in[i], in[i + 2]) * in[i + 1];
}

Tensor quantizedAs(const Tensors& in, size_t scale, const Tensor& y) {
  return quantizedTo(elementTypeOf(in[0].dtype()), y / in[scale], in[scale + 1]);
}

template <Tensor (*kF)(const Tensor&, const Tensor&)>
Run qLinearBinary(OpNode& /*node*/) {
  return [](Tensors& in) {
    return quantizedAs(in, 6, kF(dequantizedAt(in, 0), dequantizedAt(in, 3)));
  };
}

Run qLinearGlobalAveragePool(OpNode& node) {
  return [first = node.flag("channels_last") ? 1 : 2](Tensors& in) {
    return quantizedAs(
        in, 3, mean(dequantizedAt(in, 0), axesBetween(first, first + in[0].rank() - 2), true));
  };
}

}  // namespace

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
      {"com.microsoft.DynamicQuantizeMatMul", "sssSW", kAnyLengths, dynamicQuantizeMatMul},
      {"com.microsoft.MatMulIntegerToFloat", "ssssSSW", kAnyLengths, matMulIntegerToFloat},
      {"com.microsoft.MatMulNBits", "xssSSW", kAnyLengths, matMulNBits},
      {"com.microsoft.QLinearAdd", "ssSssSsS", kAnyLengths, qLinearBinary<add>},
      {"com.microsoft.QLinearGlobalAveragePool", "sssss", kAnyLengths, qLinearGlobalAveragePool},
      {"com.microsoft.QLinearMul", "ssSssSsS", kAnyLengths, qLinearBinary<mul>},
      {"com.microsoft.QuantizeLinear", "ssS", kAnyLengths, quantizeLinear},
  };
}

}  // namespace weft::onnx
