#include "ir/linalg/epilogue.h"

#include "ir/arguments.h"

namespace weft::ir {

Epilogue::Epilogue(std::string_view op, const Arrays& inputs, const Attrs& attrs,
                   int64_t channels) {
  const auto isGiven = [&](std::string_view name, const Array& array) {
    if (isAbsent(array.shape)) return false;
    expectDType(op, name, array.dtype(), DType::float32);
    expectShape(op, name, array.shape, {channels});
    return true;
  };
  expectInputs(op, inputs, 4);
  hasBias = isGiven("bias", inputs[2]);
  hasSlopes = isGiven("slopes", inputs[3]);
  clamps = attrs.has("low") || attrs.has("high");
  low = static_cast<float>(attrs.number("low", low));
  high = static_cast<float>(attrs.number("high", high));
  if (!attrs.has("curve")) return;
  const std::string& name = attrs.text("curve");
  if (name != "sigmoid" && name != "elu")
    fail(op, "the curve '{}' is not 'sigmoid' or 'elu'", name);
  curve = name == "elu" ? Curve::elu : Curve::sigmoid;
}

}  // namespace weft::ir
