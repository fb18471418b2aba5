// Winograd's F(2x2, 3x3). Along an axis, inputs d0..d3 and taps g0..g2 give the four products
//   m0 = (d0 - d2) g0    m1 = (d1 + d2) (g0 + g1 + g2) / 2
//   m3 = (d3 - d1) g2    m2 = (d2 - d1) (g0 - g1 + g2) / 2
// and the outputs m0 + m1 + m2 and m1 - m2 + m3. On both axes that makes 16 planes, and in each the
// sum over the channels is a matrix product. No output draws on an input outside its own window.
#include <utility>

#include "backends/cpu/conv/plane_conv.h"
#include "backends/cpu/gemm/contraction_plan.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/cache_sizes.h"
#include "base/threads/pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/conv/winograd.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/gemm/accumulators-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kPlanes = Winograd::kPlanes;
constexpr int64_t kMaxSquares = 8 * kTileRowsMultiple;

template <size_t N>
using Line = std::array<Floats, N>;

HWY_INLINE Line<4> spreadInputs(const Line<4>& d) {
  return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]};
}
HWY_INLINE Line<4> spreadTaps(const Line<3>& g) {
  const Floats half = splat(0.5F);
  return {g[0], (g[0] + g[2] + g[1]) * half, (g[0] + g[2] - g[1]) * half, g[2]};
}
HWY_INLINE Line<2> joinProducts(const Line<4>& m) {
  return {m[0] + m[1] + m[2], m[1] - m[2] + m[3]};
}

/// Applies one of those three across and then down a square, whose places are in row-major order.
template <size_t kIn, size_t kOut, class Load, class Store>
HWY_INLINE void onBothAxes(Line<kOut> (*transform)(const Line<kIn>&), const Load& load,
                           const Store& store) {
  std::array<Line<kIn>, kOut> columns{};
#pragma GCC unroll 4
  for (size_t i = 0; i < kIn; ++i) {
    Line<kIn> row{};
#pragma GCC unroll 4
    for (size_t j = 0; j < kIn; ++j) row[j] = load(static_cast<int64_t>(i * kIn + j));
    const Line<kOut> across = transform(row);
#pragma GCC unroll 4
    for (size_t j = 0; j < kOut; ++j) columns[j][i] = across[j];
  }
#pragma GCC unroll 4
  for (size_t j = 0; j < kOut; ++j) {
    const Line<kOut> down = transform(columns[j]);
#pragma GCC unroll 4
    for (size_t i = 0; i < kOut; ++i) store(static_cast<int64_t>(i * kOut + j), down[i]);
  }
}

/// A square's two outputs on an axis are a dilation apart.
int64_t squaresAlong(const ir::WindowAxis& axis) {
  const int64_t period = 2 * axis.dilation;
  return axis.output / period * axis.dilation + std::min(axis.output % period, axis.dilation);
}

int64_t firstOutputOf(const ir::WindowAxis& axis, int64_t square) {
  return axis.dilation == 1 ? 2 * square : 2 * square - square % axis.dilation;
}

/// For each plane, a matrix with a row for each square of a block.
class Planes {
 public:
  Planes(int64_t squares, int64_t columns)
      : rowStep(roundUp(columns, kLanes)),
        // An odd number of cache lines apart, so that the planes don't compete for the same sets.
        planeStep((ceilDiv(squares * rowStep, kMaxLanes) | 1) * kMaxLanes),
        memory_(kPlanes * planeStep * sizeof(float)) {
    for (int64_t row = 0; row < squares; ++row) rows[row] = row * rowStep;
  }

  float* data() const { return memory_.as<float>(); }

  const int64_t rowStep;
  const int64_t planeStep;
  std::array<int64_t, kMaxSquares> rows;

 private:
  ThreadScratch memory_;
};

/// One thread's means of computing blocks of squares, which are counted through the batch.
class SquareBlock {
 public:
  SquareBlock(const PlaneConvolution& conv, int64_t columns, int64_t squares, int64_t width)
      : conv_(conv),
        columns_(columns),
        inputs_(squares, conv.channels),
        products_(squares, width),
        padding_(inputs_.rowStep),
        program_(conv.epilogue) {
    std::ranges::fill(padding_, 0.0F);
  }

  void readInputs(const float* x, ir::IndexRange squares) {
    const auto& [batch, down, across, channels, flipsFilter, epilogue] = conv_;
    const int64_t high = squaresAlong(down);
    const int64_t wide = squaresAlong(across);
    count_ = squares.size();
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t image = (squares.begin + i) / wide / high;
      const int64_t top = firstOutputOf(down, (squares.begin + i) / wide % high);
      const int64_t left = firstOutputOf(across, (squares.begin + i) % wide);
      std::array<const float*, kPlanes> pixels;
      for (int64_t place = 0; place < kPlanes; ++place) {
        const int64_t row = down.source(top, place / 4);
        const int64_t column = across.source(left, place % 4);
        const bool isInside = row >= 0 && row < down.input && column >= 0 && column < across.input;
        pixels[place] = isInside
                            ? x + ((image * down.input + row) * across.input + column) * channels
                            : padding_.data();
      }
      spread(pixels, inputs_.data() + inputs_.rows[i]);

      // The last output comes first. One that is past the edge takes the place of a later one.
      const int64_t first = ((image * down.output + top) * across.output + left) * columns_;
      const int64_t below = top + down.dilation < down.output ? down.dilation * across.output : 0;
      const int64_t beside = left + across.dilation < across.output ? across.dilation : 0;
      outputs_[i] = {first + (below + beside) * columns_, first + below * columns_,
                     first + beside * columns_, first};
    }
  }

  void multiply(const float* filter, int64_t panelStep, ir::IndexRange columns,
                const TileTable& tiles) {
    const int64_t channels = conv_.channels;
    const int64_t width = tiles.panelWidth;
    for (int64_t plane = 0; plane < kPlanes; ++plane) {
      for (int64_t term = 0; term < channels; term += kChunkTerms) {
        const TileRun run{term, (plane * channels + term) * width,
                          std::min(kChunkTerms, channels - term)};
        tiles.sum({.a = inputs_.data() + plane * inputs_.planeStep,
                   .b = filter + columns.begin / width * panelStep,
                   .out = products_.data() + plane * products_.planeStep,
                   .aRows = std::span(inputs_.rows).first(count_),
                   .outRows = products_.rows.data(),
                   .runs = {&run, 1},
                   .aStep = 1,
                   .bStep = width,
                   .panelStep = panelStep,
                   .firstColumn = 0,
                   .endColumn = roundUp(columns.size(), kLanes),
                   .addsToOut = term > 0,
                   .toNext = run.length * width});
      }
    }
  }

  /// Returns whether all the sums were finite.
  bool writeOutputs(ir::IndexRange columns, float* y) {
    const TileEpilogue epilogue = conv_.epilogue;
    const int64_t planeStep = products_.planeStep;
    Floats flaws = hn::Zero(df);
    for (int64_t i = 0; i < count_; ++i) {
      const float* from = products_.data() + products_.rows[i];
      for (int64_t column = columns.begin; column < columns.end; column += kLanes, from += kLanes) {
        Floats sums[4][1];
        onBothAxes(
            joinProducts,
            [&](int64_t plane) HWY_ATTR { return hn::LoadU(df, from + plane * planeStep); },
            [&](int64_t place, Floats sum) HWY_ATTR { sums[3 - place][0] = sum; });
        flaws =
            hn::MulAdd((sums[0][0] + sums[1][0]) + (sums[2][0] + sums[3][0]), hn::Zero(df), flaws);
        storeSums(sums, [&](int place) { return outputs_[i][place]; },
                  {y, 4, column, columns.end - column, epilogue});
      }
      for (int place = 0; program_ && place < 4; ++place) {
        const int64_t* output = &outputs_[i][place];
        if (std::find(output - place, output, *output) != output) continue;
        program_.run(y, *output + columns.begin, columns.size());
      }
    }
    return hn::AllFalse(df, hn::IsNaN(flaws));
  }

 private:
  void spread(const std::array<const float*, kPlanes>& pixels, float* to) const {
    const int64_t channels = conv_.channels;
    const int64_t planeStep = inputs_.planeStep;
    for (int64_t channel = 0; channel < channels; channel += kLanes) {
      onBothAxes(
          spreadInputs,
          [&](int64_t place) HWY_ATTR { return hn::LoadU(df, pixels[place] + channel); },
          [&](int64_t plane, Floats value)
              HWY_ATTR { hn::StoreU(value, df, to + plane * planeStep + channel); });
    }
  }

  const PlaneConvolution& conv_;
  int64_t columns_;
  Planes inputs_;
  Planes products_;
  ScratchArray<float> padding_;
  ProgramRunner program_;
  int64_t count_ = 0;
  std::array<std::array<int64_t, 4>, kMaxSquares> outputs_;
};

int64_t squaresOf(const PlaneConvolution& conv) {
  return conv.batch * squaresAlong(conv.down) * squaresAlong(conv.across);
}

}  // namespace

/// Compares the two methods' times, in products for each pair of an input and an output channel.
bool winogradGains(const PlaneConvolution& conv, int64_t columns) {
  constexpr double kInputCost = 120;
  constexpr double kOutputCost = 100;
  constexpr double kFilterCost = 100;  // It is larger, and has to be fetched.
  const auto tapsAlong = [](const ir::WindowAxis& axis) {
    double taps = 0;
    for (int64_t out = 0; out < axis.output; ++out)
      taps += static_cast<double>(axis.tapsInside(out).size());
    return taps;
  };
  const double each = kPlanes + kInputCost / static_cast<double>(columns) +
                      kOutputCost / static_cast<double>(conv.channels);
  return static_cast<double>(squaresOf(conv)) * each + kFilterCost <
         static_cast<double>(conv.batch) * tapsAlong(conv.down) * tapsAlong(conv.across);
}

/// Makes a panel of the planes from a panel of the taps, each of which has `pitch` elements in it.
void spreadPanel(const float* from, int64_t pitch, bool flips, float* to) {
  for (int64_t i = 0; i < pitch; i += kLanes) {
    onBothAxes(
        spreadTaps,
        [&](int64_t tap)
            HWY_ATTR { return hn::LoadU(df, from + (flips ? 8 - tap : tap) * pitch + i); },
        [&](int64_t plane, Floats value)
            HWY_ATTR { hn::StoreU(value, df, to + plane * pitch + i); });
  }
}

bool winograd(const PlaneConvolution& conv, const float* x, const float* planes, int64_t panelStep,
              int64_t columns, float* y) {
  const int64_t squares = squaresOf(conv);
  const TileTable& tiles = tileTable();
  // A block's planes stay in the L2 cache, unless it then has too few squares to pay for fetching
  // the filter.
  const int64_t blockColumns =
      roundUp(ceilDiv(columns, ceilDiv(columns, std::max<int64_t>(64, kStripVectors * kLanes))),
              tiles.panelWidth);
  const int64_t fewest =
      conv.channels * columns > 64 * 64 ? 4 * kTileRowsMultiple : kTileRowsMultiple;
  const auto room = static_cast<int64_t>(cacheSizes().second / 4 / sizeof(float)) / kPlanes;
  const int64_t most = std::clamp(room / (conv.channels + blockColumns), fewest, kMaxSquares);
  const int64_t threads = threadCount();
  const int64_t wanted = squares <= most ? 1 : roundUp(ceilDiv(squares, most), threads);
  const int64_t blockSquares = roundUp(ceilDiv(squares, wanted), kTileRows);
  const int64_t blocks = std::min(wanted, ceilDiv(squares, kTileRows));
  const int64_t columnBlocks = ceilDiv(columns, blockColumns);

  std::atomic<bool> isFinite = true;
  runTasks(blocks * columnBlocks, [&](TaskQueue& queue) {
    SquareBlock block(conv, columns, blockSquares, blockColumns);
    int64_t read = -1;
    while (const auto task = queue.next()) {
      const int64_t index = *task / columnBlocks;
      const int64_t left = *task % columnBlocks * blockColumns;
      const ir::IndexRange some{left, std::min(columns, left + blockColumns)};
      if (std::exchange(read, index) != index) {
        block.readInputs(x, evenPart(squares, kTileRows, blocks, index));
      }
      block.multiply(planes, panelStep, some, tiles);
      if (!block.writeOutputs(some, y)) isFinite = false;
    }
  });
  return isFinite;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(winogradGains);
HWY_EXPORT(spreadPanel);
HWY_EXPORT(winograd);

namespace {

/// Whether some tap is all zeros. The pixel under it must then have no say, even in the rounding.
bool isMasked(const MatrixStack& filter, const float* weights) {
  constexpr int64_t kTaps = 9;
  const int64_t size = filter.count * filter.rows * filter.columns / kTaps;
  for (const float* tap = weights; tap < weights + kTaps * size; tap += size) {
    if (std::all_of(tap, tap + size, [](float weight) { return weight == 0; })) return true;
  }
  return false;
}

}  // namespace

bool Winograd::suits(const PlaneConvolution& conv, const MatrixStack& filter,
                     const KnownWeights& known) {
  // More channels would make a longer sum than one that is taken in float alone.
  constexpr int64_t kMostChannels = 16 * kChunkTerms;
  const auto fits = [](const ir::WindowAxis& axis) { return axis.size == 3 && axis.stride == 1; };
  return fits(conv.down) && fits(conv.across) && conv.channels <= kMostChannels &&
         HWY_DYNAMIC_DISPATCH(winogradGains)(conv, filter.columns) &&
         (!known.values || !isMasked(filter, known.values.elements()->data<float>()));
}

Winograd::Winograd(const PlaneConvolution& conv, const MatrixStack& filter,
                   const KnownWeights& known)
    : filter_(filter),
      taps_(filter, tileTable().panelWidth),
      planes_({kPlanes, conv.channels, filter.columns}, taps_.width) {
  const PanelForm form = conv.flipsFilter ? PanelForm::flippedWinograd : PanelForm::winograd;
  kept_ = keptPanels(known, filter, planes_, form, [&](void* planes) {
    spread(conv, known.values.elements()->data<float>(), ThreadScratch(taps_.bytes).as<float>(),
           static_cast<float*>(planes));
  });
}

void Winograd::spread(const PlaneConvolution& conv, const float* filter, float* taps,
                      float* planes) const {
  pack(filter_, filter, taps_, taps);
  const int64_t pitch = conv.channels * taps_.width;
  parallelFor(
      ceilDiv(filter_.columns, taps_.width), kPlanes * pitch, [&](int64_t begin, int64_t end) {
        for (int64_t panel = begin; panel < end; ++panel) {
          HWY_DYNAMIC_DISPATCH(spreadPanel)
          (taps + panel * taps_.step, pitch, conv.flipsFilter, planes + panel * planes_.step);
        }
      });
}

bool Winograd::run(const PlaneConvolution& conv, const float* x, const float* filter, float* y,
                   void* scratch) const {
  if (isMasked(filter_, filter)) return false;
  float* const planes = kept_ ? kept_->as<float>() : static_cast<float*>(scratch);
  if (!kept_) spread(conv, filter, planes + paddedBytes(planes_.bytes) / sizeof(float), planes);
  // A program runs on one pixel at a time, which needs a whole strip of channels to be quick.
  PlaneConvolution own = conv;
  if (filter_.columns < kStripVectors * taps_.width / 2) own.epilogue.program = nullptr;
  if (!HWY_DYNAMIC_DISPATCH(winograd)(own, x, planes, planes_.step, filter_.columns, y))
    return false;
  if (own.epilogue.program == nullptr) {
    runProgramOnAll(conv.epilogue, y,
                    conv.batch * conv.down.output * conv.across.output * filter_.columns);
  }
  return true;
}

}  // namespace weft::cpu
#endif
