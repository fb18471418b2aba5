#include "backends/cpu/conv/pieces.h"

#include "backends/cpu/conv/reversed_axis.h"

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

}  // namespace

int64_t channelsRead(const ir::ConvPlan& conv) {
  return conv.part == ConvPart::x ? conv.outChannels : conv.window.channels;
}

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

}  // namespace weft::cpu
