// Kernels that sample images on an upright grid, whose rows and columns can be placed separately.
#pragma once

#include <weft/kernel.h>

#include <algorithm>

namespace weft::ir {

/// How a position between two pixels is read.
enum class Sampling { bilinear, nearest, preceding };

/// The attribute `name`, which is "bilinear" or "nearest".
Sampling samplingOf(std::string_view op, const Attrs& attrs, std::string_view name,
                    std::string_view fallback);

/// The shape of rank 4 `images` at the height and width in the attribute `name`.
Shape resizedShape(std::string_view op, Shape images, const Attrs& attrs, std::string_view name);

/// Where a sample lies along one axis: `weight` of the way from the pixel `low` to the next.
struct Tap {
  /// The position must be from -1 to the length of the axis.
  Tap(double position, Sampling sampling) : low(static_cast<int64_t>(position)) {
    low -= position < static_cast<double>(low);
    const double fraction = position - static_cast<double>(low);
    if (sampling == Sampling::bilinear) weight = static_cast<float>(fraction);
    if (sampling == Sampling::nearest) low += fraction >= 0.5;
  }

  /// A sample right on a pixel leaves the next one alone, which may be infinite or not exist.
  int64_t high() const { return low + (weight != 0); }

  int64_t low;
  float weight = 0;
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

/// Images of shape `source`, stretched to `target`. Attributes: `alignCorners`, `halfPixelCenters`.
struct Scaling {
  Scaling(std::string_view op, const Shape& from, const Shape& to, const Attrs& attrs,
          bool isBilinear);

  Shape source;
  Shape target;
  Sampling sampling;
  SampleAxis rows;
  SampleAxis columns;
};

/// Input: the images. A further attribute is `size`.
template <bool kIsBilinear>
struct Resize : Scaling {
  static constexpr std::string_view kName =
      kIsBilinear ? "ResizeBilinear" : "ResizeNearestNeighbor";
  Resize(const Arrays& inputs, const Attrs& attrs);

  Shape shape = target;
};

/// Resize's gradient. Inputs: the images, for their shape, and dy.
template <bool kIsBilinear>
struct ResizeGrad : Scaling {
  static constexpr std::string_view kName =
      kIsBilinear ? "ResizeBilinearGrad" : "ResizeNearestNeighborGrad";
  ResizeGrad(const Arrays& inputs, const Attrs& attrs);

  Shape shape = source;
};

/// Inputs: image, boxes and boxInd. Attributes: `cropSize`, `method` and `extrapolationValue`.
struct CropAndResize {
  static constexpr std::string_view kName = "CropAndResize";
  CropAndResize(const Arrays& inputs, const Attrs& attrs);

  /// Throws if an index is out of range. It needs their values, so a backend has to call it.
  void checkIndices(const HostBuffer& boxInd) const;

  /// For the four numbers of one box.
  Grid gridOf(const float* box, int64_t image) const;

  Shape source;
  Shape shape;
  Sampling sampling;
  float fill;
};

}  // namespace weft::ir
