// A convolution and both its gradients are contractions. Each spatial axis is cut into segments
// whose windows overlap the input alike, and a piece is one segment of each axis. So the padding is
// never stored or multiplied, and neither are the gaps of a strided gradient. A few kinds of window
// have quicker ways, which give the same NaNs and infinities.
#include "ir/nn/conv.h"

#include <cmath>
#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/conv/plane_conv.h"
#include "backends/cpu/conv/reversed_axis.h"
#include "backends/cpu/gemm/contraction.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

using ir::ConvPart;

/// Evenly spaced indices of one spatial axis.
struct IndexSteps {
  int64_t first;
  int64_t step;
};

/// Along one spatial axis, `rows` indices of the result that each sum `terms` products.
struct ConvSegment {
  int64_t rows;
  int64_t terms;
  IndexSteps out;  ///< From row to row.
  IndexSteps b;    ///< From term to term.
  int64_t aFirst;
  int64_t aPerRow;
  int64_t aPerTerm;
};

using ConvSegments = std::vector<ConvSegment>;

ConvSegments segmentsOfOutput(const ir::WindowAxis& axis) {
  ConvSegments segments;
  for (int64_t out = 0; out < axis.output; ++out) {
    const ir::IndexRange taps = axis.tapsInside(out);
    ConvSegment* last = segments.empty() ? nullptr : &segments.back();
    if (last != nullptr && last->b.first == taps.begin && last->terms == taps.size()) {
      ++last->rows;
    } else if (taps.size() == 0) {
      segments.push_back({1, 0, {out, 1}, {taps.begin, 0}, 0, 0, 0});
    } else {
      segments.push_back({1,
                          taps.size(),
                          {out, 1},
                          {taps.begin, 1},
                          axis.source(out, taps.begin),
                          axis.stride,
                          axis.dilation});
    }
  }
  return segments;
}

/// The filter's gradient is a convolution of x in which taps and outputs have changed places.
ConvSegments segmentsOfFilter(ir::WindowAxis axis) {
  std::swap(axis.size, axis.output);
  std::swap(axis.stride, axis.dilation);
  return segmentsOfOutput(axis);
}

ConvSegments segmentsOfInput(const ir::WindowAxis& axis) {
  // Each of the last few taps is the last to read some of the inputs.
  const int64_t lastTaps = std::min(ReversedAxis(axis, 0).tapStep, axis.size);
  ConvSegments segments;
  for (int64_t lastTap = axis.size - lastTaps; lastTap < axis.size; ++lastTap) {
    const auto [reversed, firstInput, tapStep] = ReversedAxis(axis, lastTap);
    for (ConvSegment segment : segmentsOfOutput(reversed)) {
      if (segment.terms == 0) continue;
      segment.out = {firstInput + segment.out.first * axis.stride, axis.stride};
      segment.b = {lastTap - segment.b.first * tapStep, -tapStep};
      segments.push_back(segment);
    }
  }
  return segments;
}

/// How a part of a convolution lies in memory.
struct ConvLayout {
  /// `inner` is what one pixel, or one tap, takes.
  ConvLayout(const ir::Window& window, ConvPart part, int64_t inner) : whole(inner) {
    for (int i = 2; i >= 0; --i) {
      const ir::WindowAxis& axis = window.axes[i];
      pitch[i] = whole;
      whole *= part == ConvPart::x ? axis.input : part == ConvPart::y ? axis.output : axis.size;
    }
  }

  std::array<int64_t, 3> pitch;
  int64_t whole;  ///< One image, or the filter.
};

/// `channels` are those of the first input.
ContractionPieces convolutionPieces(const ir::ConvPlan& conv, int64_t channels) {
  const auto [first, second] = ir::convInputsFor(conv.part);
  const bool givesFilter = conv.part == ConvPart::filter;
  const int64_t rowsPerTap = conv.isDepthwise ? 1 : channels / conv.groups;
  const ConvLayout a(conv.window, first, channels);
  const ConvLayout b(conv.window, second, givesFilter ? 1 : rowsPerTap);
  const ConvLayout out(conv.window, conv.part, givesFilter ? rowsPerTap : 1);

  ContractionPieces pieces(1, {});
  if (givesFilter) {
    pieces[0].terms.addAxis(conv.window.batch, {a.whole, b.whole});
  } else {
    pieces[0].rows.addAxis(conv.window.batch, {a.whole, out.whole});
  }
  for (int i = 3 - conv.window.rank; i < 3; ++i) {
    const ir::WindowAxis& axis = conv.window.axes[i];
    const ConvSegments segments = givesFilter                ? segmentsOfFilter(axis)
                                  : conv.part == ConvPart::x ? segmentsOfInput(axis)
                                                             : segmentsOfOutput(axis);
    ContractionPieces finer;
    for (const ContractionPiece& coarse : pieces) {
      for (const ConvSegment& segment : segments) {
        // A step that is never taken may be large enough to overflow.
        const int64_t rowSteps = segment.rows > 1 ? 1 : 0;
        const int64_t termSteps = segment.terms > 1 ? 1 : 0;
        finer.push_back(coarse);
        ContractionPiece& piece = finer.back();
        piece.rows.addAxis(
            segment.rows,
            {rowSteps * segment.aPerRow * a.pitch[i], rowSteps * segment.out.step * out.pitch[i]},
            {0, segment.out.first * out.pitch[i]});
        piece.terms.addAxis(
            segment.terms,
            {termSteps * segment.aPerTerm * a.pitch[i], termSteps * segment.b.step * b.pitch[i]},
            {segment.aFirst * a.pitch[i], segment.b.first * b.pitch[i]});
      }
    }
    pieces = std::move(finer);
  }
  for (ContractionPiece& piece : pieces) {
    (givesFilter ? piece.rows : piece.terms).addAxis(rowsPerTap, {1, 1});
  }
  return pieces;
}

/// Those of the first input.
int64_t channelsRead(const ir::ConvPlan& conv) {
  return conv.part == ConvPart::x ? conv.outChannels : conv.window.channels;
}

/// The second input, as matrices.
MatrixStack weightsOf(const ir::ConvPlan& conv) {
  const int64_t groups = conv.groups;
  const int64_t columns = conv.isDepthwise ? conv.outChannels : conv.result.shape[-1] / groups;
  if (conv.hasEmptyInput) return {1, 0, columns};
  const int64_t places = ConvLayout(conv.window, ir::convInputsFor(conv.part)[1], 1).whole;
  if (conv.part == ConvPart::filter) return {1, conv.window.batch * places, columns, false, groups};
  if (conv.isDepthwise) return {1, places, columns};
  const int64_t channels = channelsRead(conv) / groups;
  if (conv.part == ConvPart::x) return {places, channels, columns, true, groups};
  return {1, places * channels, columns, false, groups};
}

ContractionLayout contractionOf(const ir::ConvPlan& conv) {
  MatrixStack weights = weightsOf(conv);
  weights.dtype = conv.result.dtype;
  const int64_t rows = conv.result.shape.elements() / weights.allColumns();
  const int64_t channels = channelsRead(conv);
  if (!conv.hasEmptyInput) {
    return {weights, convolutionPieces(conv, channels), rows, conv.isDepthwise,
            channels / conv.groups};
  }
  ContractionPiece nothing;
  nothing.rows.addAxis(rows, {0, 1});
  nothing.terms.addAxis(0, {});
  return {weights, {nothing}, rows, conv.isDepthwise};
}

/// The form that the quicker kinds of code take, if it has one.
std::optional<PlaneConvolution> planeOf(const ir::ConvPlan& conv) {
  const auto& [deep, down, across] = conv.window.axes;
  if (conv.window.rank == 3 || conv.groups > 1 || conv.hasEmptyInput) return std::nullopt;
  if (conv.part != ConvPart::x) return {{conv.window.batch, down, across, channelsRead(conv)}};
  if (down.stride > 1 || across.stride > 1) return std::nullopt;
  return {{conv.window.batch, ReversedAxis(down, down.size - 1).axis,
           ReversedAxis(across, across.size - 1).axis, channelsRead(conv), true}};
}

/// Where padding makes each tap a piece, a filter's gradient with few input channels has too few
/// rows for a tile. Stored padding makes it one piece, and is harmless unless dy isn't finite.
class PaddedFilterGradient {
 public:
  /// The same convolution of an x that has its padding, if that is a gain.
  static std::optional<ir::ConvPlan> planFor(const ir::ConvPlan& conv) {
    if (conv.part != ConvPart::filter || conv.isDepthwise || conv.hasEmptyInput ||
        conv.window.channels >= conv.groups * kTileRowsMultiple) {
      return std::nullopt;
    }
    std::optional<ir::ConvPlan> padded = conv;
    bool isPadded = false;
    for (ir::WindowAxis& axis : padded->window.axes) {
      const int64_t after =
          std::max<int64_t>(axis.source(axis.output - 1, axis.size - 1) + 1 - axis.input, 0);
      if (axis.before + after > axis.input / 2) return std::nullopt;
      isPadded = isPadded || axis.before + after > 0;
      axis.input += std::exchange(axis.before, 0) + after;
    }
    return isPadded ? padded : std::nullopt;
  }

  PaddedFilterGradient(const ir::Window& window, const ir::ConvPlan& padded, const KnownWeights& dy)
      : window_(window),
        layout_(padded.window, ConvPart::x, window.channels),
        xBytes_(paddedBytes(window.batch * layout_.whole * sizeof(float))),
        contraction_(contractionOf(padded), dy) {}

  size_t scratchBytes() const { return xBytes_ + contraction_.scratchBytes(); }

  /// Returns whether all the sums are finite.
  bool run(const float* x, const float* dy, std::span<float> sums, void* scratch) const {
    auto* const padded = static_cast<float*>(scratch);
    const int64_t pitch = layout_.pitch[1];
    parallelFor(window_.batch * layout_.whole / pitch, pitch, [&](int64_t begin, int64_t end) {
      std::fill(padded + begin * pitch, padded + end * pitch, 0.0F);
      for (int64_t row = begin; row < end; ++row) copyRow(x, row, padded + row * pitch);
    });
    contraction_.run(padded, dy, {}, sums.data(), padded + xBytes_ / sizeof(float));
    return std::ranges::all_of(sums, [](float sum) { return std::isfinite(sum); });
  }

 private:
  /// Copies what x has of a row of the padded batch.
  void copyRow(const float* x, int64_t row, float* to) const {
    const auto& [deep, down, across] = window_.axes;
    const int64_t at = row * layout_.pitch[1];
    const int64_t z = at % layout_.whole / layout_.pitch[0] - deep.before;
    const int64_t y = at % layout_.pitch[0] / layout_.pitch[1] - down.before;
    if (z < 0 || z >= deep.input || y < 0 || y >= down.input) return;
    const int64_t length = across.input * window_.channels;
    std::copy_n(x + ((at / layout_.whole * deep.input + z) * down.input + y) * length, length,
                to + across.before * window_.channels);
  }

  const ir::Window& window_;
  ConvLayout layout_;
  size_t xBytes_;
  Contraction contraction_;
};

/// Winograd's method and stored padding may give up on the values that they meet, so the plain
/// contraction stands behind them, and leaves the packing to that rare run.
class ConvolutionKernel {
 public:
  ConvolutionKernel(const ir::ConvPlan& conv, Constants constants) : conv_(conv) {
    if (conv.result.shape.elements() == 0) return;
    KnownWeights known{conv.hasEmptyInput ? nullptr : constants[1], constants.runsOnce};
    if (conv.result.dtype != DType::float32) {
      scratchBytes_ = contraction_.emplace(contractionOf(conv), known).scratchBytes();
      return;
    }
    isDirect_ = isTiny(conv);
    if (isDirect_) return;
    const bool givesFilter = conv.part == ConvPart::filter;
    plane_ = planeOf(conv);
    if (plane_ && conv.isDepthwise && slidesDepthwise(*plane_)) {
      if (givesFilter) scratchBytes_ = depthwiseGradientScratch(*plane_);
      return;
    }
    if (const auto padded = PaddedFilterGradient::planFor(conv)) {
      scratchBytes_ =
          padded_.emplace(conv.window, *padded, std::exchange(known, {})).scratchBytes();
    } else if (plane_ && !conv.isDepthwise && !givesFilter &&
               Winograd::suits(*plane_, weightsOf(conv), known)) {
      scratchBytes_ =
          winograd_.emplace(*plane_, weightsOf(conv), std::exchange(known, {})).scratchBytes();
    }
    scratchBytes_ =
        std::max(scratchBytes_, contraction_.emplace(contractionOf(conv), known).scratchBytes());
  }

  size_t scratchBytes() const { return scratchBytes_; }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    if (outputs[0]->size() == 0) return;
    const void* a = inputs[0].host().bytes();
    const void* b = inputs[1].host().bytes();
    void* out = outputs[0]->bytes();
    const TileEpilogue epilogue(conv_.epilogue, inputs);
    if (!runQuickly(static_cast<const float*>(a), static_cast<const float*>(b), epilogue,
                    static_cast<float*>(out), scratch)) {
      contraction_->run(a, b, epilogue, out, scratch);
    }
  }

 private:
  /// Returns false if it is left to the contraction.
  bool runQuickly(const float* a, const float* b, const TileEpilogue& epilogue, float* out,
                  void* scratch) const {
    if (isDirect_) {
      convolveDirectly(conv_, a, b, epilogue, out);
      return true;
    }
    if (padded_) return padded_->run(a, b, std::span(out, conv_.result.shape.elements()), scratch);
    if (contraction_ && !winograd_) return false;
    PlaneConvolution plane = plane_.value();
    plane.epilogue = epilogue;
    if (winograd_) return winograd_->run(plane, a, b, out, scratch);
    if (conv_.part == ConvPart::filter) {
      depthwiseFilterGradient(plane, a, b, out, scratch);
    } else {
      convolveDepthwise(plane, a, b, out);
    }
    return true;
  }

  const ir::ConvPlan& conv_;
  size_t scratchBytes_ = 0;
  bool isDirect_ = false;
  std::optional<PlaneConvolution> plane_;
  std::optional<Winograd> winograd_;
  std::optional<PaddedFilterGradient> padded_;
  std::optional<Contraction> contraction_;
};

}  // namespace

void registerConvKernels() {
  addKernel<ir::Convolution<ConvPart::y>, ConvolutionKernel>(kName);
  addKernel<ir::Convolution<ConvPart::x>, ConvolutionKernel>(kName);
  addKernel<ir::Convolution<ConvPart::filter>, ConvolutionKernel>(kName);
}

}  // namespace weft::cpu
