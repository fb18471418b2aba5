// Discrete Fourier transforms along the last axis, in O(n log n) time for every length n.
// They are also in `weft::spectral`. The browser build does without them.
// There is no complex128, so a float64 signal has to be cast first.
#pragma once

#include <weft/tensor.h>

namespace weft {

#include <weft/ops/spectral.def>

namespace spectral {
using weft::fft;
using weft::ifft;
using weft::irfft;
using weft::rfft;
}  // namespace spectral

}  // namespace weft
