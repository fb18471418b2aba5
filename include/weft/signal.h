// Windows, frames and short-time spectra. A signal runs along the last axis.
#pragma once

#include <weft/tensor.h>

#include <functional>

namespace weft {

/// a - b cos(t) over one turn of t: periodic if the length is even, and symmetric if it is odd.
Tensor cosineWindow(int64_t windowLength, double a, double b);

/// The smallest power of two that is at least `value`.
int64_t enclosingPowerOfTwo(int64_t value);

namespace signal {

/// The `cosineWindow` of 0.54 and 0.46.
Tensor hammingWindow(int64_t windowLength);

/// The `cosineWindow` of 0.5 and 0.5.
Tensor hannWindow(int64_t windowLength);

/// The runs of `frameLength` samples that start every `frameStep`, as [..., frames, frameLength].
/// Those that pass the end are dropped or, with `padEnd`, filled up with `padValue`.
Tensor frame(const Tensor& signal, int64_t frameLength, int64_t frameStep, bool padEnd = false,
             double padValue = 0);

/// The `rfft` of each frame times a window. By default `fftLength` is the power of two that
/// encloses `frameLength`.
Tensor stft(const Tensor& signal, int64_t frameLength, int64_t frameStep,
            std::optional<int64_t> fftLength = {},
            const std::function<Tensor(int64_t length)>& windowFn = hannWindow);

}  // namespace signal
}  // namespace weft
