// Ops that take each pixel of an image of floats from wherever a map of the plane says.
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

struct WarpPlan {
  TensorType result;
  Shape source;
  std::vector<double> fill;  ///< One number, or at least one for each channel.
  Sampling sampling = Sampling::nearest;
  FillMode fillMode = FillMode::constant;
};

struct RotationPlan : WarpPlan {
  double sine;
  double cosine;
  ImagePoint pivot;
};

struct RotateWithOffset {
  static constexpr Schema kSchema{"RotateWithOffset", "rotateWithOffset", "image"};
  double radians = 0;
  std::vector<double> fillValue{0};
  std::vector<double> center{0.5};
  WEFT_FIELDS(required(radians), fillValue, center)
  RotationPlan infer(Types inputs) const;
};

/// There is a row of `transforms` for each image, or one that they share.
struct Transform {
  static constexpr Schema kSchema{"Transform", "transform", "image transforms"};
  std::string interpolation = "nearest";
  std::string fillMode = "constant";
  double fillValue = 0;
  std::optional<Ints> outputShape = {};
  WEFT_FIELDS(interpolation, fillMode, fillValue, outputShape)
  WarpPlan infer(Types inputs) const;
};

struct FlipLeftRight {
  static constexpr Schema kSchema{"FlipLeftRight", "flipLeftRight", "image*"};
};

}  // namespace weft::ir
