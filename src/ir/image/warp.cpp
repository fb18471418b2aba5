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

}  // namespace

Warp::Warp(std::string_view op, const Array& image) : source(image.shape), shape(image.shape) {
  expectRank(op, "image", image.shape, 4);
  expectDType(op, "image", image.dtype(), DType::float32);
}

RotateWithOffset::RotateWithOffset(const Arrays& inputs, const Attrs& attrs)
    : Warp("rotateWithOffset", expectInputs("rotateWithOffset", inputs, 1)[0]),
      sine(std::sin(attrs.number("radians"))),
      cosine(std::cos(attrs.number("radians"))) {
  fill = attrs.has("fillValue") ? attrs.numbers("fillValue") : std::vector{0.0};
  if (fill.size() == 3 && source[3] <= 4) {
    fill = {fill[0], fill[1], fill[2], 255};
  } else if (fill.size() != 1 && std::ssize(fill) != source[3]) {
    fail("rotateWithOffset", "a fillValue of {} numbers doesn't fit {} channels", fill.size(),
         source[3]);
  }
  const auto center = attrs.has("center") ? attrs.numbers("center") : std::vector{0.5};
  if (center.empty() || center.size() > 2) {
    fail("rotateWithOffset", "center must be one number or two, but has {}", center.size());
  }
  pivot = {center.front() * static_cast<double>(source[2]),
           center.back() * static_cast<double>(source[1])};
}

Transform::Transform(const Arrays& inputs, const Attrs& attrs)
    : Warp("transform", expectInputs("transform", inputs, 2)[0]) {
  const Shape& maps = inputs[1].shape;
  expectDType("transform", "transforms", inputs[1].dtype(), DType::float32);
  stride = maps == Shape{1, 8} ? 0 : 8;
  if (stride != 0) expectShape("transform", "transforms", maps, {source[0], 8});
  if (attrs.has("outputShape")) shape = resizedShape("transform", source, attrs, "outputShape");
  sampling = samplingOf("transform", attrs, "interpolation", "nearest");
  fillMode = fillModeNamed(attrs.text("fillMode", "constant"));
  fill = {attrs.number("fillValue", 0)};
}

}  // namespace weft::ir
