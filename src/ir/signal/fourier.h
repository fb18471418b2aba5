// The discrete Fourier transform of a complex64 input along its last axis, and its inverse.
#pragma once

#include "ir/arguments.h"

namespace weft::ir {

/// The length of the last axis, along which a signal runs.
inline int64_t signalLength(std::string_view op, std::string_view argument, const Shape& shape) {
  if (shape.empty()) fail(op, "argument '{}' must have an axis, but is a scalar", argument);
  return shape[shape.rank() - 1];
}

template <bool kIsInverse>
struct Fourier {
  static constexpr std::string_view kName = kIsInverse ? "IFFT" : "FFT";
  static constexpr std::string_view kOp = kIsInverse ? "ifft" : "fft";

  Fourier(const Arrays& inputs, const Attrs& /*attrs*/)
      : shape(expectInputs(kOp, inputs, 1)[0].shape), length(signalLength(kOp, "input", shape)) {
    expectDType(kOp, "input", inputs[0].dtype(), DType::complex64);
  }

  Shape shape;
  int64_t length;
};

}  // namespace weft::ir
