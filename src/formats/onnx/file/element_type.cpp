#include "formats/onnx/file/element_type.h"

#include <cmath>

#include "base/dtype.h"
#include "formats/onnx/file/limits.h"

namespace weft::onnx {
namespace {

using Specials = Minifloat::Specials;

/// From number 1 on. One of no bits has no dtype.
constexpr auto kElementTypes = std::to_array<ElementType>({
    {"float", DType::float32, 32},
    {"uint8", DType::uint8, 8, false},
    {"int8", DType::int8, 8},
    {"uint16", DType::uint16, 16, false},
    {"int16", DType::int16, 16},
    {"int32", DType::int32, 32},
    {"int64", DType::int64, 64},
    {"string", DType::string, 8 * sizeof(std::string)},
    {"bool", DType::boolean, 8, false},
    {"float16", DType::float16, 16},
    {"double", DType::float64, 64},
    {"uint32", DType::int64, 32, false},
    {"uint64", DType::int64, 0},
    {"complex64", DType::complex64, 64},
    {"complex128", DType::complex64, 0},
    {"bfloat16", DType::bfloat16, 16},
    {"float8e4m3fn", DType::bfloat16, 8, true, {4, 3, 7, Specials::highest}},
    {"float8e4m3fnuz", DType::bfloat16, 8, true, {4, 3, 8, Specials::negativeZero}},
    {"float8e5m2", DType::bfloat16, 8, true, {5, 2, 15, Specials::ieee}},
    {"float8e5m2fnuz", DType::bfloat16, 8, true, {5, 2, 16, Specials::negativeZero}},
    {"uint4", DType::uint8, 4, false},
    {"int4", DType::int8, 4},
    {"float4e2m1", DType::bfloat16, 4, true, {2, 1, 1, Specials::none}},
    {"float8e8m0", DType::bfloat16, 8, false, {8, 0, 127, Specials::highest}},
    {"uint2", DType::uint8, 2, false},
    {"int2", DType::int8, 2},
});

}  // namespace

float Minifloat::decode(unsigned code) const {
  const unsigned signBit = 1U << (exponentBits + mantissaBits);
  const unsigned magnitude = code & (signBit - 1);
  const int exponent = static_cast<int>(magnitude >> mantissaBits);
  const unsigned unit = 1U << mantissaBits;
  const unsigned mantissa = magnitude & (unit - 1);
  const float sign = (code & signBit) != 0 ? -1 : 1;
  if (specials == Specials::highest && magnitude == signBit - 1) return NAN;
  if (specials == Specials::negativeZero && code == signBit) return NAN;
  if (specials == Specials::ieee && exponent == (1 << exponentBits) - 1) {
    return mantissa == 0 ? sign * INFINITY : NAN;
  }
  const bool isSubnormal = exponent == 0 && !isPowerOfTwo();
  return sign * std::ldexp(static_cast<float>(isSubnormal ? 2 * mantissa : unit + mantissa),
                           exponent - bias - mantissaBits);
}

float Minifloat::largest() const {
  unsigned code = (1U << (exponentBits + mantissaBits)) - 1;
  while (!std::isfinite(decode(code))) --code;
  return decode(code);
}

float Minifloat::round(double value, bool saturates) const {
  if (std::isnan(value)) return specials == Specials::none ? -0.0F : NAN;
  double rounded = std::abs(value);
  if (std::isfinite(rounded) && rounded > 0) {
    const int step = std::max(std::ilogb(rounded), 1 - bias) - mantissaBits;
    rounded = std::ldexp(std::nearbyint(std::ldexp(rounded, -step)), step);
  }
  if (rounded > largest()) {
    const bool isHeld = saturates || specials == Specials::none;
    rounded = isHeld ? largest() : specials == Specials::ieee ? INFINITY : NAN;
  }
  if (rounded == 0 && specials == Specials::negativeZero) return 0;
  return static_cast<float>(std::copysign(rounded, value));
}

bool ElementType::isEmulated() const { return static_cast<size_t>(bits) < 8 * elementSize(dtype); }

std::array<int64_t, 2> ElementType::limits() const {
  if (!isEmulated()) return limitsOf(dtype);
  const int64_t count = int64_t{1} << bits;
  return {isSigned ? -count / 2 : 0, (isSigned ? count / 2 : count) - 1};
}

const ElementType& elementTypeNumbered(int64_t number) {
  if (number < 1 || number > std::ssize(kElementTypes)) {
    refuse("no element type has the number {}", number);
  }
  const ElementType& type = kElementTypes[number - 1];
  if (type.bits == 0) refuse("the element type {} is not supported", type.name);
  return type;
}

const ElementType& elementTypeOf(DType dtype) {
  return *std::ranges::find(kElementTypes, dtype, &ElementType::dtype);
}

}  // namespace weft::onnx
