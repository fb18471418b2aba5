#include "ir/linalg/epilogue.h"

#include "ir/arguments.h"

namespace weft::ir {

Epilogue EpilogueParameters::plan(std::string_view op, Types inputs, int64_t channels) const {
  const auto isGiven = [&](std::string_view name, const TensorType& input) {
    if (isAbsent(input.shape)) return false;
    expectDType(op, name, input.dtype, DType::float32);
    expectShape(op, name, input.shape, {channels});
    return true;
  };
  Epilogue epilogue{isGiven("bias", inputs[2]), isGiven("slopes", inputs[3]), low || high, curve};
  if (low) epilogue.low = static_cast<float>(*low);
  if (high) epilogue.high = static_cast<float>(*high);
  return epilogue;
}

}  // namespace weft::ir
