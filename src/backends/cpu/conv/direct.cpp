// A convolution so small that laying out a contraction would take longer than its sums. Each tap in
// turn is added to all the outputs that it reaches, so a sum has its terms in the usual order.
#include "backends/cpu/conv/plane_conv.h"
#include "backends/cpu/gemm/microkernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/conv/direct.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/gemm/accumulators-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

/// The outputs that one tap reaches. All but the rows are counted in elements.
struct TapReach {
  int64_t rows;
  int64_t width;
  int64_t sumRowStep;
  int64_t xStep;
  int64_t xRowStep;
};

/// Adds the terms of a few input channels, whose weights are `columns` apart.
template <int kChannels, bool kIsDepthwise = false>
HWY_INLINE void addChannels(const TapReach& reach, const float* x, const float* filter,
                            int64_t columns, float* sums) {
  Floats weights[kChannels];
  for (int i = 0; i < kChannels; ++i) weights[i] = hn::LoadU(df, filter + i * columns);
  for (int64_t row = 0; row < reach.rows; ++row) {
    int64_t at = row * reach.xRowStep;
    float* to = sums + row * reach.sumRowStep;
    for (const float* end = to + reach.width; to != end; to += kLanes, at += reach.xStep) {
      Floats sum = hn::Load(df, to);
#pragma GCC unroll 4
      for (int i = 0; i < kChannels; ++i) {
        sum = hn::MulAdd(kIsDepthwise ? hn::LoadU(df, x + at) : splat(x[at + i]), weights[i], sum);
      }
      hn::Store(sum, df, to);
    }
  }
}

/// Adds to one vector of sums for each output of an image.
HWY_INLINE void addTaps(const ir::ConvPlan& conv, const float* x, const float* filter,
                        float* sums) {
  const ir::WindowAxis down = conv.window.axes[1];
  const ir::WindowAxis across = conv.window.axes[2];
  const int64_t channels = conv.window.channels;
  const int64_t columns = conv.outChannels;
  const int64_t terms = conv.isDepthwise ? 1 : channels;
  TapReach reach{0, 0, across.output * kLanes, across.stride * channels,
                 down.stride * across.input * channels};
  for (int64_t i = 0; i < down.size; ++i) {
    const ir::IndexRange rows = down.outputsInside(i);
    reach.rows = rows.size();
    for (int64_t j = 0; j < across.size; ++j, filter += terms * columns) {
      const ir::IndexRange some = across.outputsInside(j);
      reach.width = some.size() * kLanes;
      if (reach.rows == 0 || reach.width == 0) continue;
      const float* from =
          x + (down.source(rows.begin, i) * across.input + across.source(some.begin, j)) * channels;
      float* to = sums + rows.begin * reach.sumRowStep + some.begin * kLanes;
      if (conv.isDepthwise) {
        addChannels<1, true>(reach, from, filter, columns, to);
        continue;
      }
      int64_t c = 0;
      for (; c + 4 <= terms; c += 4)
        addChannels<4>(reach, from + c, filter + c * columns, columns, to);
      if (terms - c == 3) addChannels<3>(reach, from + c, filter + c * columns, columns, to);
      if (terms - c == 2) addChannels<2>(reach, from + c, filter + c * columns, columns, to);
      if (terms - c == 1) addChannels<1>(reach, from + c, filter + c * columns, columns, to);
    }
  }
}

}  // namespace

void directConvolution(const ir::ConvPlan& conv, const float* x, const float* filter,
                       const TileEpilogue& given, float* y) {
  TileEpilogue epilogue = given;
  const auto& [deep, down, across] = conv.window.axes;
  const int64_t pixels = down.output * across.output;
  const int64_t columns = conv.outChannels;
  HWY_ALIGN float sums[kMostDirectPixels * kLanes];
  for (int64_t image = 0; image < conv.window.batch; ++image) {
    // From the last columns back, so that what a whole vector spills is written over afterwards.
    for (int64_t column = (columns - 1) / kLanes * kLanes; column >= 0; column -= kLanes) {
      std::fill_n(sums, pixels * kLanes, 0.0F);
      addTaps(conv, x + (conv.isDepthwise ? column : 0), filter + column, sums);
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        const int64_t at = pixel * columns + column;
        storeWithin(finished(hn::Load(df, sums + pixel * kLanes), epilogue, fromColumn(column), at),
                    reinterpret_cast<Word*>(y + at), pixels * columns - at);
      }
    }
    x += down.input * across.input * conv.window.channels;
    y += pixels * columns;
    epilogue = epilogue.from(pixels * columns, 0);
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(directConvolution);

bool isTiny(const ir::ConvPlan& conv) {
  constexpr int64_t kMostProducts = 2048;  // Of vectors of 8.
  constexpr int64_t kTapCost = 4;          // In products.
  constexpr int64_t kLongestAxis = 1024;   // It keeps all that follows from overflowing.
  const auto& [deep, down, across] = conv.window.axes;
  if (conv.part != ir::ConvPart::y || conv.window.rank == 3 || conv.hasEmptyInput ||
      conv.groups > 1 ||
      std::max({down.input, across.input, conv.window.batch, conv.outChannels}) > kLongestAxis) {
    return false;
  }
  const int64_t pixels = down.output * across.output;
  const int64_t terms = down.size * across.size * (conv.isDepthwise ? 1 : conv.window.channels);
  return pixels <= kMostDirectPixels && terms <= kChunkTerms &&
         conv.window.batch * ceilDiv(conv.outChannels, 8) * terms * (pixels + kTapCost) <=
             kMostProducts;
}

void convolveDirectly(const ir::ConvPlan& conv, const float* x, const float* filter,
                      const TileEpilogue& epilogue, float* y) {
  HWY_DYNAMIC_DISPATCH(directConvolution)(conv, x, filter, epilogue, y);
  runProgramOnAll(epilogue, y, conv.result.shape.elements());
}

}  // namespace weft::cpu
#endif
