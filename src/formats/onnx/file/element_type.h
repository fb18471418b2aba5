// ONNX's types of elements, and the dtypes that hold them.
#pragma once

#include <weft/dtype.h>

#include <array>

namespace weft::onnx {

/// A float of 4 or 8 bits.
struct Minifloat {
  /// Which codes are no numbers.
  enum class Specials : uint8_t {
    none,
    ieee,          ///< Infinities and NaN, as in a float32.
    highest,       ///< The code of the highest magnitude is NaN.
    negativeZero,  ///< That code is NaN.
  };

  int exponentBits = 0;
  int mantissaBits = 0;
  int bias = 0;
  Specials specials = Specials::none;

  /// With no mantissa there is no sign and no zero either: each code is a power of two.
  bool isPowerOfTwo() const { return mantissaBits == 0; }

  float decode(unsigned code) const;
  float largest() const;

  /// The nearest value that it holds. One beyond the largest becomes that if `saturates`, and
  /// otherwise an infinity or NaN.
  float round(double value, bool saturates) const;
};

struct ElementType {
  std::string_view name;
  DType dtype;
  int bits;
  bool isSigned = true;
  Minifloat minifloat = {};

  /// Whether it has no dtype of its own, so that a wider one holds its values.
  bool isEmulated() const;
  bool isMinifloat() const { return minifloat.exponentBits > 0; }

  /// The lowest and the highest value of an integer type.
  std::array<int64_t, 2> limits() const;
};

/// By its number in the file. It throws `Unsupported` for one that no dtype can hold.
const ElementType& elementTypeNumbered(int64_t number);

/// The type that is this very dtype.
const ElementType& elementTypeOf(DType dtype);

}  // namespace weft::onnx
