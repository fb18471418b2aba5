#include "ir/image/warp.h"

#include <cmath>

#include "ir/arguments.h"

namespace weft::ir {
namespace {

FillMode fillModeNamed(std::string_view name) {
  if (name == "constant") return FillMode::constant;
  if (name == "reflect") return FillMode::reflect;
  if (name == "wrap") return FillMode::wrap;
  if (name == "nearest") return FillMode::nearest;
  fail("transform", "fillMode must be 'constant', 'reflect', 'wrap' or 'nearest', but is '{}'",
       name);
}

const Shape& imagesToWarp(std::string_view op, const TensorType& image) {
  expectRank(op, "image", image.shape, 4);
  expectFloating(op, "image", image.dtype);
  return image.shape;
}

}  // namespace

RotationPlan RotateWithOffset::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const Shape& source = imagesToWarp(op, inputs[0]);
  std::vector<double> fill = fillValue;
  if (fill.size() == 3 && source[3] <= 4) {
    fill = {fill[0], fill[1], fill[2], 255};
  } else if (fill.size() != 1 && std::ssize(fill) != source[3]) {
    fail(op, "a fillValue of {} numbers doesn't fit {} channels", fill.size(), source[3]);
  }
  if (center.empty() || center.size() > 2) {
    fail(op, "center must be one number or two, but has {}", center.size());
  }
  const ImagePoint pivot{center.front() * static_cast<double>(source[2]),
                         center.back() * static_cast<double>(source[1])};
  return {{inputs[0], source, std::move(fill)}, std::sin(radians), std::cos(radians), pivot};
}

WarpPlan Transform::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const Shape& source = imagesToWarp(op, inputs[0]);
  const Shape& maps = inputs[1].shape;
  expectFloating(op, "transforms", inputs[1].dtype);
  if (maps != Shape{1, 8}) expectShape(op, "transforms", maps, {source[0], 8});
  TensorType result = inputs[0];
  if (outputShape) result.shape = resizedShape(op, source, "outputShape", *outputShape);
  const Sampling sampling = samplingOf(op, "interpolation", interpolation);
  return {result, source, {fillValue}, sampling, fillModeNamed(fillMode)};
}

}  // namespace weft::ir
