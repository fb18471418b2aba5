// Depthwise convolution has one product for each load, unless neighbouring outputs share them. So a
// tile is a strip of outputs along a row, for one vector of channels.
#include "backends/cpu/conv/plane_conv.h"
#include "backends/cpu/gemm/contraction.h"
#include "base/threads/pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/conv/depthwise.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/gemm/accumulators-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

constexpr int kStripPixels = 8;

/// Outputs that are a dilation apart in one row, and the rows of the window that meet the input.
/// All but the counts are in elements.
struct Strip {
  int64_t channels;
  int64_t pixelStep;
  int64_t xRowStep;
  int64_t tapStep;
  int64_t filterRows;
  int64_t x;  ///< What the first tap reads for the first output. It may be in the padding.
  int64_t filter;
  int64_t y;
  int outputs;
  ir::IndexRange inside;  ///< The input pixels that are not padding.
};

template <int kWidth, int kStride>
constexpr int kStripInputs = (kStripPixels - 1) * kStride + kWidth;

/// Calls `visit(input, output, tap)` for each product of one row of the window.
template <int kWidth, int kStride, bool kIsEdge, class Visit>
HWY_INLINE void slide(const float* x, int64_t at, int64_t pixelStep, ir::IndexRange inside,
                      const Visit& visit) {
#pragma GCC unroll 32
  for (int pixel = 0; pixel < kStripInputs<kWidth, kStride>; ++pixel, at += pixelStep) {
    if (kIsEdge && HWY_UNLIKELY(pixel >= inside.end)) break;
    if (kIsEdge && pixel < kWidth - 1 && pixel < inside.begin) continue;
    const Floats input = loadOnce(x + at);
#pragma GCC unroll 8
    for (int tap = 0; tap < kWidth; ++tap) {
      const int output = (pixel - tap) / kStride;
      if (pixel >= tap && (pixel - tap) % kStride == 0 && output < kStripPixels) {
        visit(input, output, tap);
      }
    }
  }
}

struct StripOfOutputs {
  const float* x;
  const float* filter;
  float* y;
  const TileEpilogue& epilogue;

  template <int kWidth, int kStride, bool kIsEdge>
  HWY_NOINLINE void run(const Strip& given) const {
    const Strip strip = given;
    const TileEpilogue ending = epilogue.from(strip.y, 0);
    for (int64_t next = 0; next < strip.channels; next += kLanes) {
      // The last vector overlaps the one before, and so is whole.
      const int64_t channel = std::max<int64_t>(std::min(next, strip.channels - kLanes), 0);
      Floats sums[kStripPixels][1];
      clearSums(sums);
      int64_t inFilter = strip.filter + channel;
      for (int64_t row = 0; row < strip.filterRows; ++row) {
        Floats weights[kWidth];
#pragma GCC unroll 8
        for (int tap = 0; tap < kWidth; ++tap, inFilter += strip.tapStep) {
          weights[tap] = hn::LoadU(df, filter + inFilter);
        }
        slide<kWidth, kStride, kIsEdge>(
            x, strip.x + row * strip.xRowStep + channel, strip.pixelStep, strip.inside,
            [&](Floats input, int output, int tap)
                HWY_ATTR { sums[output][0] = hn::MulAdd(input, weights[tap], sums[output][0]); });
      }
      storeSums(sums, [&](int pixel) { return pixel * strip.pixelStep; },
                {y + strip.y, kIsEdge ? strip.outputs : kStripPixels, channel,
                 strip.channels - channel, ending});
    }
  }
};

struct StripOfGradients {
  const float* x;
  const float* dy;
  float* sums;  ///< For each tap, whole vectors.

  template <int kWidth, int kStride, bool kIsEdge>
  HWY_NOINLINE void run(const Strip& given) const {
    const Strip strip = given;
    for (int64_t channel = 0; channel < strip.channels; channel += kLanes) {
      Floats factors[kStripPixels][1];
      forEachSum(factors, [&](Floats& factor, int output, int64_t /*lane*/) HWY_ATTR {
        factor = kIsEdge && output >= strip.outputs
                     ? hn::Zero(df)
                     : hn::LoadU(df, dy + strip.y + output * strip.pixelStep + channel);
      });
      float* to = sums + strip.filter + channel;
      for (int64_t row = 0; row < strip.filterRows; ++row) {
        Floats taps[kWidth][1];
        clearSums(taps);
        slide<kWidth, kStride, kIsEdge>(
            x, strip.x + row * strip.xRowStep + channel, strip.pixelStep, strip.inside,
            [&](Floats input, int output, int tap) HWY_ATTR {
              if (kIsEdge && output >= strip.outputs) return;
              taps[tap][0] = hn::MulAdd(input, factors[output][0], taps[tap][0]);
            });
        forEachSum(taps, [&](Floats& sum, int tap, int64_t /*lane*/) HWY_ATTR {
          float* total = to + (row * kWidth + tap) * strip.tapStep;
          hn::StoreU(hn::Add(sum, hn::LoadU(df, total)), df, total);
        });
      }
    }
  }
};

/// Runs a job on the strips of some rows, which are counted through the batch. The filter has
/// `tapStep` elements for each tap.
template <int kWidth, int kStride, class Job>
void forEachStripOf(const PlaneConvolution& conv, ir::IndexRange rows, int64_t tapStep,
                    const Job& job) {
  const auto& [batch, down, across, channels, flipsFilter, epilogue] = conv;
  const int64_t dilation = across.dilation;
  Strip strip{.channels = channels,
              .pixelStep = dilation * channels,
              .xRowStep = down.dilation * across.input * channels,
              .tapStep = flipsFilter ? -tapStep : tapStep};
  ir::WindowAxis inputs = across;
  inputs.size = across.input + kWidth;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const ir::IndexRange taps = down.tapsInside(row % down.output);
    const int64_t top = taps.size() == 0 ? 0 : down.source(row % down.output, taps.begin);
    const int64_t rowStart = (row / down.output * down.input + top) * across.input;
    strip.filterRows = taps.size();
    strip.filter =
        (flipsFilter ? (down.size - taps.begin) * kWidth - 1 : taps.begin * kWidth) * tapStep;
    for (int64_t phase = 0; phase < dilation; ++phase) {
      strip.inside = inputs.tapsInside(phase);
      int64_t outputs = ceilDiv(across.output - phase, dilation);
      for (int64_t first = phase; first < across.output; first += kStripPixels * dilation) {
        strip.x = (rowStart + across.source(first, 0)) * channels;
        strip.y = (row * across.output + first) * channels;
        strip.outputs = static_cast<int>(std::min<int64_t>(outputs, kStripPixels));
        if (outputs >= kStripPixels && strip.inside.begin <= 0 &&
            strip.inside.end >= kStripInputs<kWidth, kStride>) {
          job.template run<kWidth, kStride, false>(strip);
        } else {
          job.template run<kWidth, kStride, true>(strip);
        }
        outputs -= kStripPixels;
        strip.inside.begin -= kStripPixels * kStride;
        strip.inside.end -= kStripPixels * kStride;
      }
    }
  }
}

template <class Job>
void forEachStrip(const PlaneConvolution& conv, ir::IndexRange rows, int64_t tapStep,
                  const Job& job) {
  static constexpr std::array kByWindow{forEachStripOf<3, 1, Job>, forEachStripOf<3, 2, Job>,
                                        forEachStripOf<5, 1, Job>, forEachStripOf<5, 2, Job>,
                                        forEachStripOf<7, 1, Job>, forEachStripOf<7, 2, Job>};
  kByWindow[conv.across.size - 3 + conv.across.stride - 1](conv, rows, tapStep, job);
}

}  // namespace

void depthwiseRows(const PlaneConvolution& conv, ir::IndexRange rows, const float* x,
                   const float* filter, float* y) {
  forEachStrip(conv, rows, conv.channels, StripOfOutputs{x, filter, y, conv.epilogue});
}

void depthwiseGradientRows(const PlaneConvolution& conv, ir::IndexRange rows, const float* x,
                           const float* dy, float* sums) {
  forEachStrip(conv, rows, roundUp(conv.channels, kMaxLanes), StripOfGradients{x, dy, sums});
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(depthwiseRows);
HWY_EXPORT(depthwiseGradientRows);

bool slidesDepthwise(const PlaneConvolution& conv) {
  const ir::WindowAxis& across = conv.across;
  // The bounds keep a sum short enough to be taken in one go, and offsets from overflowing.
  constexpr int64_t kMostRows = 32;
  constexpr int64_t kMostOutputs = 8192;
  return (across.size == 3 || across.size == 5 || across.size == 7) &&
         (across.stride == 1 || (across.stride == 2 && across.dilation == 1)) &&
         across.before <= (across.size - 1) * across.dilation && conv.down.size <= kMostRows &&
         across.output <= kMostOutputs && across.dilation <= across.output &&
         conv.down.dilation <= conv.down.input;
}

void convolveDepthwise(const PlaneConvolution& conv, const float* x, const float* filter, float* y,
                       ir::IndexRange rows, ProgramRunner& program) {
  if (!program) return HWY_DYNAMIC_DISPATCH(depthwiseRows)(conv, rows, x, filter, y);
  const int64_t length = conv.across.output * conv.channels;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    HWY_DYNAMIC_DISPATCH(depthwiseRows)(conv, {row, row + 1}, x, filter, y);
    program.run(y, row * length, length);
  }
}

/// A part of the rows is summed in float, and the parts in double.
constexpr int64_t kPartPixels = 512;

size_t depthwiseGradientScratch(const PlaneConvolution& conv) {
  const int64_t parts =
      ceilDiv(conv.batch * conv.down.output, ceilDiv(kPartPixels, conv.across.output));
  return parts * conv.down.size * conv.across.size * roundUp(conv.channels, kMaxLanes) *
         sizeof(float);
}

void depthwiseFilterGradient(const PlaneConvolution& conv, const float* x, const float* dy,
                             float* filter, void* scratch) {
  const int64_t rows = conv.batch * conv.down.output;
  const int64_t partRows = ceilDiv(kPartPixels, conv.across.output);
  const int64_t parts = ceilDiv(rows, partRows);
  const int64_t taps = conv.down.size * conv.across.size;
  const int64_t pitch = roundUp(conv.channels, kMaxLanes);
  auto* const partial = static_cast<float*>(scratch);
  parallelFor(parts, kPartPixels * conv.channels, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      float* sums = partial + part * taps * pitch;
      std::fill_n(sums, taps * pitch, 0);
      const ir::IndexRange some{part * partRows, std::min(rows, (part + 1) * partRows)};
      HWY_DYNAMIC_DISPATCH(depthwiseGradientRows)(conv, some, x, dy, sums);
    }
  });
  for (int64_t tap = 0; tap < taps; ++tap) {
    addParts(partial + tap * pitch, parts, taps * pitch,
             {filter + tap * conv.channels, static_cast<size_t>(conv.channels)});
  }
}

}  // namespace weft::cpu
#endif
