// Kernels of a sliding window: pooling, dilation, and the sums of local response normalization.
#include "ir/nn/pool.h"

#include <fmt/format.h>
#include <limits>

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/kernels/windows.h"
#include "ir/nn/dilation.h"
#include "ir/nn/normalize.h"

namespace weft::webgl {
namespace {

using ir::Numbering;
using ir::WindowAxis;

/// Boxes along each of a window's spatial axes.
template <class AxisOf>
Windows windowsOf(const ir::Window& window, const AxisOf& axisOf) {
  std::vector<Windows::Axis> axes;
  axes.reserve(window.rank);
  for (const WindowAxis& axis : std::span(window.axes).last(window.rank)) {
    axes.push_back(axisOf(axis));
  }
  return {window.batch, std::move(axes), window.channels};
}

/// The inputs under the window of an output.
WindowSide sideUnder(const WindowAxis& axis, int64_t out) {
  const ir::IndexRange taps = axis.tapsInside(out);
  return {axis.source(out, taps.begin), taps.size(), taps.begin, taps.size()};
}

Windows inputsUnder(const ir::Window& window) {
  return windowsOf(window, [&](const WindowAxis& axis) -> Windows::Axis {
    return {axis.input, axis.output, axis.dilation,
            [=](int64_t out) { return sideUnder(axis, out); }};
  });
}

/// For each input of a pooling, the outputs whose windows are over it. An axis has a stride or a
/// dilation, but not both.
Windows outputsOver(const ir::Window& window) {
  return windowsOf(window, [](const WindowAxis& axis) -> Windows::Axis {
    const auto sideAt = [=](int64_t in) -> WindowSide {
      const int64_t last = in + axis.before;
      const int64_t lowest = last - (axis.size - 1) * axis.dilation;
      const int64_t first = lowest > 0 ? ceilDiv(lowest, axis.stride) : last % axis.dilation;
      const int64_t end = std::min(last / axis.stride + 1, axis.output);
      return {first, ceilDiv(std::max<int64_t>(end - first, 0), axis.dilation)};
    };
    return {axis.output, axis.input, axis.dilation, sideAt};
  });
}

BufferPtr averageWindows(const ir::PoolingPlan& pooling, Inputs inputs) {
  if (isEmptyResult(pooling.results[0].shape.elements())) return zeroBuffer(DType::float32, 0);
  return inputsUnder(pooling.window).sum(*textureOf(inputs[0]));
}

BufferPtr spreadAverages(const ir::PoolingPlan& pooling, Inputs inputs) {
  if (isEmptyResult(pooling.results[0].shape.elements())) return zeroBuffer(DType::float32, 0);
  BufferPtr shares = textureOf(inputs[0]);
  if (inputs[0].buffer->size() > 0) {
    // A window of one element just divides it.
    const auto alone = [&](const WindowAxis& axis) -> Windows::Axis {
      const auto sideAt = [&](int64_t out) -> WindowSide {
        return {out, 1, 0, sideUnder(axis, out).divisor};
      };
      return {axis.output, axis.output, 1, sideAt};
    };
    shares = windowsOf(pooling.window, alone).sum(*shares);
  }
  return outputsOver(pooling.window).sum(*shares);
}

/// The largest of x, or of x + filter, in each window. It compares keys, which are integers in the
/// order of the values. NaN has the highest if there is a filter, and otherwise one below all.
class WindowSearch {
 public:
  /// The index for a window that has nothing to choose from.
  static constexpr int32_t kNowhere = std::numeric_limits<int32_t>::max();

  WindowSearch(const ir::Window& window, const Array& x, const Array* filter)
      : window_(window),
        windows_(inputsUnder(window)),
        dtype_(x.dtype()),
        x_(textureOf(x)),
        filter_(filter != nullptr ? filter->buffer : nullptr) {}

  BufferPtr maxima() const {
    const auto write = [&](Shader& shader) -> Windows::Fold {
      const std::string lowest = shader.integer(lowestKey());
      return {fmt::format("ivec4 total = ivec4({});", lowest),
              fmt::format("{}total = max(total, key);", writeKey(shader)), "valueOfKey(total)"};
    };
    return windows_.fold(Reduction::Kind::max, dtype_, write, functions());
  }

  /// The first place in each window that has its maximum.
  BufferPtr indexes(const Buffer& maxima, Numbering numbering) const {
    const auto write = [&](Shader& shader) -> Windows::Fold {
      const int64_t image = numbering == Numbering::inImage ? x_->size() / window_.batch : 0;
      const std::string place = numbering == Numbering::inFilter
                                    ? "inFilter"
                                    : fmt::format("from - index * {}", shader.integer(image));
      const std::string start =
          fmt::format("ivec4 total = ivec4({}), best = keyOf(readAt({}, self));", kNowhere,
                      shader.sampler(maxima));
      return {start, fmt::format(
                         "{}total = choose(matches(key, best), min(total, {} + ivec4(0, 1, 2, 3)), "
                         "total);",
                         writeKey(shader), place)};
    };
    return windows_.fold(Reduction::Kind::min, DType::int32, write, functions());
  }

 private:
  int32_t lowestKey() const {
    if (dtype_ == DType::float32) return -0x7f800000;
    return dtype_ == DType::int32 ? std::numeric_limits<int32_t>::min() : 0;
  }

  std::string functions() const {
    if (dtype_ != DType::float32) {
      return "ivec4 keyOf(ivec4 x) { return x; }\nivec4 valueOfKey(ivec4 key) { return key; }";
    }
    return fmt::format(
        "ivec4 keyOf(ivec4 x) {{ return choose(isNan(floats(x)), ivec4({}), ordered(floats(x))); "
        "}}\nivec4 valueOfKey(ivec4 key) {{ return abs(key) | (key >> 31 << 31); }}",
        filter_ ? 0x7fc00000 : -0x7fc00000);
  }

  /// Statements that set `ivec4 key` for the source at `from`.
  std::string writeKey(Shader& shader) const {
    const std::string x = fmt::format("readAt({}, from)", shader.sampler(*x_));
    if (!filter_) return fmt::format("ivec4 key = keyOf({});\n", x);
    const std::string width = shader.integer(window_.axes[2].size);
    const std::string channels = shader.integer(window_.channels);
    return fmt::format(
        "int inFilter = ((side0.z + i0) * {} + side1.z + i1) * {} + channel;\n"
        "ivec4 x = {}, lift = readAt({}, inFilter), key = keyOf({});\n",
        width, channels, x, shader.sampler(*filter_),
        dtype_ == DType::float32 ? "bits(floats(x) + floats(lift))" : "add_i(x, lift)");
  }

  const ir::Window& window_;
  Windows windows_;
  DType dtype_;
  BufferPtr x_;
  BufferPtr filter_;
};

/// Inputs: x, and for a dilation the filter.
Arrays searchWindows(const ir::PoolingPlan& search, Inputs inputs) {
  const int64_t size = search.results[0].shape.elements();
  Arrays outputs;
  for (const auto& [dtype, shape] : search.results)
    outputs.emplace_back(shape, zeroBuffer(dtype, 0));
  if (isEmptyResult(size)) return outputs;

  const WindowSearch windows(search.window, inputs[0], inputs.size() > 1 ? &inputs[1] : nullptr);
  outputs[0].buffer = windows.maxima();
  if (search.numbering == Numbering::none) return outputs;
  const BufferPtr found = windows.indexes(*outputs[0].buffer, search.numbering);
  outputs[1].buffer = computeElements(DType::int32, size, size % 4 == 0, [&](Shader& shader) {
    shader.line("ivec4 found = readAt({}, index);\nreturn found | matches(found, ivec4({}));",
                shader.sampler(*found), WindowSearch::kNowhere);
  });
  return outputs;
}

/// Each input collects dy from those windows over it whose maximum it is.
BufferPtr spreadMaxima(const ir::PoolingPlan& spread, Inputs inputs) {
  const Buffer& dy = *inputs[0].buffer;
  const int64_t size = inputs[1].shape.elements();
  if (dy.size() == 0 || size == 0) return zeroBuffer(DType::float32, size);
  const WindowSearch windows(spread.window, inputs[1], nullptr);
  const BufferPtr found = windows.indexes(*windows.maxima(), Numbering::inBatch);
  return outputsOver(spread.window).sum([&](Shader& shader) {
    const std::string terms = shader.sampler(dy);
    return fmt::format("readAt({}, from) & matches(readAt({}, from), self + ivec4(0, 1, 2, 3))",
                       terms, shader.sampler(*found));
  });
}

BufferPtr sumNeighbours(const ir::NeighbourPlan& sum, Inputs inputs) {
  const int64_t size = sum.result.shape.elements();
  if (size == 0) return inputs[0].buffer;
  const auto sideAt = [&](int64_t channel) -> WindowSide {
    const int64_t first = std::max<int64_t>(channel - sum.radius, 0);
    return {first, std::min(channel + sum.radius + 1, sum.channels) - first};
  };
  return Windows(size / sum.channels, {{sum.channels, sum.channels, 1, sideAt}}, 1)
      .sum(*inputs[0].buffer);
}

template <int Rank>
void addPoolKernels() {
  addKernel<ir::AvgPool<Rank>, averageWindows>(kName);
  addKernel<ir::AvgPoolGrad<Rank>, spreadAverages>(kName);
  addKernel<ir::MaxPool<Rank>, searchWindows>(kName);
  addKernel<ir::MaxPoolWithArgmax<Rank>, searchWindows>(kName);
}

}  // namespace

void registerPoolKernels() {
  addPoolKernels<2>();
  addPoolKernels<3>();
  addKernel<ir::MaxPoolScatter, spreadMaxima>(kName);
  addKernel<ir::GrayscaleDilation, searchWindows>(kName);
  addKernel<ir::NeighbourSum, sumNeighbours>(kName);
}

}  // namespace weft::webgl
