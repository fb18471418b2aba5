// Ops that read an image between its pixels, at places that are computed.
#include "formats/onnx/nn/window.h"
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

/// One of the pixels along an axis that go into each sample.
struct SampleTap {
  Tensor index;  ///< As a float. Outside the image, the pixel counts as zero.
  Tensor weight;
};
using SampleTaps = std::vector<SampleTap>;

SampleTaps linearTaps(const Tensor& place) {
  const Tensor low = floor(place);
  return {{low, 1 - (place - low)}, {low + 1, place - low}};
}

SampleTaps cubicTaps(const Tensor& place) {
  constexpr double kA = -0.75;
  const auto near = [](const Tensor& d) { return ((kA + 2) * d - (kA + 3)) * d * d + 1; };
  const auto far = [](const Tensor& d) { return kA * (((d - 5) * d + 8) * d - 4); };
  const Tensor low = floor(place);
  const Tensor t = place - low;
  return {{low - 1, far(1 + t)}, {low, near(t)}, {low + 1, near(1 - t)}, {low + 2, far(2 - t)}};
}

/// Calls `use` with the weighted pixels of each combination of taps, one for each spatial axis.
/// `pixels` is [rows, channels], and `first` counts the images before each sample's.
void forEachCorner(const Tensor& pixels, std::span<const int64_t> lengths,
                   std::span<const SampleTaps> taps, const Tensor& first, const Tensor& isInImage,
                   const Tensor& share, const std::function<void(const Tensor&)>& use) {
  if (taps.empty()) {
    const Tensor values = gather(pixels, first) * expandDims(share, -1);
    return use(where(expandDims(isInImage, -1), values, 0));
  }
  for (const auto& [index, weight] : taps[0]) {
    const Tensor isInside = index >= 0 && index <= lengths[0] - 1;
    const Tensor place = cast(where(isInside, index, 0), DType::int64);
    forEachCorner(pixels, lengths.subspan(1), taps.subspan(1), first * lengths[0] + place,
                  isInImage && isInside, share * weight, use);
  }
}

/// Samples [..., channels] of x [images, channels, ...], from the images that `which` numbers.
Tensor sampled(const Tensor& x, const Tensor& which, const std::vector<SampleTaps>& taps,
               Tensor (*combine)(const Tensor&, const Tensor&) = add) {
  const Tensor pixels = channelsLast(x);
  const Tensor rows = reshape(pixels, {pixels.shape().elements(0, x.rank() - 1), x.shape()[1]});
  Tensor total;
  forEachCorner(rows, spatialLengthsOf(x, 2), taps, which, true, 1,
                [&](const Tensor& term) { total = total.defined() ? combine(total, term) : term; });
  return total;
}

Tensor reflected(const Tensor& place, double low, double high) {
  if (high <= low) return zerosLike(place);
  return high - abs((place - low) % (2 * (high - low)) - (high - low));
}

Run gridSample(OpNode& node) {
  enum Mode : uint8_t { linear, nearest, cubic };
  enum Outside : uint8_t { zero, border, reflection };
  const int mode = node.opset < 20 ? node.choice("mode", {"bilinear", "nearest", "bicubic"})
                                   : node.choice("mode", {"linear", "nearest", "cubic"});
  return keepingDType(
      [mode, alignsCorners = node.flag("align_corners"),
       outside = node.choice("padding_mode", {"zeros", "border", "reflection"})](Tensors& in) {
        const Tensor& x = in[0];
        const Tensor& grid = in[1];
        const int rank = x.rank() - 2;
        if (rank < 1 || rank > 3 || grid.rank() != x.rank() || grid.shape()[-1] != rank ||
            grid.shape()[0] != x.shape()[0]) {
          fail("grid", "its shape {} doesn't fit {}, which must have 1 to 3 spatial axes",
               grid.shape(), x.shape());
        }
        std::vector<SampleTaps> taps;
        for (int axis = 0; axis < rank; ++axis) {
          const auto last = static_cast<double>(x.shape()[axis + 2] - 1);
          const auto broughtInside = [&](const Tensor& place) {
            if (outside == zero) return place;
            const double margin = alignsCorners ? 0 : 0.5;
            return clipByValue(outside == border ? place : reflected(place, -margin, last + margin),
                               0, std::max(last, 0.0));
          };
          const Tensor share = grid[{ellipsis, rank - 1 - axis}] + 1;
          const Tensor place = alignsCorners ? share / 2 * last : (share * (last + 1) - 1) / 2;
          taps.push_back(mode == cubic    ? cubicTaps(place)
                         : mode == linear ? linearTaps(broughtInside(place))
                                          : SampleTaps{{round(broughtInside(place)), 1}});
          for (SampleTap& tap : taps.back()) {
            if (mode == cubic) tap.index = broughtInside(tap.index);
          }
        }
        return channelsFirst(sampled(x, alongAxis(iota(x.shape()[0]), 0, rank + 1), taps));
      });
}

Run affineGrid(OpNode& node) {
  return keepingDType([alignsCorners = node.flag("align_corners")](Tensors& in) {
    const Shape size = shapeIn("size", in[1]);
    const int rank = size.rank() - 2;
    if (rank != 2 && rank != 3) fail("size", "it must have 4 or 5 numbers, but is {}", size);
    expectShapeOf("theta", in[0], {size[0], rank, rank + 1});
    const Shape image(std::span(size.begin() + 2, size.end()));
    const DType dtype = widened(in[0].dtype());
    Tensors coordinates;
    for (int axis = rank; axis-- > 0;) {
      const double edge = alignsCorners ? 1 : 1 - 1 / static_cast<double>(image[axis]);
      coordinates.push_back(
          broadcastTo(alongAxis(linspace(-edge, edge, image[axis], dtype), axis, rank), image));
    }
    coordinates.push_back(ones(image, dtype));
    const Tensor points = reshape(stack(coordinates, -1), {image.elements(), rank + 1});
    Shape shape{size[0]};
    for (const int64_t length : image) shape.append(length);
    shape.append(rank);
    return reshape(matMul(points, in[0], false, true), shape);
  });
}

struct RoiAlign {
  /// The samples along one axis of regions that all have `count` of them in each bin.
  static SampleTaps tapsOf(const Tensor& start, const Tensor& size, int64_t bins, int64_t count,
                           int64_t length, const Shape& shape) {
    const Tensor steps = (range(0, bins * count) + 0.5) / (bins * count);
    const Tensor place = reshape(expandDims(start, 1) + expandDims(size, 1) * steps, shape);
    SampleTaps taps = linearTaps(clipByValue(place, 0, std::max<int64_t>(length - 1, 0)));
    for (SampleTap& tap : taps) tap.index = where(place < -1 || place > length, -1, tap.index);
    return taps;
  }

  Tensor pooled(const Tensor& x, const Tensor& corners, const Tensor& sizes, const Tensor& which,
                std::array<int64_t, 2> counts) const {
    const int64_t regions = which.size();
    const std::vector<SampleTaps> taps{
        tapsOf(corners[{ellipsis, 1}], sizes[{ellipsis, 1}], height, counts[0], x.shape()[2],
               {regions, height, counts[0], 1, 1}),
        tapsOf(corners[{ellipsis, 0}], sizes[{ellipsis, 0}], width, counts[1], x.shape()[3],
               {regions, 1, 1, width, counts[1]})};
    const Tensor samples = sampled(x, alongAxis(which, 0, 5), taps, takesMaximum ? maximum : add);
    return channelsFirst(takesMaximum ? max(samples, {2, 4}) : mean(samples, {2, 4}));
  }

  Tensor operator()(Tensors& in) const {
    const Tensor& x = in[0];
    expectRankOf("X", x, 4);
    expectShapeOf("rois", in[1], {in[2].size(), 4});
    const Tensor which = gather(iota(x.shape()[0]), in[2].flatten());
    const Tensors ends = split(in[1] * scale - (isHalfPixel ? 0.5 : 0), 2, 1);
    const Tensor sizes = isHalfPixel ? ends[1] - ends[0] : maximum(ends[1] - ends[0], 1);
    if (ratio > 0) return pooled(x, ends[0], sizes, which, {ratio, ratio});

    // Each region has as many samples as pixels. Those with equal counts are done together.
    const Tensor bins = tensor(std::vector{width, height}, DType::float32);
    const Ints counts = clipByValue(ceil(sizes / bins), 0, kMaxInt32).toVector<int64_t>();
    std::map<std::array<int64_t, 2>, Ints> groups;
    for (int64_t i = 0; i < which.size(); ++i)
      groups[{counts[2 * i + 1], counts[2 * i]}].push_back(i);
    Tensor y = zeros({which.size(), x.shape()[1], height, width}, widened(x.dtype()));
    for (const auto& [count, members] : groups) {
      if (count[0] == 0 || count[1] == 0) continue;
      const Tensor rows = int64Vector(members);
      y = tensorScatterUpdate(
          y, expandDims(rows, 1),
          pooled(x, gather(ends[0], rows), gather(sizes, rows), gather(which, rows), count));
    }
    return y;
  }

  bool takesMaximum;
  bool isHalfPixel;
  int64_t height;
  int64_t width;
  int64_t ratio;
  double scale;
};

Run roiAlign(OpNode& node) {
  const bool isHalfPixel =
      node.opset >= 16 &&
      node.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
  return keepingDType(RoiAlign{node.choice("mode", {"avg", "max"}) == 1, isHalfPixel,
                               node.count("output_height", 1, 1), node.count("output_width", 1, 1),
                               node.count("sampling_ratio", 0, 0), node.real("spatial_scale", 1)});
}

Run deformConv(OpNode& node) {
  return keepingDType([given = SlidingWindow(node), groups = node.count("group", 1, 1),
                       offsetGroups = node.count("offset_group", 1, 1)](Tensors& in) {
    const Tensor& x = in[0];
    const Tensor& filter = in[1];
    expectRankOf("X", x, 4);
    expectRankOf("W", filter, 4);
    expectRankOf("offset", in[2], 4);
    SlidingWindow window = given.forRank(2, spatialLengthsOf(filter, 2));
    const int64_t batch = x.shape()[0];
    const int64_t images = batch * offsetGroups;
    const Shape grid{images, window.kernel[0], window.kernel[1], in[2].shape()[2],
                     in[2].shape()[3]};
    const Tensor offsets = reshape(in[2], {images, grid[1], grid[2], 2, grid[3], grid[4]});
    std::vector<SampleTaps> taps;
    for (int axis = 0; axis < 2; ++axis) {
      const Tensor place = alongAxis(range(0, grid[1 + axis]) * window.dilations[axis], axis, 4) +
                           alongAxis(range(0, grid[3 + axis]) * window.strides[axis], 2 + axis, 4);
      taps.push_back(
          linearTaps(place - window.before(axis) + offsets[{ellipsis, axis, Range{}, Range{}}]));
    }
    const Tensor parts =
        reshape(x, {images, x.shape()[1] / offsetGroups, x.shape()[2], x.shape()[3]});
    Tensor samples = sampled(parts, alongAxis(iota(images), 0, 5), taps);
    if (in[4].defined()) samples *= expandDims(reshape(in[4], grid), -1);
    const int64_t depth = filter.shape().elements(1, 4);
    const Tensor columns =
        reshape(channelsFirst(samples), {batch, groups, depth, grid[3] * grid[4]});
    const int64_t outChannels = filter.shape()[0];
    const Tensor y =
        reshape(matMul(reshape(filter, {groups, outChannels / groups, depth}), columns),
                {batch, outChannels, grid[3], grid[4]});
    return in[3].defined() ? y + reshape(in[3], {outChannels, 1, 1}) : y;
  });
}

}  // namespace

OpRows samplingOps() {
  return {
      {"AffineGrid", "xs", kPerShape, affineGrid},
      {"DeformConv", "xwxWX", kPerShape, deformConv},
      {"GridSample", "xx", kPerShape, gridSample},
      {"RoiAlign", "xss", kPerShape, roiAlign},
  };
}

}  // namespace weft::onnx
