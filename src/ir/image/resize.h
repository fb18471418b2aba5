// Ops that sample images on an upright grid, whose rows and columns can be placed separately.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// How a position between two pixels is read.
enum class Sampling { bilinear, nearest, preceding };

/// The parameter `name`, which is "bilinear" or "nearest".
Sampling samplingOf(std::string_view op, std::string_view name, std::string_view given);

/// The shape of rank 4 `images` at the height and width in the parameter `name`.
Shape resizedShape(std::string_view op, Shape images, std::string_view name, const Ints& size);

/// Where a sample lies along one axis: `weight` of the way from the pixel `low` to the next.
template <class Weight = float>
struct Tap {
  /// The position must be from -1 to the length of the axis.
  Tap(double position, Sampling sampling) : low(static_cast<int64_t>(position)) {
    low -= position < static_cast<double>(low);
    const double fraction = position - static_cast<double>(low);
    if (sampling == Sampling::bilinear) weight = static_cast<Weight>(fraction);
    if (sampling == Sampling::nearest) low += fraction >= 0.5;
  }

  /// A sample right on a pixel leaves the next one alone, which may be infinite or not exist.
  int64_t high() const { return low + (weight != 0); }

  int64_t low;
  Weight weight = 0;
};

/// Evenly spaced positions along one axis, in pixels, and held from `least` to `most`.
struct SampleAxis {
  /// NaN if a box is not finite.
  double at(int64_t i) const {
    const double index = static_cast<double>(i) + inset;
    const double position = isRounded ? static_cast<float>(origin) +
                                            static_cast<float>(step) * static_cast<float>(index)
                                      : origin + step * index;
    return std::min(std::max(position, least), most);
  }

  double origin;
  double step;
  double inset;
  double least;
  double most;
  /// Whether positions are worked out in float32, so that they pick the pixels that TensorFlow
  /// does.
  bool isRounded;
};

/// The samples that make one image of the result.
struct Grid {
  int64_t image;  ///< The one they are taken from.
  SampleAxis rows;
  SampleAxis columns;
};

/// Images of shape `source`, stretched to `target`. The result has one of those shapes.
struct ScalingPlan {
  TensorType result;
  Shape source;
  Shape target;
  Sampling sampling;
  SampleAxis rows;
  SampleAxis columns;
};

struct Scaling {
  bool alignCorners = false;
  bool halfPixelCenters = false;
  WEFT_FIELDS(alignCorners, halfPixelCenters)
};

template <bool kIsBilinear>
struct Resize : Scaling {
  static constexpr Schema kSchema =
      kIsBilinear ? Schema{"ResizeBilinear", "resizeBilinear", "images*"}
                  : Schema{"ResizeNearestNeighbor", "resizeNearestNeighbor", "images*"};
  Ints size;
  WEFT_FIELDS(required(size), alignCorners, halfPixelCenters)
  ScalingPlan infer(Types inputs) const;
};

/// The images are there for their shape.
template <bool kIsBilinear>
struct ResizeGrad : Scaling {
  static constexpr Schema kSchema{kIsBilinear ? "ResizeBilinearGrad" : "ResizeNearestNeighborGrad",
                                  Resize<kIsBilinear>::kSchema.function, "images* dy"};
  ScalingPlan infer(Types inputs) const;
};

struct CropPlan {
  /// Throws if an index is out of range. It needs their values, so a kernel has to call it.
  void checkIndices(const HostBuffer& boxInd) const;

  Grid gridOf(const HostBuffer& boxes, const HostBuffer& boxInd, int64_t box) const;

  TensorType result;
  Shape source;
  Sampling sampling;
  double fill;
};

struct CropAndResize {
  static constexpr Schema kSchema{"CropAndResize", "cropAndResize", "image* boxes boxInd"};
  Ints cropSize;
  std::string method = "bilinear";
  double extrapolationValue = 0;
  WEFT_FIELDS(required(cropSize), method, extrapolationValue)
  CropPlan infer(Types inputs) const;
};

}  // namespace weft::ir
