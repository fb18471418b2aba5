// The quantized ops of com.microsoft, which ONNX Runtime's tools write.
#include "formats/onnx/nn/quantize.h"
#include "formats/onnx/ops/indexing.h"
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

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
    if (in[1].dtype() != DType::uint8 ||
        in[1].size() / columns != ceilDiv(blocks * block * bits, 8)) {
      fail("B", "{} {} is not {} rows of {} blocks of {} codes of {} bits", in[1].dtype(),
           in[1].shape(), columns, blocks, block, bits);
    }
    const Tensor codes =
        bits == 2 ? unpackedRows(in[1], columns, depth, bits) : reshape(in[1], {columns, -1});
    Tensor zero = in[3].defined() ? in[3] : Tensor(1 << (bits - 1));
    if (zero.dtype() == DType::uint8) zero = unpackedRows(zero, columns, blocks, bits);
    const Tensor matrix = dequantizedBlocks({bits == 4, depth, 1, block}, codes, in[2], zero);
    return plusBias(matMul(in[0], matrix, false, true), in[5]);
  });
}

/// An embedding whose blocks lie along its last axis. Only the rows that are asked for are
/// unpacked.
Run gatherBlockQuantized(OpNode& node) {
  node.only("gather_axis", 0);
  const int64_t bits = node.integer("bits", 4);
  if (bits != 8) node.only("bits", 4);
  const bool isPacked = node.emulatedInput(0) == nullptr;
  node.emulatedInput(3);
  const Run run = [=, axis = node.axis("quantize_axis", 1),
                   block = node.count("block_size", 1, 128)](Tensors& in) {
    if (in[0].rank() < 2 || axisOf(in[0], axis) != in[0].rank() - 1) {
      fail("quantize_axis", "any but the last of two or more is not supported");
    }
    const auto rowsOf = [&](const Tensor& table, int64_t count) {
      const Tensor rows = gatherAlong(table, in[1], 0);
      if (!isPacked) return rows;
      const int last = rows.rank() - 1;
      return reshape(unpackedRows(rows, rows.shape().elements(0, last), count, bits),
                     lengthsOf(rows, 0, last, {count}));
    };
    const int64_t width = in[0].shape()[-1] * (isPacked ? 8 / bits : 1);
    if (isPacked && bits == 4 && in[3].defined() && ceilDiv(width, block) % 2 != 0) {
      fail("zero_points", "packing an odd number of them for each row is not supported");
    }
    const Tensor blockOf = floorDiv(iota(width), block);
    const Tensor zero = in[3].defined() ? gather(rowsOf(in[3], ceilDiv(width, block)), blockOf, -1)
                                        : Tensor(isPacked ? 1 << (bits - 1) : 0);
    return (rowsOf(in[0], width) - zero) * gather(gatherAlong(in[2], in[1], 0), blockOf, -1);
  };
  return keepingDType(run, 2);
}

// In the rest, each tensor is followed by its scale and its zero point.

Tensor dequantizedAt(const Tensors& in, size_t i) {
  return lessZeroPoint(in[i], in[i + 2]) * in[i + 1];
}

/// One of ONNX's own ops, between a dequantizing of its inputs and a quantizing of its result.
Run onDequantized(OpNode& node, std::string_view name) {
  constexpr int64_t kOpset = 21;
  node.opset = name == "Softmax" ? node.integer("opset") : kOpset;
  const bool isChannelsLast = name.ends_with("Pool") && node.flag("channels_last");
  return [isChannelsLast, op = findOp(name, "", kOpset).build(node)](Tensors& in) {
    Tensors reals;
    for (size_t i = 0; i + 2 < in.size(); i += 3) reals.push_back(dequantizedAt(in, i));
    const Tensor y = isChannelsLast ? channelsLast(op.function({channelsFirst(reals[0])})[0])
                                    : op.function(reals)[0];
    return quantizedTo(elementTypeOf(in[0].dtype()), y / in[in.size() - 2], in.back());
  };
}

/// Here the result's scale and zero point come first.
Run qLinearConcat(OpNode& node) {
  if (node.inputs.size() % 3 != 2) fail("inputs", "each tensor must have a scale and a zero point");
  return [concat = onDequantized(node, "Concat")](Tensors& in) {
    std::rotate(in.begin(), in.begin() + 2, in.end());
    return concat.function(std::move(in));
  };
}

Run qGemm(OpNode& node) {
  return [alpha = node.real("alpha", 1), flipA = node.flag("transA"),
          flipB = node.flag("transB")](Tensors& in) {
    const Tensor sums = integerProduct(flipA ? transpose(in[0]) : in[0],
                                       flipB ? transpose(in[3]) : in[3], in[2], in[5]);
    const Tensor scale = alpha * in[1] * in[4];
    if (!in[7].defined()) return plusBias(sums, in[6]) * scale;
    return quantizedTo(elementTypeOf(in[0].dtype()), plusBias(sums, in[6]) * (scale / in[7]),
                       in[8]);
  };
}

}  // namespace

OpRows fusedQuantizeOps() {
  return {
      {"com.microsoft.DynamicQuantizeMatMul", "sssSW", kAnyLengths, dynamicQuantizeMatMul},
      {"com.microsoft.GatherBlockQuantized", "sssS", kPerShape, gatherBlockQuantized},
      {"com.microsoft.MatMulIntegerToFloat", "ssssSSW", kAnyLengths, matMulIntegerToFloat},
      {"com.microsoft.MatMulNBits", "xssSSW", kAnyLengths, matMulNBits},
      {"com.microsoft.QGemm", "ssssssSSS", kAnyLengths, qGemm},
      {"com.microsoft.QLinearConcat", "ssssss*", kAnyLengths, qLinearConcat},
      {"com.microsoft.QLinearAdd", "ssSssSsS", kAnyLengths,
       [](OpNode& node) { return onDequantized(node, "Add"); }},
      {"com.microsoft.QLinearAveragePool", "ssSsS", kAnyLengths,
       [](OpNode& node) { return onDequantized(node, "AveragePool"); }},
      {"com.microsoft.QLinearGlobalAveragePool", "sssss", kAnyLengths,
       [](OpNode& node) { return onDequantized(node, "GlobalAveragePool"); }},
      {"com.microsoft.QLinearLeakyRelu", "ssSsS", kAnyLengths,
       [](OpNode& node) { return onDequantized(node, "LeakyRelu"); }},
      {"com.microsoft.QLinearMul", "ssSssSsS", kAnyLengths,
       [](OpNode& node) { return onDequantized(node, "Mul"); }},
      {"com.microsoft.QLinearSigmoid", "ssSsS", kAnyLengths,
       [](OpNode& node) { return onDequantized(node, "Sigmoid"); }},
      {"com.microsoft.QLinearSoftmax", "ssSss", kAnyLengths,
       [](OpNode& node) { return onDequantized(node, "Softmax"); }},
  };
}

}  // namespace weft::onnx
