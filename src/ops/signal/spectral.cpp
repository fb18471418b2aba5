#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/spectral.h>

#include "eager/apply.h"
#include "ir/signal/fourier.h"

namespace weft {
namespace {

/// The places [begin, end) of the last axis of x, where they stand in zeros of `length`.
Tensor keepSamples(Tensor x, int64_t begin, int64_t end, int64_t length) {
  const int axis = x.rank() - 1;
  if (end - begin != x.shape()[axis]) {
    std::vector<int64_t> first(x.rank(), 0);
    Shape size = x.shape();
    first[axis] = begin;
    size[axis] = end - begin;
    x = slice(x, first, size);
  }
  if (end - begin == length) return x;
  std::vector<std::array<int64_t, 2>> paddings(x.rank());
  paddings[axis] = {begin, length - end};
  return pad(x, paddings);
}

/// Each transform's matrix is the conjugate transpose of the other's, but for a factor of the
/// length.
template <bool kIsInverse>
Tensors fourierGradient(ir::Fourier<kIsInverse> /*op*/, const Backward& call) {
  const Tensor back = apply(ir::Fourier<!kIsInverse>{}, call.dys);
  const auto length = static_cast<double>(back.shape()[-1]);
  const Tensor factor = kIsInverse ? 1 / length : length;
  return {complex(real(back) * factor, imag(back) * factor)};
}

}  // namespace

Tensor fft(const Tensor& input) { return apply(ir::Fourier<false>{}, {input}); }

Tensor ifft(const Tensor& input) { return apply(ir::Fourier<true>{}, {input}); }

Tensor rfft(const Tensor& input, std::optional<int64_t> fftLength) {
  ir::expectSinglePrecision("rfft", "input", input.dtype());
  if (!isFloating(input.dtype())) expectDType("rfft", "input", input.dtype(), DType::float32);
  const int64_t given = ir::signalLength("rfft", "input", input.shape());
  const int64_t length = fftLength.value_or(given);
  if (length < 1 || length > kMaxElements) {
    fail("rfft", "the length must be from 1 to 2^48, but is {}", length);
  }
  ir::checkFourierLength("rfft", input.shape(), length);
  const Tensor samples = keepSamples(input, 0, std::min(given, length), length);
  const int64_t terms = length / 2 + 1;
  return keepSamples(fft(cast(samples, DType::complex64)), 0, terms, terms);
}

Tensor irfft(const Tensor& input) {
  ir::expectSinglePrecision("irfft", "input", input.dtype());
  expectDType("irfft", "input", input.dtype(), DType::complex64);
  const int64_t terms = ir::signalLength("irfft", "input", input.shape());
  if (terms == 0) fail("irfft", "an input of shape {} has no terms", input.shape());
  if (terms <= 2) return real(ifft(input));
  // The mirror image of an inner term adds as much to the real part as the term itself does.
  const Tensor doubled = input + keepSamples(input, 1, terms - 1, terms);
  return real(ifft(keepSamples(doubled, 0, terms, 2 * (terms - 1))));
}

void registerSpectralOps() {
  addGradient<ir::Fourier<false>>(fourierGradient<false>);
  addGradient<ir::Fourier<true>>(fourierGradient<true>);
}

}  // namespace weft
