#include "ir/create/random.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

void readAttr(const Attrs& attrs, std::string_view name, Bits64& value) {
  uint64_t bits = 0;
  for (const int64_t half : attrs.integers(name)) bits = bits << 32 ^ static_cast<uint64_t>(half);
  value = Bits64{bits};
}

void writeAttr(Attrs& attrs, std::string_view name, const Bits64& value) {
  const auto bits = static_cast<int64_t>(value);
  writeAttr(attrs, name, Ints{bits >> 32, bits & 0xFFFFFFFF});
}

RandomDraw RandomDraw::infer(Types /*inputs*/) const {
  const bool areFinite = std::isfinite(a) && std::isfinite(b);
  if (distribution == Distribution::uniform) {
    if (!std::isfinite(b - a) || a > b) fail(op, "[{}, {}) is not a finite range", a, b);
    const auto [first, end] = std::array{std::ceil(a), std::ceil(b)};
    if (result.dtype == DType::int32 && (first >= end || first < -0x1p31 || end > 0x1p31)) {
      fail(op, "[{}, {}) must hold a whole number, and none that int32 can't", a, b);
    }
  } else if (distribution == Distribution::gamma) {
    if (!areFinite || a <= 0 || b <= 0)
      fail(op, "alpha {} and beta {} must be finite and positive", a, b);
  } else if (!areFinite || b < 0) {
    fail(op, "mean {} and deviation {} must be finite, and the deviation not negative", a, b);
  }
  if (result.dtype != DType::float32 && result.dtype != DType::int32) {
    fail(op, "the dtype must be float32 or int32, but is {}", result.dtype);
  }
  checkedSize(op, result.shape);
  return *this;
}

Multinomial::Plan Multinomial::infer(Types inputs) const {
  expectReal("multinomial", "logits", inputs[0].dtype);
  Shape shape = inputs[0].shape;
  const int64_t outcomes = shape.rank() == 1 || shape.rank() == 2 ? shape[-1] : 0;
  if (outcomes < 1 || outcomes > int64_t{1} << 31) {
    fail("multinomial", "the logits must be one or more rows of 1 to 2^31 outcomes, not shape {}",
         shape);
  }
  if (numSamples < 0) fail("multinomial", "numSamples {} is negative", numSamples);
  shape[-1] = numSamples;
  checkedSize("multinomial", shape);
  return {{DType::int32, shape}, *this, shape.elements(0, shape.rank() - 1), outcomes};
}

}  // namespace weft::ir
