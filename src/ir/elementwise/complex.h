// Kernels that lead to and from the dtypes that programs don't take: complex64 and string.
// Element-wise ops on those are written in terms of these.
#pragma once

#include <weft/kernel.h>

#include "ir/arguments.h"

namespace weft::ir {

/// Inputs of one shape and dtype, and a result of that shape.
struct Alike {
  Alike(std::string_view op, const Arrays& inputs, std::initializer_list<std::string_view> names,
        DType dtype)
      : shape(expectInputs(op, inputs, names.size())[0].shape) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      expectDType(op, names.begin()[i], inputs[i].dtype(), dtype);
      if (inputs[i].shape != shape) fail(op, "shapes {} and {} differ", shape, inputs[i].shape);
    }
  }

  Shape shape;
};

struct Complex : Alike {
  static constexpr std::string_view kName = "ComplexOfFloats";
  Complex(const Arrays& inputs, const Attrs& /*attrs*/)
      : Alike("complex", inputs, {"real", "imag"}, DType::float32) {}
};

struct Real : Alike {
  static constexpr std::string_view kName = "Real";
  Real(const Arrays& inputs, const Attrs& /*attrs*/)
      : Alike("real", inputs, {"x"}, DType::complex64) {}
};

struct Imag : Alike {
  static constexpr std::string_view kName = "Imag";
  Imag(const Arrays& inputs, const Attrs& /*attrs*/)
      : Alike("imag", inputs, {"x"}, DType::complex64) {}
};

struct ComplexAbs : Alike {
  static constexpr std::string_view kName = "ComplexAbs";
  ComplexAbs(const Arrays& inputs, const Attrs& /*attrs*/)
      : Alike("abs", inputs, {"x"}, DType::complex64) {}
};

/// An int32 below, at or above 0, as the bytes of a sort before, with or after those of b.
struct StringCompare : Alike {
  static constexpr std::string_view kName = "StringCompare";
  StringCompare(const Arrays& inputs, const Attrs& /*attrs*/)
      : Alike("compare", inputs, {"a", "b"}, DType::string) {}
};

}  // namespace weft::ir
