// The kernels that quantized models run on. Their sizes are swept in tests/backends/cpu.
#include "eager/apply.h"
#include "ops/quantized/plain_loops.h"
#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

Tensor randomCodes(const Shape& shape, DType dtype) {
  return integers(shape, limitsOf(dtype)[0], limitsOf(dtype)[1], dtype);
}

/// It leaves out the inputs past those that are given.
template <class Def>
Tensors applyTo(const Def& op, Tensors x) {
  x.resize(Def::kSchema.count);
  return TensorSpan(applyAll(op, x)).toList();
}

template <class Def, class Loops>
Call callOf(const Def& op, const Tensors& inputs, Loops loops) {
  return {inputs, WEFT_CALL(applyTo(op, x)), [=](const Refs& x) { return loops(op, x); }};
}

/// For 3 output channels.
template <class Def, class Loops>
Calls integerCalls(Def op, const Shape& image, const Shape& filter, Loops loops) {
  Calls calls;
  for (const DType dtype : {DType::uint8, DType::int8}) {
    Tensors inputs{randomCodes(image, dtype), randomCodes(filter, dtype)};
    op.rescaling = {};
    calls.push_back(callOf(op, inputs, loops));
    inputs.insert(inputs.end(),
                  {randomCodes({}, dtype), randomCodes({3}, dtype), integers({3}, -99, 99),
                   tensor({0x1p-9, 0x1p-8, 0x1p-10}), tensor({1, -2, 0.25})});
    for (const DType result : {DType::float32, dtype}) {
      op.rescaling = {result, -20, {}, result == dtype ? 7 : 0};
      calls.push_back(callOf(op, inputs, loops));
    }
  }
  return calls;
}

Ref addByLoops(const ir::QuantizedAdd& op, const Refs& x) {
  return tabulate(broadcastOf(x), op.rescaling.dtype, [&](const Index& i) {
    return limitedByLoops((x[0].at(i) - op.aZero) * op.aScale + (x[1].at(i) - op.bZero) * op.bScale,
                          op.rescaling);
  });
}

Calls quantizedAddCalls() {
  const Tensor a = randomCodes({2, 19}, DType::uint8);
  return {callOf(ir::QuantizedAdd{0.5, 100, 2, -3, {DType::int8, {}, {}, 5}},
                 {a, randomCodes({2, 19}, DType::int8)}, addByLoops),
          callOf(ir::QuantizedAdd{1, 9, 0.25, 200, {DType::uint8, 0, 90, 1}},
                 {a, randomCodes({2, 19}, DType::uint8)}, addByLoops),
          callOf(ir::QuantizedAdd{}, {a, randomCodes({19}, DType::int8)}, addByLoops)};
}

/// Each range is 255 quarters wide, so nothing is rounded before the codes are. The table takes
/// a call on float32 to give only dtypes that a GPU has, so the inputs are float16.
Calls quantizeByRangeCalls() {
  const auto callFor = [](double low, const Tensor& given, double scale) -> Call {
    return {{cast(given, DType::float16)},
            WEFT_CALL(applyTo(ir::QuantizeByRange{}, x)),
            [=](const Refs& x) {
              const double zero = -low / scale;
              const auto codeAt = [&](const Index& i) {
                return std::nearbyint(x[0].at(i) / scale) + zero;
              };
              return Refs{tabulate(x[0].shape, DType::uint8, codeAt),
                          {{}, DType::float32, {scale}},
                          {{}, DType::uint8, {zero}}};
            }};
  };
  Calls calls{callFor(0, zeros({3}), 1), callFor(0, tensor({1, 63.75, 0.375}), 0.25)};
  for (const double low : {-63.75, -10.25}) {
    const Tensor inside = integers({43}, 8 * low, 8 * (low + 63.75)) / 8;
    calls.push_back(callFor(low, concat({tensor({low}), inside, tensor({low + 63.75})}), 0.25));
  }
  return calls;
}

/// Matrices of 3 by 6.
std::vector<std::pair<ir::BlockCoding, Tensors>> codedMatrices() {
  return {{{true, 6, 1, 4}, {randomCodes({3, 4}, DType::uint8), floats({3, 2}), floats({3, 2})}},
          {{false, {}, 2, 1}, {randomCodes({3, 6}, DType::int8), floats({2, 6}) / 64}},
          {{}, {floats({3, 6}, {}, DType::float16)}}};
}

Calls dequantizeCalls() {
  Calls calls;
  for (const auto& [coding, inputs] : codedMatrices()) {
    calls.push_back(callOf(ir::DequantizeBlocks{coding}, inputs, [](const auto& op, const Refs& x) {
      return dequantizeByLoops(op.coding, x);
    }));
    calls.back().isSmooth = inputs.size() > 1;
  }
  return calls;
}

Calls codedProductCalls() {
  Calls calls;
  for (const auto& [coding, weights] : codedMatrices()) {
    for (const bool isTransposed : {false, true}) {
      Tensors inputs{floats({2, isTransposed ? 6 : 3})};
      inputs.insert(inputs.end(), weights.begin(), weights.end());
      calls.push_back(callOf(ir::CodedMatMul{coding, isTransposed}, inputs, codedMatMulByLoops));
      calls.back().isSmooth = weights.size() > 1;
    }
  }
  return calls;
}

std::vector<OpRow> quantizedRows() {
  static const auto codes = [] { return zeros({2, 2}, DType::int8); };
  return {
      {.name = "IntegerMatMul",
       .calls =
           [] {
             return integerCalls(ir::IntegerMatMul{}, {2, 2, 5}, {5, 3}, integerMatMulByLoops);
           },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(applyTo(ir::IntegerMatMul{}, {eye(2), codes()}), "int8 or uint8"),
                    WEFT_REFUSAL(applyTo(ir::IntegerMatMul{}, {codes(), codes(), codes()}),
                                 "'xZero'", "[2,2]")}},
      {.name = "IntegerConv",
       .calls =
           [] {
             const ir::IntegerConv op{{{1}, {{}, {1}}}};
             Calls calls = integerCalls(op, {1, 3, 4, 2}, {2, 2, 2, 3}, integerConvByLoops);
             calls.push_back(integerCalls(op, {2, 4, 3}, {3, 1, 3}, integerConvByLoops).back());
             return calls;
           },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(applyTo(ir::IntegerConv{}, {codes(), codes()}), "rank 3")}},
      {.name = "QuantizedAdd",
       .calls = quantizedAddCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(applyTo(ir::QuantizedAdd{}, {codes(), 1}), "int8 or uint8")}},
      {.name = "QuantizeByRange",
       .calls = quantizeByRangeCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(applyTo(ir::QuantizeByRange{}, {codes()}), "'x'", "float32")}},
      {.name = "DequantizeBlocks",
       .calls = dequantizeCalls,
       .derivatives = 1,
       .refusals = {WEFT_REFUSAL(applyTo(ir::DequantizeBlocks{}, {codes(), ones({3})}), "1 blocks",
                                 "3 scales")}},
      {.name = "CodedMatMul",
       .calls = codedProductCalls,
       .derivatives = 1,
       .refusals = {WEFT_REFUSAL(applyTo(ir::CodedMatMul{}, {eye(3), codes(), 1}),
                                 "do not multiply")}},
  };
}

const OpRows kQuantizedRows(quantizedRows);

}  // namespace
}  // namespace weft::test
