#include "ir/create/random.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

/// The least whole number that is not below this one, if int64 holds it.
std::optional<int64_t> ceilingOf(ExactNumber number) {
  if (!number.isInt64()) number = std::ceil(number.nearest());
  return number.isInt64() ? std::optional(number.toInt64()) : std::nullopt;
}

RandomDraw::Plan planUniformIntegers(const RandomDraw& draw) {
  const auto [lowest, highest] = limitsOf(draw.result.dtype);
  const auto first = ceilingOf(draw.a);
  const auto end = ceilingOf(draw.b);
  const bool holdsOne = first && (end ? *first < *end : draw.b.nearest() == 0x1p63);
  const int64_t last = holdsOne && end ? *end - 1 : INT64_MAX;
  if (!holdsOne || *first < lowest || last > highest) {
    fail(draw.op, "[{}, {}) must hold a whole number, and none that {} can't", draw.a.nearest(),
         draw.b.nearest(), draw.result.dtype);
  }
  return {draw.result, draw, *first, last};
}

}  // namespace

void readAttr(const Attrs& attrs, std::string_view name, Bits64& value) {
  uint64_t bits = 0;
  for (const int64_t half : attrs.integers(name)) bits = bits << 32 ^ static_cast<uint64_t>(half);
  value = Bits64{bits};
}

void writeAttr(Attrs& attrs, std::string_view name, const Bits64& value) {
  const auto bits = static_cast<int64_t>(value);
  writeAttr(attrs, name, Ints{bits >> 32, bits & 0xFFFFFFFF});
}

RandomDraw::Plan RandomDraw::infer(Types /*inputs*/) const {
  if (!isFloating(result.dtype) && !isInteger(result.dtype)) {
    fail(op, "the dtype must be one of floats or integers, but is {}", result.dtype);
  }
  checkedSize(op, result.shape);
  const auto [x, y] = std::array{a.nearest(), b.nearest()};
  const bool areFinite = std::isfinite(x) && std::isfinite(y);
  if (distribution == Distribution::uniform) {
    if (!std::isfinite(y - x) || x > y) fail(op, "[{}, {}) is not a finite range", x, y);
    if (isInteger(result.dtype)) return planUniformIntegers(*this);
  } else if (distribution == Distribution::gamma) {
    if (!areFinite || x <= 0 || y <= 0)
      fail(op, "alpha {} and beta {} must be finite and positive", x, y);
  } else if (!areFinite || y < 0) {
    fail(op, "mean {} and deviation {} must be finite, and the deviation not negative", x, y);
  } else if (result.dtype == DType::int64 && std::abs(x) >= 0x1p53) {
    fail(op, "mean {} is too large to be exact among fractions; add it as an int64 afterwards", x);
  }
  return {result, *this};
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
