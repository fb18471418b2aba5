#include "ir/quantized/integer_product.h"

#include "base/broadcast.h"
#include "ir/arguments.h"

namespace weft::ir {

std::array<float, 2> Rescaling::limits() const {
  std::array both{static_cast<float>(low.value_or(-INFINITY)),
                  static_cast<float>(high.value_or(INFINITY))};
  if (!isByte(dtype)) return both;
  const auto [least, most] = limitsOf(dtype);
  for (float& limit : both) limit = std::clamp<float>(limit, least - yZero, most - yZero);
  return both;
}

void Rescaling::check(std::string_view op, Types inputs, int64_t channels) const {
  const DType x = inputs[IntegerInput::x].dtype;
  const DType weights = inputs[IntegerInput::weights].dtype;
  if (!isByte(x) || !isByte(weights)) {
    fail(op, "both factors must be int8 or uint8, but are {} and {}", x, weights);
  }
  const auto isGiven = [&](std::string_view name, size_t input, DType wanted, int64_t count) {
    const Shape& shape = inputs[input].shape;
    if (isAbsent(shape)) return false;
    expectDType(op, name, inputs[input].dtype, wanted);
    if (shape.elements() != 1) expectShape(op, name, shape, {count});
    return true;
  };
  isGiven("xZero", IntegerInput::xZero, x, 1);
  isGiven("weightsZero", IntegerInput::weightsZero, weights, channels);
  isGiven("offset", IntegerInput::offset, DType::int32, channels);
  const bool hasScale = isGiven("scale", IntegerInput::scale, DType::float32, channels);
  const bool hasBias = isGiven("bias", IntegerInput::bias, DType::float32, channels);
  if (dtype == DType::int32 && (hasScale || hasBias || low || high)) {
    fail(op, "an int32 result can't be rescaled");
  }
  check(op);
}

void Rescaling::check(std::string_view op) const {
  if (dtype != DType::int32 && dtype != DType::float32 && !isByte(dtype)) {
    fail(op, "the result must be int32, float32, int8 or uint8, not {}", dtype);
  }
  if (std::isnan(low.value_or(0)) || std::isnan(high.value_or(0))) fail(op, "a limit is NaN");
  const auto [least, most] = isByte(dtype) ? limitsOf(dtype) : std::array<int64_t, 2>{};
  if (yZero < least || yZero > most) fail(op, "{} can't be the zero point of {}", yZero, dtype);
}

IntegerMatMulPlan IntegerMatMul::infer(Types inputs) const {
  const std::array<TensorType, 2> factors{
      {{DType::int32, inputs[0].shape}, {DType::int32, inputs[1].shape}}};
  IntegerMatMulPlan plan{MatMul{false, transposeB}.infer(factors), rescaling, inputs[1].dtype};
  rescaling.check(kSchema.function, inputs, plan.columns);
  plan.result.dtype = rescaling.dtype;
  return plan;
}

IntegerConvPlan IntegerConv::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  if (channelsFirst()) fail(op, "the channels must be last");
  IntegerConvPlan plan{{Conv{*this}, {op}, ConvPart::y, inputs[0].shape, inputs[1].shape},
                       rescaling,
                       inputs[1].dtype};
  rescaling.check(op, inputs, plan.outChannels);
  plan.result.dtype = rescaling.dtype;
  return plan;
}

QuantizedAdd::Plan QuantizedAdd::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  if (!isByte(inputs[0].dtype) || !isByte(inputs[1].dtype) || !isByte(rescaling.dtype)) {
    fail(op, "the inputs and the result must be int8 or uint8, but are {}, {} and {}",
         inputs[0].dtype, inputs[1].dtype, rescaling.dtype);
  }
  rescaling.check(op);
  return {{rescaling.dtype, broadcastShapes(op, inputs[0].shape, inputs[1].shape)}, *this};
}

QuantizeByRange::Plan QuantizeByRange::infer(Types inputs) const {
  expectDType(kSchema.function, "x", inputs[0].dtype, DType::float32);
  return {{{DType::uint8, inputs[0].shape}, {DType::float32, {}}, {DType::uint8, {}}}};
}

}  // namespace weft::ir
