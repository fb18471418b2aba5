// Discrete Fourier transforms along the last axis, in O(n log n) time for every length n.
// They are also in `weft::spectral`. The browser build does without them.
#pragma once

#include <weft/tensor.h>

namespace weft {

/// The spectrum of a complex64 tensor.
Tensor fft(const Tensor& input);

/// The inverse of `fft`. It is this one that divides by the length.
Tensor ifft(const Tensor& input);

/// The first n / 2 + 1 terms of the spectrum of a float32 tensor; the rest mirror them.
/// The input is first cut, or padded with zeros, to a length n of `fftLength`.
Tensor rfft(const Tensor& input, std::optional<int64_t> fftLength = {});

/// The inverse of `rfft`: from m complex64 terms, 2(m - 1) float32 samples, or one from one.
Tensor irfft(const Tensor& input);

namespace spectral {
using weft::fft;
using weft::ifft;
using weft::irfft;
using weft::rfft;
}  // namespace spectral

}  // namespace weft
