// Kernels that take each pixel of a float32 image from wherever a map of the plane says.
#pragma once

#include "ir/image/resize.h"

namespace weft::ir {

/// A position in an image, in pixels.
struct ImagePoint {
  double x;
  double y;
};

/// What lies outside an image.
enum class FillMode { constant, reflect, wrap, nearest };

struct Warp {
  Warp(std::string_view op, const Array& image);

  Shape source;
  Shape shape;
  Sampling sampling = Sampling::nearest;
  FillMode fillMode = FillMode::constant;
  std::vector<double> fill;  ///< One number, or at least one for each channel.
};

/// Input: the image. Attributes: `radians`, `fillValue` and `center`.
struct RotateWithOffset : Warp {
  static constexpr std::string_view kName = "RotateWithOffset";
  RotateWithOffset(const Arrays& inputs, const Attrs& attrs);

  double sine;
  double cosine;
  ImagePoint pivot;
};

/// Inputs: the image and the transforms. Attributes: `interpolation`, `fillMode`, `fillValue` and
/// `outputShape`.
struct Transform : Warp {
  static constexpr std::string_view kName = "Transform";
  Transform(const Arrays& inputs, const Attrs& attrs);

  int64_t stride;  ///< From one image's transform to the next: 0 if they share one.
};

}  // namespace weft::ir
