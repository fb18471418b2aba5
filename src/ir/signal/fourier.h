// The discrete Fourier transform of a complex64 input along its last axis, and its inverse.
#pragma once

#include "ir/arguments.h"
#include "ir/op.h"

namespace weft::ir {

/// The length of the last axis, along which a signal runs.
inline int64_t signalLength(std::string_view op, std::string_view argument, const Shape& shape) {
  if (shape.empty()) fail(op, "argument '{}' must have an axis, but is a scalar", argument);
  return shape[shape.rank() - 1];
}

/// For signals of this shape, before they are padded to that length. KissFFT counts in int, and a
/// chirp's convolution is over twice as long as the signal.
inline void checkFourierLength(std::string_view op, const Shape& signals, int64_t length) {
  if (length > int64_t{1} << 29 && signals.elements(0, std::max(signals.rank() - 1, 0)) > 0) {
    fail(op, "length {} is past the limit of 2^29", length);
  }
}

/// Refuses a signal whose precision a transform would lose.
inline void expectSinglePrecision(std::string_view op, std::string_view argument, DType dtype) {
  if (dtype != DType::float64) return;
  fail(op, "argument '{}' is float64, but there is no complex128: cast it to float32", argument);
}

template <bool kIsInverse>
struct Fourier {
  static constexpr Schema kSchema{kIsInverse ? "IFFT" : "FFT", kIsInverse ? "ifft" : "fft",
                                  "input"};

  TensorType infer(Types inputs) const {
    signalLength(kSchema.function, "input", inputs[0].shape);
    expectSinglePrecision(kSchema.function, "input", inputs[0].dtype);
    expectDType(kSchema.function, "input", inputs[0].dtype, DType::complex64);
    return inputs[0];
  }
};

}  // namespace weft::ir
