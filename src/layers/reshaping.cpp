// The layers that move elements without changing them, and upsampling.
#include <weft/arrange.h>
#include <weft/image_ops.h>

#include "layers/arguments.h"

namespace weft::layers {
namespace {

/// A pair for every axis of a batch with its channels last.
Padding::Pairs bordersOf(std::string_view kind, int rank, Padding::Pairs pairs) {
  if (pairs.size() != 1 && std::ssize(pairs) != rank) {
    fail(kind, "it takes 1 or {} pairs, but has {}", rank, pairs.size());
  }
  for (const auto& [before, after] : pairs) {
    if (std::min(before, after) < 0 || std::max(before, after) > kMaxElements) {
      fail(kind, "a border must be 0 to 2^48, but they are {} and {}", before, after);
    }
  }
  pairs.resize(rank, {pairs[0][0], pairs[0][1]});
  pairs.insert(pairs.begin(), {0, 0});
  pairs.push_back({0, 0});
  return pairs;
}

Layer zeroPadding(std::string_view kind, int rank, const Padding::Pairs& pairs, DataFormat format) {
  const Padding::Pairs all = bordersOf(kind, rank, pairs);
  return spatial(kind, rank, format, [=](const Call&, const Tensor& x) { return pad(x, all); });
}

Layer cropped(std::string_view kind, int rank, const Padding::Pairs& pairs, DataFormat format) {
  const Padding::Pairs all = bordersOf(kind, rank, pairs);
  return spatial(kind, rank, format, [=](const Call&, const Tensor& x) {
    Shape begin;
    Shape size = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis) {
      const auto [before, after] = all[axis];
      begin.append(before);
      size[axis] -= before + after;
      if (size[axis] <= 0 && before + after > 0) {
        fail(kind, "cropping {} and {} leaves nothing of {}", before, after, x.shape()[axis]);
      }
    }
    return slice(x, begin, size);
  });
}

Layer upSampling(std::string_view kind, int rank, const Spatial& size, DataFormat format) {
  const Spatial factors = perSpatialAxis(kind, "size", size, rank);
  return spatial(kind, rank, format, [=](const Call&, const Tensor& x) {
    Shape shape = x.shape();
    Shape single{shape[0]};
    Shape repeated = single;
    for (int axis = 1; axis <= rank; ++axis) {
      for (const int64_t length : {shape[axis], int64_t{1}}) single.append(length);
      for (const int64_t length : {shape[axis], factors[axis - 1]}) repeated.append(length);
    }
    single.append(shape[-1]);
    repeated.append(shape[-1]);
    const Tensor y = x.reshape(single).broadcastTo(repeated);
    for (int axis = 1; axis <= rank; ++axis) shape[axis] *= factors[axis - 1];
    return y.reshape(shape);
  });
}

}  // namespace

Layer flatten(DataFormat dataFormat) {
  return unary("flatten", 1, [=](const Call&, const Tensor& x) {
    const bool isFirst = dataFormat == DataFormat::channelsFirst && x.rank() > 2;
    return (isFirst ? movedAxis(x, 1, x.rank() - 1) : x)
        .reshape({x.shape()[0], x.shape().elements(1, x.rank())});
  });
}

Layer reshape(const Shape& targetShape) {
  return unary("reshape", 1, [=](const Call&, const Tensor& x) {
    Shape shape{x.shape()[0]};
    for (const int64_t length : targetShape) shape.append(length);
    return x.reshape(shape);
  });
}

Layer permute(const std::vector<int>& dims) {
  std::vector<int> order = dims;
  order.insert(order.begin(), 0);
  return unary("permute", 1, [=](const Call&, const Tensor& x) { return x.transpose(order); });
}

Layer repeatVector(int64_t n) {
  expectCount("repeatVector", "n", n);
  return unary("repeatVector", 0, [=](const Call&, const Tensor& x) {
    expectRank("repeatVector", "x", x.shape(), 2);
    return x.expandDims(1).broadcastTo({x.shape()[0], n, x.shape()[1]});
  });
}

Layer zeroPadding1d(const Padding::Pairs& padding) {
  return zeroPadding("zeroPadding1d", 1, padding, DataFormat::channelsLast);
}
Layer zeroPadding2d(const Padding::Pairs& padding, DataFormat format) {
  return zeroPadding("zeroPadding2d", 2, padding, format);
}
Layer zeroPadding3d(const Padding::Pairs& padding, DataFormat format) {
  return zeroPadding("zeroPadding3d", 3, padding, format);
}

Layer cropping1d(const Padding::Pairs& cropping) {
  return cropped("cropping1d", 1, cropping, DataFormat::channelsLast);
}
Layer cropping2d(const Padding::Pairs& cropping, DataFormat format) {
  return cropped("cropping2d", 2, cropping, format);
}
Layer cropping3d(const Padding::Pairs& cropping, DataFormat format) {
  return cropped("cropping3d", 3, cropping, format);
}

Layer upSampling1d(int64_t size) {
  return upSampling("upSampling1d", 1, size, DataFormat::channelsLast);
}

Layer upSampling2d(const Spatial& size, Interpolation interpolation, DataFormat format) {
  constexpr std::string_view kKind = "upSampling2d";
  if (interpolation == Interpolation::nearest) return upSampling(kKind, 2, size, format);
  const Spatial factors = perSpatialAxis(kKind, "size", size, 2);
  return spatial(kKind, 2, format, [=](const Call&, const Tensor& x) {
    return x.resizeBilinear({x.shape()[1] * factors[0], x.shape()[2] * factors[1]},
                            {.halfPixelCenters = true});
  });
}

Layer upSampling3d(const Spatial& size, DataFormat format) {
  return upSampling("upSampling3d", 3, size, format);
}

}  // namespace weft::layers
