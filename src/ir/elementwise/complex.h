// Kernels that lead to and from the dtypes that programs don't take: complex64 and string.
// Element-wise ops on those are written in terms of these.
#pragma once

#include "ir/arguments.h"
#include "ir/op.h"

namespace weft::ir {

/// Inputs of one shape and dtype, and a result of that shape.
template <class Def, DType kTaken, DType kGiven>
struct Alike {
  static constexpr std::array<std::string_view, 2> kArguments{"x"};

  TensorType infer(Types inputs) const {
    const std::string_view op = Def::kSchema.function;
    const Shape& shape = inputs[0].shape;
    for (size_t i = 0; i < inputs.size(); ++i) {
      expectDType(op, Def::kArguments[i], inputs[i].dtype, kTaken);
      if (inputs[i].shape != shape) fail(op, "shapes {} and {} differ", shape, inputs[i].shape);
    }
    return {kGiven, shape};
  }
};

/// It casts its parts to floats.
struct Complex {
  static constexpr Schema kSchema{"Complex", "complex", "real imag"};
};

struct ComplexOfFloats : Alike<ComplexOfFloats, DType::float32, DType::complex64> {
  static constexpr Schema kSchema{"ComplexOfFloats", "complex", "real imag"};
  static constexpr std::array kArguments{"real", "imag"};
};

struct Real : Alike<Real, DType::complex64, DType::float32> {
  static constexpr Schema kSchema{"Real", "real", "input"};
};

struct Imag : Alike<Imag, DType::complex64, DType::float32> {
  static constexpr Schema kSchema{"Imag", "imag", "input"};
};

struct ComplexAbs : Alike<ComplexAbs, DType::complex64, DType::float32> {
  static constexpr Schema kSchema{"ComplexAbs", "abs", "x"};
};

/// Below, at or above 0, as the bytes of a sort before, with or after those of b.
struct StringCompare : Alike<StringCompare, DType::string, DType::int32> {
  static constexpr Schema kSchema{"StringCompare", "compare", "a b"};
  static constexpr std::array kArguments{"a", "b"};
};

}  // namespace weft::ir
