// What the table can't ask of tfjs about signals. <csignal> is here because it declares `signal`.
#include <csignal>
#include <numbers>

#include "support.h"

namespace weft::test {
namespace {

using SignalOps = Engine;

#ifndef __EMSCRIPTEN__

// At the last length, a prime, a quadratic transform would take 10^10 steps.
TEST_F(SignalOps, LongTransformsMatchTheDefinition) {
  for (const int64_t length : {4096, 1009, 2 * 2003, 7 * 11 * 13 * 17, 100003}) {
    const Tensor x = complex(randomNormal({length}, 0, 1, DType::float32, 1),
                             randomNormal({length}, 0, 1, DType::float32, 2));
    const Tensor y = fft(x);
    const auto samples = x.data<std::complex<float>>();
    for (const int64_t k : {int64_t{0}, length / 3, length - 1}) {
      std::complex<double> expected;
      for (int64_t i = 0; i < length; ++i) {
        const double turns = static_cast<double>(i * k % length) / static_cast<double>(length);
        expected +=
            std::complex<double>(samples[i]) * std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      const std::complex<double> actual = y.data<std::complex<float>>()[k];
      // A typical term is as large as the root of twice the length.
      EXPECT_LT(std::abs(actual - expected), 1e-6 * std::sqrt(2 * length)) << k << " of " << length;
    }
    EXPECT_LT(max(abs(ifft(y) - x)).item<double>(), 5e-6) << length;
  }
}

TEST_F(SignalOps, StftRunsAlongTheLastAxis) {
  const Tensor x = randomNormal({2, 20}, 0, 1, DType::float32, 1);
  EXPECT_SAME(gather(weft::signal::stft(x, 6, 3), ints(1)), signal::stft(gather(x, ints(1)), 6, 3));
}

TEST_F(SignalOps, EmptyResultsTakeNoTime) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_EQ(irfft(rfft(zeros({0, kHuge}))).shape(), (Shape{0, kHuge}));
  EXPECT_EQ(fft(zeros({kHuge, 0}, DType::complex64)).shape(), (Shape{kHuge, 0}));
  EXPECT_EQ(signal::stft({1, 2, 3}, kHuge, 1).shape(), (Shape{0, kHuge / 2 + 1}));
}

#endif

TEST_F(SignalOps, AWindowOfOneSampleIsItsPeak) {
  EXPECT_SAME(signal::hannWindow(1), tensor({1}));
  EXPECT_SAME(signal::hammingWindow(1), tensor({1}));
}

TEST_F(SignalOps, PowersOfTwoEncloseThemselves) {
  for (int bit = 0; bit < 63; ++bit) EXPECT_EQ(enclosingPowerOfTwo(1LL << bit), 1LL << bit);
  EXPECT_EQ(enclosingPowerOfTwo(0), 1);
}

TEST_F(SignalOps, FramesKeepTheirDTypeAndTakeAnyStep) {
  EXPECT_SAME(signal::frame(ints({1, 2, 3}), 4, INT64_MAX, true, 9), ints({{1, 2, 3, 9}}));
  EXPECT_SAME(signal::frame(ints({1, 2, 3}), 4, 1), zeros({0, 4}, DType::int32));
}

TEST(Signals, OfFloat64AreNeverNarrowedInSilence) {
  const Tensor x = tensor({1.7e9, 1.7e9 + 1, 1.7e9 + 2}, DType::float64);
  EXPECT_REFUSED(fft(x), "fft", "float64", "cast");
  EXPECT_REFUSED(ifft(x), "ifft", "float64", "cast");
  EXPECT_REFUSED(rfft(x), "rfft", "float64", "cast");
  EXPECT_REFUSED(irfft(x), "irfft", "float64", "cast");
  EXPECT_REFUSED(signal::stft(x, 2, 1), "stft", "float64", "cast");
  EXPECT_REFUSED(complex(x, x), "complex", "float64", "cast");
  EXPECT_SAME(signal::frame(x, 2, 2, true, 0.1),
              tensor({{1.7e9, 1.7e9 + 1}, {1.7e9 + 2, 0.1}}, DType::float64));
}

}  // namespace
}  // namespace weft::test
