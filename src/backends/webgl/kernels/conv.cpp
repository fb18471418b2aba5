// y sums over a window's taps, and so does x's gradient, with the window running backwards. The
// filter's gradient sums over the places of y.
#include "ir/nn/conv.h"

#include <fmt/format.h>
#include <limits>

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/kernels/matmul.h"
#include "backends/webgl/kernels/shared_tiles.h"
#include "base/fail.h"
#include "base/shape.h"

namespace weft::webgl {
namespace {

using ir::ConvPart;
using ir::ConvPlan;
using ir::WindowAxis;

// A depthwise sum shares nothing with those of other channels.
constexpr std::array<SumTile, 3> kDepthwiseTiles{{{1, 1}, {4, 1}, {8, 1}}};
// The places of a filter's line are its input channels, which come four to a texel.
constexpr std::array<SumTile, 3> kFilterTiles{{{4, 1}, {4, 2}, {8, 2}}};
constexpr int64_t kMaxUnrolledTaps = 7;

/// How a result's index on an axis, and a tap, lead to an index in the tensor that is read. It is
/// (index * scale + offset + tap * step) / divisor, if that is whole and inside.
struct ConvSlide {
  int64_t results;
  int64_t sources;
  int64_t size;
  int64_t scale;
  int64_t offset;
  int64_t step;
  int64_t divisor;
  int64_t period;  ///< Between the taps that are visited: those between them can't be whole.

  static ConvSlide of(const WindowAxis& axis, bool isBackward) {
    const auto [input, output, size, stride, dilation, before] = axis;
    if (!isBackward) return {output, input, size, stride, -before, dilation, 1, 1};
    return {input, output, size, 1, before, -dilation, stride, dilation == 1 ? stride : 1};
  }

  int64_t visits() const { return ceilDiv(size, period); }
};

/// The spatial axes, or none if the convolution is a matrix product.
std::span<const WindowAxis> slidingAxes(const ConvPlan& conv) {
  const auto axes = std::span(conv.window.axes).last(conv.window.rank);
  const auto isStill = [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.input == axis.output;
  };
  return !conv.isDepthwise && std::ranges::all_of(axes, isStill) ? axes.first(0) : axes;
}

/// Writes counters `j0`, `j1` and so on, as the digits of `int first`, which is left with the rest.
/// Returns statements that count one up, and carry into `first`.
std::string writeCounters(Shader& shader, const Shape& limits) {
  std::string counting;
  for (int i = limits.rank() - 1; i >= 0; --i) {
    shader.line("int j{} = takeDigit(first, {});", i, shader.divisor(limits[i]));
    counting += fmt::format("if (++j{0} == {1}) {{\nj{0} = 0;\n", i, shader.integer(limits[i]));
  }
  return counting + "++first;\n" + std::string(limits.rank(), '}');
}

/// Each group is a place of its own in the result. This takes `int group` out of `int x`.
void takeGroup(Shader& shader, const ConvPlan& conv) {
  if (conv.groups > 1) shader.line("int group = takeDigit(x, {});", shader.divisor(conv.groups));
}

/// The sums over a window's taps.
class ConvTaps {
 public:
  explicit ConvTaps(const ConvPlan& conv) : conv_(conv) {
    const auto axes = slidingAxes(conv);
    slides_.reserve(axes.size());
    for (const WindowAxis& axis : axes) {
      slides_.push_back(ConvSlide::of(axis, conv.part == ConvPart::x));
    }
  }

  BufferPtr dense(Inputs inputs) const {
    const Factors factors(inputs[0].buffer, inputs[1].buffer, inputs[0].shape[-1] / conv_.groups,
                          channels(), conv_.part == ConvPart::x, conv_.groups);
    const Sums sums = sumsOf(inputs, factors.steps(), kProductTiles);
    // Where a stride runs backwards, neighbouring places take different taps.
    const auto isWhole = [](const ConvSlide& slide) { return slide.divisor == 1; };
    if (conv_.groups == 1 && std::ranges::all_of(slides_, isWhole) &&
        suitsSharedTiles(sums.lines * sums.width, sums.channels, sums.steps)) {
      return denseInSharedTiles(factors, sums, inputs);
    }
    Arrays aligned(inputs.begin(), inputs.end());
    for (size_t i = ir::kBias;
         conv_.groups > 1 && i < std::min<size_t>(aligned.size(), ir::kResidual); ++i) {
      aligned[i].buffer = alignRows(aligned[i].buffer, channels());
    }
    return sumInTiles(sums, conv_.epilogue, aligned, [&](Shader& shader, const SumTile& tile) {
      takeGroup(shader, conv_);
      if (slides_.empty()) {
        shader.line("int row = x, matrix = 0, k = first, stop = end;");
        return factors.writeLoop(shader, tile, 1, false);
      }
      shader.line("int left = end - first;");
      shader.line("int k = takeDigit(first, {});", shader.divisor(factors.steps()));
      const std::string closing = writeTap(shader, tile.width, slides_.back().scale, 0);
      shader.line("int stop = min(k + left, {});\nleft -= stop - k;",
                  shader.integer(factors.steps()));
      factors.writeLoop(shader, tile, slides_.back().scale, true);
      shader.line("k = 0;\n{}", closing);
    });
  }

  BufferPtr depthwise(Inputs inputs) {
    // Where neighbouring windows overlap, a step takes a whole row of taps, and fetches once what
    // they share.
    ConvSlide& last = slides_.back();
    const bool overlaps = std::abs(last.step) == 1 && last.divisor == 1 && last.scale <= 2 &&
                          last.size > last.scale && last.size <= kMaxUnrolledTaps;
    if (overlaps) last.period = last.size;
    const int64_t taps = overlaps ? last.size : 1;
    const int64_t shift = overlaps ? last.scale : 1;
    const int64_t gap = overlaps ? 1 : last.scale;
    const bool isReversed = overlaps && last.step < 0;

    const BufferPtr image = alignRows(inputs[0].buffer, channels());
    const BufferPtr filter = alignRows(inputs[1].buffer, channels());
    const Sums sums = sumsOf(inputs, 1, kDepthwiseTiles);
    return sumInTiles(sums, conv_.epilogue, inputs, [&](Shader& shader, const SumTile& tile) {
      defineReader(shader, "A", *image);
      defineReader(shader, "B", *filter);
      shader.line("int left = end - first, pitch = {};", shader.integer(texelsFor(channels())));
      const int64_t reach = (tile.width - 1) * shift + taps;
      const std::string closing = writeTap(shader, reach, gap, isReversed ? taps - 1 : 0);
      for (int64_t t = 0; t < taps; ++t) {
        shader.line("T b{} = B((matrix + {}) * pitch + column);", t, isReversed ? taps - 1 - t : t);
      }
      for (int64_t n = 0; n < reach; ++n) {
        shader.line("T a{0} = A((row + {0} * gap) * pitch + column);", n);
        for (int64_t t = n % shift; t < taps && t <= n; t += shift) {
          const int64_t r = (n - t) / shift;
          if (r < tile.width) shader.line("s{0}_0 += inside{1} ? a{1} * b{2} : T(0);", r, n, t);
        }
      }
      shader.line("--left;\n{}", closing);
    });
  }

 private:
  int64_t channels() const { return conv_.result.shape[-1] / conv_.groups; }

  /// All places are one line, since they share the filter.
  BufferPtr denseInSharedTiles(const Factors& factors, const Sums& sums, Inputs inputs) const {
    const auto reachesPadding = [](const ConvSlide& slide) {
      const int64_t reach = (slide.size - 1) * slide.step;
      const int64_t last = (slide.results - 1) * slide.scale + slide.offset;
      return slide.offset + std::min<int64_t>(reach, 0) < 0 ||
             last + std::max<int64_t>(reach, 0) >= slide.sources;
    };
    const auto locate = [&](Shader& shader) {
      shader.line("int k = takeDigit(nth, {});", shader.divisor(factors.steps()));
      shader.line("int matrix = nth, row = 0, at;");
      int64_t stride = 1;
      for (size_t i = slides_.size(); i-- > 0; stride *= slides_[i].sources) {
        const ConvSlide& slide = slides_[i];
        shader.line("at = takeDigit(x, {});", shader.divisor(slide.results));
        shader.line("at = at * {} + {};", shader.integer(slide.scale),
                    shader.integer(slide.offset));
        shader.line("at += takeDigit(nth, {}) * {};", shader.divisor(slide.size),
                    shader.integer(slide.step));
        shader.line("inside = inside && uint(at) < uint({});", shader.integer(slide.sources));
        shader.line("row += at * {};", shader.integer(stride));
      }
      shader.line("row += x * {};", shader.integer(stride));
    };
    return factors.multiplyShared(
        sharedSums(DType::float32, 1, sums.lines * sums.width, sums.channels, sums.steps),
        conv_.epilogue, inputs, std::ranges::any_of(slides_, reachesPadding), locate);
  }

  Sums sumsOf(Inputs inputs, int64_t stepsOfTap, std::span<const SumTile> tiles) const {
    const int64_t places = conv_.result.shape.elements() / channels();
    Sums sums{.lines = 1,
              .width = places,
              .channels = channels(),
              .spacing = conv_.groups,
              .tiles = tiles,
              .groups = conv_.groups};
    sums.steps = inputs[0].buffer->size() == 0 ? 0 : stepsOfTap;
    if (slides_.empty()) return sums;
    for (const ConvSlide& slide : slides_) sums.steps *= slide.visits();
    sums.width = slides_.back().results * conv_.groups;
    sums.lines = places / sums.width;
    sums.spacing = std::min(slides_.back().divisor * conv_.groups, sums.width);
    return sums;
  }

  /// Opens a loop over taps, which lasts while `int left` steps remain, and returns statements that
  /// close it. In it `int matrix` is the tap, and `int row` the place that it reads, less
  /// `back`. `bool inside{n}` says, for `count` places from there that are `gap` apart, whether
  /// they are in the tensor and not in its padding.
  std::string writeTap(Shader& shader, int64_t count, int64_t gap, int64_t back) const {
    const int last = static_cast<int>(slides_.size()) - 1;
    Shape visits;
    for (const ConvSlide& slide : slides_) visits.append(slide.visits());
    for (int i = last; i >= 0; --i) {
      const ConvSlide& slide = slides_[i];
      if (i < last) shader.line("x = takeDigit(line, {});", shader.divisor(slide.results));
      shader.line("int origin{} = x * {} + {};", i, shader.integer(slide.scale),
                  shader.integer(slide.offset - (i == last ? back : 0)));
      if (slide.divisor == 1) continue;
      shader.line("x = origin{0};\nint tap{0} = takeDigit(x, {1});", i,
                  shader.divisor(slide.period));
    }
    const std::string counting = writeCounters(shader, visits);
    shader.line("do {{\nint row = line, matrix = 0, tap, at, gap = {};", shader.integer(gap));
    shader.line("bool inside = true;");
    for (int i = 0; i <= last; ++i) {
      const ConvSlide& slide = slides_[i];
      const std::string size = shader.integer(slide.size);
      const std::string sources = shader.integer(slide.sources);
      shader.line("tap = j{};", i);
      if (slide.divisor > 1)
        shader.line("tap = tap{} + tap * {};", i, shader.integer(slide.period));
      shader.line("at = origin{} + tap * {};", i, shader.integer(slide.step));
      if (slide.divisor > 1) {
        shader.line("inside = dividesInto(at, {}) && inside && uint(tap) < uint({});",
                    shader.divisor(slide.divisor), size);
      }
      shader.line("matrix = matrix * {} + tap;\nrow = row * {} + at;", size, sources);
      if (i < last) shader.line("inside = inside && uint(at) < uint({});", sources);
      if (i == last) shader.line("uint bound = inside ? uint({}) : 0u;", sources);
    }
    for (int64_t n = 0; n < count; ++n)
      shader.line("bool inside{0} = uint(at + {0} * gap) < bound;", n);
    return counting + "\n} while (left > 0);";
  }

  const ConvPlan& conv_;
  std::vector<ConvSlide> slides_;
};

BufferPtr filterGradientInTiles(const ConvPlan& conv, Inputs inputs) {
  const auto axes = slidingAxes(conv);
  const int64_t groups = conv.groups;
  const int64_t inChannels = conv.window.channels / groups;
  const int64_t outChannels = conv.outChannels / groups;
  const BufferPtr x = alignRows(inputs[0].buffer, inChannels);
  const BufferPtr dy = alignRows(inputs[1].buffer, outChannels);
  const Sums sums{.lines = conv.result.shape.elements(0, conv.window.rank),
                  .width = conv.isDepthwise ? 1 : conv.window.channels,
                  .channels = outChannels,
                  .steps = x->size() == 0 ? 0 : inputs[1].buffer->size() / conv.outChannels,
                  .spacing = groups,
                  .tiles = conv.isDepthwise ? std::span(kDepthwiseTiles).first(1) : kFilterTiles};
  return sumInTiles(sums, {}, inputs, [&](Shader& shader, const SumTile& tile) {
    defineReader(shader, "A", *x);
    defineReader(shader, "B", *dy);
    takeGroup(shader, conv);
    for (size_t i = axes.size(); i-- > 0;) {
      const std::string size = shader.divisor(axes[i].size);
      shader.line("int origin{} = takeDigit(line, {}) * {} - {};", i, size,
                  shader.integer(axes[i].dilation), shader.integer(axes[i].before));
    }
    shader.line("int k = first;");
    Shape outputs;
    for (const WindowAxis& axis : axes) outputs.append(axis.output);
    const std::string counting = writeCounters(shader, outputs);
    shader.line("do {{\nint row = first, at;\nbool inside = true;");
    for (size_t i = 0; i < axes.size(); ++i) {
      shader.line("at = origin{0} + j{0} * {1};", i, shader.integer(axes[i].stride));
      shader.line("inside = inside && uint(at) < uint({0});\nrow = row * {0} + at;",
                  shader.integer(axes[i].input));
    }
    shader.line("int a = row * {}, b = k * {} + column;",
                shader.integer(groups * texelsFor(inChannels)),
                shader.integer(groups * texelsFor(outChannels)));
    if (groups > 1) {
      shader.line("a += group * {};\nb += group * {};", shader.integer(texelsFor(inChannels)),
                  shader.integer(texelsFor(outChannels)));
    }
    // Where the tap is in the padding, both factors are zero.
    for (int c = 0; c < tile.texels; ++c)
      shader.line("T b{0} = B(b + {0});\nb{0} = inside ? b{0} : T(0);", c);
    for (int n = 0; 4 * n < tile.width; ++n) {
      shader.line("T a{0} = A(a + {1} + {0});\na{0} = inside ? a{0} : T(0);", n,
                  conv.isDepthwise ? "column" : "(x >> 2)");
    }
    for (int i = 0; i < tile.size(); ++i) {
      const int r = i / tile.texels;
      shader.line("s{0}_{1} += a{2}{3} * b{1};", r, i % tile.texels, r / 4,
                  conv.isDepthwise ? "" : fmt::format("[{}]", r % 4));
    }
    shader.line("{}\n}} while (++k < end);", counting);
  });
}

BufferPtr convolveInTiles(const ConvPlan& conv, Inputs inputs) {
  if (conv.result.shape.elements() == 0) return std::make_shared<HostBuffer>(DType::float32, 0);
  for (const WindowAxis& axis : conv.window.axes) {
    const int64_t end = std::max(axis.input, axis.source(axis.output - 1, axis.size - 1));
    if (axis.before + end > kMaxInt32) {
      fail("webgl",
           "a convolution over an axis of {} with its padding is too long for the device, which "
           "takes 2^31 - 1",
           axis.before + end);
    }
  }
  if (conv.part == ConvPart::filter) return filterGradientInTiles(conv, inputs);
  return conv.isDepthwise ? ConvTaps(conv).depthwise(inputs) : ConvTaps(conv).dense(inputs);
}

}  // namespace

void registerConvKernels() {
  addKernel<ir::Convolution<ConvPart::y>, convolveInTiles>(kName);
  addKernel<ir::Convolution<ConvPart::x>, convolveInTiles>(kName);
  addKernel<ir::Convolution<ConvPart::filter>, convolveInTiles>(kName);
}

}  // namespace weft::webgl
