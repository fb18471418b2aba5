// The host places the samples, in double as for the CPU, so that both choose the same pixels.
#include "ir/image/resize.h"

#include <fmt/format.h>
#include <bit>

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/kernels/windows.h"

namespace weft::webgl {
namespace {

using ir::Sampling;

/// Adds a texel for each of `count` samples along an axis of `length` pixels: the low and the high
/// pixel, both counted from `origin`, the weight, and a mask of whether it is inside the image.
void addTaps(std::vector<int32_t>& table, const ir::SampleAxis& ruler, int64_t count,
             int64_t length, Sampling sampling, int64_t origin = 0) {
  for (int64_t i = 0; i < count; ++i) {
    const double position = ruler.at(i);
    const bool isInside = position >= 0 && position <= static_cast<double>(length - 1);
    const ir::Tap tap(isInside ? position : 0, sampling);
    table.insert(table.end(),
                 {static_cast<int32_t>(origin + tap.low), static_cast<int32_t>(origin + tap.high()),
                  std::bit_cast<int32_t>(tap.weight), isInside ? -1 : 0});
  }
}

/// The taps of each grid's rows, which count from the first image's, and then of its columns.
BufferPtr tapsOf(std::span<const ir::Grid> grids, const Shape& source, const Shape& target,
                 Sampling sampling) {
  std::vector<int32_t> table;
  for (const auto& [image, rows, columns] : grids) {
    addTaps(table, rows, target[1], source[1], sampling, image * source[1]);
    addTaps(table, columns, target[2], source[2], sampling);
  }
  return uploadTable(table);
}

/// There is a grid for each image of the result, or one that serves them all.
BufferPtr sampleImages(const Array& images, std::span<const ir::Grid> grids, const Shape& target,
                       Sampling sampling, DType dtype, double fill = 0) {
  constexpr std::string_view kBlended =
      "vec4 blended(vec4 a, vec4 b, int weight) {\n"
      "return choose(ivec4(weight == 0 ? -1 : 0), a, a + keep(b - a) * intBitsToFloat(weight));\n}";
  const Shape& source = images.shape;
  const BufferPtr taps = tapsOf(grids, source, target, sampling);
  const bool isShared = std::ssize(grids) < target[0];
  const auto write = [&](Shader& shader) {
    takeAxis(shader, "channel", target[3]);
    takeAxis(shader, "x", target[2]);
    takeAxis(shader, "y", target[1]);
    const std::string table = shader.sampler(*taps);
    shader.line("int grid = index * {};", shader.integer(isShared ? 0 : target[1] + target[2]));
    shader.line("ivec4 row = fetch({0}, grid + y), column = fetch({0}, grid + {1} + x);", table,
                shader.integer(target[1]));
    shader.line("row.xy += index * {};", shader.integer(isShared ? source[1] : 0));
    const std::string width = shader.integer(source[2]);
    shader.line("ivec4 corners = (row.xxyy * {} + column.xyxy) * {} + channel;", width,
                shader.integer(source[3]));

    const std::string sampler = shader.sampler(*images.buffer);
    const auto corner = [&](char name) {
      const char* type = dtype != DType::float32            ? "ivec4"
                         : images.dtype() == DType::float32 ? "floats"
                                                            : "vec4";
      return fmt::format("{}(readAt({}, corners.{}))", type, sampler, name);
    };
    std::string value = corner('x');
    if (sampling == Sampling::bilinear) {
      value = fmt::format("blended(blended({}, {}, column.z), blended({}, {}, column.z), row.z)",
                          value, corner('y'), corner('z'), corner('w'));
    }
    shader.line("return choose(ivec4(row.w & column.w), {}({}), ivec4({}));",
                dtype == DType::float32 ? "bits" : "", value,
                shader.integer(std::bit_cast<int32_t>(static_cast<float>(fill))));
  };
  return computeElements(dtype, target.elements(), target[3] % 4 == 0, write, kBlended);
}

BufferPtr scaleImages(const ir::ScalingPlan& scaling, Inputs inputs) {
  const DType dtype = scaling.result.dtype;
  if (isEmptyResult(scaling.target.elements())) return zeroBuffer(dtype, 0);
  const ir::Grid grid{0, scaling.rows, scaling.columns};
  return sampleImages(inputs[0], {&grid, 1}, scaling.target, scaling.sampling, dtype);
}

BufferPtr cropBoxes(const ir::CropPlan& crop, Inputs inputs) {
  const auto indices = valuesOf(inputs[2]);
  crop.checkIndices(*indices);
  const Shape& shape = crop.result.shape;
  if (isEmptyResult(shape.elements())) return zeroBuffer(DType::float32, 0);
  const auto boxes = valuesOf(inputs[1]);
  std::vector<ir::Grid> grids;
  grids.reserve(shape[0]);
  for (int64_t i = 0; i < shape[0]; ++i) grids.push_back(crop.gridOf(*boxes, *indices, i));
  return sampleImages(inputs[0], grids, shape, crop.sampling, DType::float32, crop.fill);
}

/// For each pixel along an axis, the samples that took from it. Positions only rise, so they are
/// one run.
Windows::Axis samplesOfPixels(const ir::SampleAxis& ruler, int64_t samples, int64_t pixels,
                              Sampling sampling) {
  std::vector<WindowSide> sides(pixels, {0, 0});
  for (int64_t i = samples; i-- > 0;) {
    const ir::Tap tap(ruler.at(i), sampling);
    for (int64_t at = tap.low; at <= tap.high(); ++at) sides[at] = {i, sides[at].count + 1};
  }
  return {samples, pixels, 1, [sides = std::move(sides)](int64_t pixel) { return sides[pixel]; }};
}

BufferPtr spreadSamples(const ir::ScalingPlan& scaling, Inputs inputs) {
  const Shape& source = scaling.source;
  const Shape& target = scaling.target;
  if (target.elements() == 0) return zeroBuffer(DType::float32, source.elements());
  const ir::Grid grid{0, scaling.rows, scaling.columns};
  const BufferPtr taps = tapsOf({&grid, 1}, source, target, scaling.sampling);
  const Windows windows(source[0],
                        {samplesOfPixels(scaling.rows, target[1], source[1], scaling.sampling),
                         samplesOfPixels(scaling.columns, target[2], source[2], scaling.sampling)},
                        source[3]);
  const auto term = [&](Shader& shader) {
    const std::string table = shader.sampler(*taps);
    const std::string columns = shader.integer(target[1]);
    return fmt::format(
        "bits(floats(readAt({0}, from)) * (shareOf(fetch({1}, s0), p0) * "
        "shareOf(fetch({1}, {2} + s1), p1)))",
        shader.sampler(*inputs[1].buffer), table, columns);
  };
  return windows.sum(
      term,
      "float shareOf(ivec4 tap, int pixel) {\n"
      "return tap.x == pixel ? 1.0 - intBitsToFloat(tap.z) : intBitsToFloat(tap.z);\n}");
}

}  // namespace

void registerResizeKernels() {
  addKernel<ir::Resize<true>, scaleImages>(kName);
  addKernel<ir::Resize<false>, scaleImages>(kName);
  addKernel<ir::ResizeGrad<true>, spreadSamples>(kName);
  addKernel<ir::ResizeGrad<false>, spreadSamples>(kName);
  addKernel<ir::CropAndResize, cropBoxes>(kName);
}

}  // namespace weft::webgl
