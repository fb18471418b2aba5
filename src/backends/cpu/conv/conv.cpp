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
#include "backends/cpu/kernels/copy.h"
#include "backends/kernel_registry.h"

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
std::vector<ContractionPiece> convolutionPieces(const ir::Convolution& conv, int64_t channels) {
  const auto [first, second] = ir::convInputsFor(conv.result);
  const bool givesFilter = conv.result == ConvPart::filter;
  const int64_t rowsPerTap = conv.isDepthwise ? 1 : channels;
  const ConvLayout a(conv.window, first, channels);
  const ConvLayout b(conv.window, second, givesFilter ? 1 : rowsPerTap);
  const ConvLayout out(conv.window, conv.result, givesFilter ? rowsPerTap : 1);

  std::vector<ContractionPiece> pieces(1);
  if (givesFilter) {
    pieces[0].terms.addAxis(conv.window.batch, {a.whole, b.whole});
  } else {
    pieces[0].rows.addAxis(conv.window.batch, {a.whole, out.whole});
  }
  for (int i = 3 - conv.window.rank; i < 3; ++i) {
    const ir::WindowAxis& axis = conv.window.axes[i];
    const ConvSegments segments = givesFilter                  ? segmentsOfFilter(axis)
                                  : conv.result == ConvPart::x ? segmentsOfInput(axis)
                                                               : segmentsOfOutput(axis);
    std::vector<ContractionPiece> finer;
    finer.reserve(pieces.size() * segments.size());
    for (const ContractionPiece& coarse : pieces) {
      for (const ConvSegment& segment : segments) {
        // A step that is never taken may be large enough to overflow.
        const int64_t rowSteps = segment.rows > 1 ? 1 : 0;
        const int64_t termSteps = segment.terms > 1 ? 1 : 0;
        ContractionPiece& piece = finer.emplace_back(coarse);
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

/// Returns false if neither of the quicker kinds of code could do it.
bool convolvePlanes(const ir::Convolution& conv, const Arrays& inputs, const MatrixStack& weights,
                    float* out) {
  const auto& [deep, down, across] = conv.window.axes;
  if (conv.window.rank == 3) return false;
  PlaneConvolution plane{
      conv.window.batch,      down, across, inputs[0].shape[conv.window.rank + 1], false,
      {conv.epilogue, inputs}};
  if (conv.result == ConvPart::x) {
    if (down.stride > 1 || across.stride > 1) return false;
    plane.down = ReversedAxis(down, down.size - 1).axis;
    plane.across = ReversedAxis(across, across.size - 1).axis;
    plane.flipsFilter = true;
  }
  const float* a = inputs[0].host().data<float>();
  const bool givesFilter = conv.result == ConvPart::filter;
  if (!conv.isDepthwise) return !givesFilter && convolveByWinograd(plane, a, weights, out);
  if (!slidesDepthwise(plane)) return false;
  (givesFilter ? depthwiseFilterGradient : convolveDepthwise)(plane, a, weights.data, out);
  return true;
}

HostBuffer convolution(const ir::Convolution& conv, const Arrays& inputs) {
  HostBuffer result(DType::float32, conv.shape.elements());
  if (result.size() == 0) return result;
  const HostBuffer& a = inputs[0].host();
  const HostBuffer& b = inputs[1].host();
  const int last = conv.window.rank + 1;
  const int64_t channels = inputs[0].shape[last];
  const int64_t columns = conv.isDepthwise ? channels : conv.shape[last];
  const int64_t rows = result.size() / columns;

  MatrixStack weights{b.data<float>(), 1, b.size() / columns, columns, false, &b};
  std::vector<ContractionPiece> pieces;
  if (a.size() == 0 || b.size() == 0) {
    pieces.emplace_back().rows.addAxis(rows, {0, 1});
    pieces[0].terms.addAxis(0, {});
  } else {
    if (conv.result == ConvPart::x && !conv.isDepthwise) {
      weights = {weights.data, weights.rows / channels, channels, columns, true, &b};
    }
    if (convolvePlanes(conv, inputs, weights, result.data<float>())) return result;
    pieces = convolutionPieces(conv, channels);
  }
  contract({a.data<float>(), weights, pieces, rows, conv.isDepthwise, {conv.epilogue, inputs}},
           result.data<float>());
  return result;
}

/// Where padding makes each tap a piece, a filter's gradient with few input channels has too few
/// rows for a tile. Stored padding makes it one piece, and is harmless unless dy isn't finite.
HostBuffer filterGradient(const ir::Convolution& conv, const Arrays& inputs) {
  if (conv.isDepthwise || conv.window.channels >= kTileRowsMultiple ||
      inputs[1].host().size() == 0) {
    return convolution(conv, inputs);
  }
  ir::Convolution unpadded = conv;
  Padding::Pairs margins(inputs[0].shape.size());
  bool isPadded = false;
  for (int i = 1; i <= conv.window.rank; ++i) {
    ir::WindowAxis& axis = unpadded.window.axes[2 - conv.window.rank + i];
    const int64_t after =
        std::max<int64_t>(axis.source(axis.output - 1, axis.size - 1) + 1 - axis.input, 0);
    if (axis.before + after > axis.input / 2) return convolution(conv, inputs);
    margins[i] = {axis.before, after};
    isPadded = isPadded || axis.before + after > 0;
    axis.input += std::exchange(axis.before, 0) + after;
  }
  if (isPadded) {
    const ir::PadPlan pad = ir::Pad{ir::flatMargins(margins)}.infer(
        std::array{ir::TensorType{inputs[0].dtype(), inputs[0].shape}});
    HostBuffer padded(pad.result.dtype, pad.result.shape.elements());
    copyPadded(pad, inputs, padded);
    HostBuffer result = convolution(unpadded, {{pad.result.shape, std::move(padded)}, inputs[1]});
    const std::span sums(result.data<float>(), result.size());
    if (std::ranges::all_of(sums, [](float sum) { return std::isfinite(sum); })) return result;
  }
  return convolution(conv, inputs);
}

}  // namespace

void registerConvKernels() {
  addKernel<ir::ConvolutionFor<ConvPart::y>>(kName, convolution);
  addKernel<ir::ConvolutionFor<ConvPart::x>>(kName, convolution);
  addKernel<ir::ConvolutionFor<ConvPart::filter>>(kName, filterGradient);
}

}  // namespace weft::cpu
