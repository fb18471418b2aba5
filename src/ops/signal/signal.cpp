#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>
#include <weft/signal.h>
#include <weft/spectral.h>

#include <bit>
#include <numbers>

#include "base/shape.h"
#include "ir/signal/fourier.h"
#include "ops/create/generate.h"

namespace weft {
namespace {

Tensor raisedCosine(std::string_view op, int64_t length, double a, double b) {
  if (length < 0) fail(op, "windowLength must not be negative, but is {}", length);
  const auto period = static_cast<double>(length - length % 2);
  return generate(op, {length}, DType::float32, [&](int64_t i) {
    // A lone sample is the peak.
    if (length == 1) return a + b;
    return a - b * std::cos(2 * std::numbers::pi * static_cast<double>(i) / period);
  });
}

/// Frames that pass the end are kept if there is a `padding` for them.
Tensor framesOf(std::string_view op, Tensor samples, int64_t length, int64_t step,
                std::optional<double> padding) {
  const int64_t given = ir::signalLength(op, "signal", samples.shape());
  if (length < 1 || step < 1) {
    fail(op, "frameLength and frameStep must be positive, but are {} and {}", length, step);
  }
  const int axis = samples.rank() - 1;
  const int64_t lastStart = given - (padding ? 1 : length);
  Shape shape = samples.shape();
  shape[axis] = lastStart < 0 ? 0 : lastStart / step + 1;
  shape.append(length);
  if (checkedSize(op, shape) == 0) return zeros(shape, samples.dtype());

  const int64_t reach = (shape[axis] - 1) * step + length;
  if (reach > kMaxInt32) fail(op, "the frames span {} samples, past the limit of 2^31 - 1", reach);
  if (padding && reach > given) {
    expectNumeric(op, "signal", samples.dtype());
    std::vector<std::array<int64_t, 2>> paddings(samples.rank());
    paddings[axis][1] = reach - given;
    samples = pad(samples, paddings, *padding);
  }
  const auto multiples = [&](const Shape& counts, int64_t of) {
    return generate(op, counts, DType::int32,
                    [&](int64_t i) { return static_cast<double>(i * of); });
  };
  return gather(samples, multiples({shape[axis], 1}, step) + multiples({length}, 1), axis);
}

}  // namespace

Tensor cosineWindow(int64_t windowLength, double a, double b) {
  return raisedCosine("cosineWindow", windowLength, a, b);
}

int64_t enclosingPowerOfTwo(int64_t value) {
  if (value < 0 || value > int64_t{1} << 62) {
    fail("enclosingPowerOfTwo", "the value must be from 0 to 2^62, but is {}", value);
  }
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(value)));
}

Tensor signal::hammingWindow(int64_t windowLength) {
  return raisedCosine("hammingWindow", windowLength, 0.54, 0.46);
}

Tensor signal::hannWindow(int64_t windowLength) {
  return raisedCosine("hannWindow", windowLength, 0.5, 0.5);
}

Tensor signal::frame(const Tensor& signal, int64_t frameLength, int64_t frameStep, bool padEnd,
                     double padValue) {
  return framesOf("frame", signal, frameLength, frameStep,
                  padEnd ? std::optional(padValue) : std::nullopt);
}

Tensor signal::stft(const Tensor& signal, int64_t frameLength, int64_t frameStep,
                    std::optional<int64_t> fftLength,
                    const std::function<Tensor(int64_t length)>& windowFn) {
  if (!isReal(signal.dtype())) fail("stft", "the signal must be real, but is {}", signal.dtype());
  ir::expectSinglePrecision("stft", "signal", signal.dtype());
  if (fftLength && *fftLength < 1)
    fail("stft", "fftLength must be positive, but is {}", *fftLength);
  if (!windowFn) fail("stft", "windowFn is empty");
  Tensor frames = framesOf("stft", cast(signal, DType::float32), frameLength, frameStep, {});
  if (frames.size() > 0) {
    const Tensor window = windowFn(frameLength);
    expectShape("stft", "window", window.shape(), {frameLength});
    frames *= window;
  }
  return rfft(frames, fftLength.value_or(enclosingPowerOfTwo(frameLength)));
}

}  // namespace weft
