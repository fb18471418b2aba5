// Fourier transforms, windows and frames.
#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

/// `tfjs` is an expression of the complex tensor `z`.
Calls spectrumCalls(Tensor (*op)(const Tensor&), std::string_view tfjs,
                    const std::vector<Shape>& shapes) {
  Calls calls;
  for (const Shape& shape : shapes) {
    calls.push_back({{floats(shape), floats(shape)},
                     WEFT_CALL(op(complex(x[0], x[1]))),
                     fmt::format("((z) => {})(tf.complex(x[0], x[1]))", tfjs),
                     shape.elements() < 60});
  }
  return calls;
}

/// Each radix, the primes on either side of the change to a chirp, and enough rows for threads.
std::vector<Shape> fourierShapes() {
  return {{1},  {2},     {3},  {8},  {2, 5}, {2, 1, 3, 6}, {49},    {64},
          {19}, {2, 23}, {46}, {97}, {360},  {0, 4},       {90, 29}};
}

Calls realSpectrumCalls() {
  Calls calls;
  for (const Shape& shape : std::vector<Shape>{{1}, {2}, {7}, {3, 8}, {2, 2, 23}, {0, 5}}) {
    calls.push_back({{floats(shape)}, WEFT_CALL(spectral::rfft(x[0])), "tf.rfft(x[0])"});
  }
  for (const int length : {1, 4, 5, 6, 9, 12}) {
    calls.push_back({{floats({2, 6})},
                     WEFT_CALL(rfft(x[0], length)),
                     fmt::format("tf.rfft(x[0], {})", length)});
  }
  return calls;
}

Calls windowCalls(Tensor (*op)(int64_t), std::string_view name, std::string_view more = "") {
  Calls calls;
  for (const int length : {0, 2, 3, 6, 7, 400, 9001}) {
    calls.push_back({{}, WEFT_CALL(op(length)), fmt::format("tf.{}({}{})", name, length, more)});
  }
  return calls;
}

Calls frameCalls() {
  Calls calls{
      {{integers({7}, -9, 9)}, WEFT_CALL(signal::frame(x[0], 3, 2)), "tf.signal.frame(x[0], 3, 2)"},
      {{floats({0})},
       WEFT_CALL(signal::frame(x[0], 3, 2, true)),
       "tf.signal.frame(x[0], 3, 2, true)"},
      {{floats({2, 8})},
       WEFT_CALL(signal::frame(x[0], 3, 2, true)),
       "tf.stack(tf.unstack(x[0]).map((one) => tf.signal.frame(one, 3, 2, true)))"},
  };
  for (int i = 0; i < 20; ++i) {
    const int64_t length = dice().between(1, 7);
    const int64_t step = dice().between(1, 7);
    const bool padEnd = i % 2 == 0;
    calls.push_back({{floats({dice().between(1, 14)})},
                     WEFT_CALL(signal::frame(x[0], length, step, padEnd, 2.5)),
                     fmt::format("tf.signal.frame(x[0], {}, {}, {}, 2.5)", length, step, padEnd)});
  }
  return calls;
}

Calls stftCalls() {
  return {
      {{floats({15})}, WEFT_CALL(signal::stft(x[0], 5, 3)), "tf.signal.stft(x[0], 5, 3)"},
      {{floats({15})}, WEFT_CALL(signal::stft(x[0], 6, 7, 5)), "tf.signal.stft(x[0], 6, 7, 5)"},
      {{floats({3})}, WEFT_CALL(signal::stft(x[0], 4, 1)), "tf.signal.stft(x[0], 4, 1)"},
      {{integers({9}, -9, 9)}, WEFT_CALL(signal::stft(x[0], 4, 2)), "tf.signal.stft(x[0], 4, 2)"},
      {{floats({12})},
       WEFT_CALL(signal::stft(x[0], 4, 2, 7, signal::hammingWindow)),
       "tf.signal.stft(x[0], 4, 2, 7, tf.signal.hammingWindow)"},
  };
}

std::vector<OpRow> signalRows() {
  return {
      {.name = "fft",
       .calls = [] { return spectrumCalls(spectral::fft, "tf.fft(z)", fourierShapes()); },
       .refusals = {WEFT_REFUSAL(fft({1, 2}), "fft", "complex64", "float32"),
                    WEFT_REFUSAL(fft(complex(1, 2)), "fft", "scalar")}},
      {.name = "ifft",
       .calls = [] { return spectrumCalls(spectral::ifft, "tf.ifft(z)", fourierShapes()); },
       .refusals = {WEFT_REFUSAL(ifft({1, 2}), "ifft", "complex64", "float32")}},
      {.name = "rfft",
       .calls = realSpectrumCalls,
       .refusals = {WEFT_REFUSAL(rfft(ones({2}, DType::int32)), "rfft", "int32"),
                    WEFT_REFUSAL(rfft({1, 2}, -3), "rfft", "-3"),
                    WEFT_REFUSAL(rfft(ones({2, 0})), "rfft", "length")}},
      {.name = "irfft",
       .calls =
           [] {
             // tfjs keeps the leading axes only at ranks 2 and 3.
             return spectrumCalls(spectral::irfft,
                                  "tf.reshape(tf.irfft(z), [...z.shape.slice(0, -1), -1])",
                                  {{1}, {2}, {3}, {2, 5}, {2, 3, 4}, {2, 1, 2, 6}, {24}});
           },
       .refusals = {WEFT_REFUSAL(irfft({1, 2}), "irfft", "complex64"),
                    WEFT_REFUSAL(irfft(zeros({2, 0}, DType::complex64)), "irfft", "[2,0]")}},
      {.name = "signal.hammingWindow",
       .calls = [] { return windowCalls(signal::hammingWindow, "signal.hammingWindow"); },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(signal::hammingWindow(-1), "hammingWindow", "-1")}},
      {.name = "signal.hannWindow",
       .calls = [] { return windowCalls(signal::hannWindow, "signal.hannWindow"); },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(signal::hannWindow(-1), "hannWindow", "-1")}},
      {.name = "cosineWindow",
       .calls =
           [] {
             const auto window = [](int64_t length) { return cosineWindow(length, 0.3, 2); };
             return windowCalls(window, "cosineWindow", ", 0.3, 2");
           },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(cosineWindow(INT64_MAX, 1, 1), "cosineWindow", "limit")}},
      {.name = "enclosingPowerOfTwo",
       .calls =
           [] {
             Calls calls;
             for (const int value : {1, 2, 3, 400, 512, 513}) {
               calls.push_back({{},
                                WEFT_CALL(Tensor(enclosingPowerOfTwo(value))),
                                fmt::format("tf.scalar(tf.enclosingPowerOfTwo({}))", value)});
             }
             return calls;
           },
       .derivatives = 0,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(enclosingPowerOfTwo(-1), "enclosingPowerOfTwo", "-1"),
                    WEFT_REFUSAL(enclosingPowerOfTwo(INT64_MAX), "2^62")}},
      {.name = "signal.frame",
       .calls = frameCalls,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(signal::frame({1, 2}, 2, 0), "frame", "frameStep", "0"),
                    WEFT_REFUSAL(signal::frame(1, 1, 1), "frame", "scalar"),
                    WEFT_REFUSAL(signal::frame({1, 2}, INT64_MAX, 1, true), "frame", "limit")}},
      {.name = "signal.stft",
       .calls = stftCalls,
       .refusals = {WEFT_REFUSAL(signal::stft({1, 2}, -2, 1), "stft", "frameLength", "-2"),
                    WEFT_REFUSAL(signal::stft({1, 2}, 2, 1, 0), "stft", "fftLength"),
                    WEFT_REFUSAL(signal::stft({1, 2}, 2, 1, 2, [](int64_t) { return ones({3}); }),
                                 "stft", "window", "[3]")}},
  };
}

// The rows of these serve for both their names.
static_assert(std::equal_to()(&spectral::fft, &fft) && std::equal_to()(&spectral::ifft, &ifft));
static_assert(std::equal_to()(&spectral::rfft, &rfft) && std::equal_to()(&spectral::irfft, &irfft));

const OpRows kSignalRows(signalRows);

}  // namespace
}  // namespace weft::test
