#include "ir/image/resize.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

constexpr std::string_view resizeOp(bool isBilinear) {
  return isBilinear ? "resizeBilinear" : "resizeNearestNeighbor";
}

const Shape& realImages(std::string_view op, std::string_view argument, const Array& images) {
  expectRank(op, argument, images.shape, 4);
  expectReal(op, argument, images.dtype());
  return images.shape;
}

void expectPixels(std::string_view op, const Shape& source, const Shape& target) {
  if (source.elements() > 0 || target.elements() == 0) return;
  fail(op, "images of shape {} have no pixels from which to make {}", source, target);
}

/// Rounding would only blur a blend, and float32 can't number the pixels of a very long axis.
bool roundsPositions(Sampling sampling, int64_t from, int64_t to) {
  return sampling != Sampling::bilinear && std::max(from, to) <= int64_t{1} << 22;
}

Scaling scalingToSize(const Arrays& inputs, const Attrs& attrs, bool isBilinear) {
  const std::string_view op = resizeOp(isBilinear);
  const Array& images = expectInputs(op, inputs, 1)[0];
  const Shape& source = realImages(op, "images", images);
  if (!isBilinear && images.dtype() == DType::boolean) {
    fail(op, "argument 'images' must be float32 or int32, but is bool");
  }
  return {op, source, resizedShape(op, source, attrs, "size"), attrs, isBilinear};
}

Scaling scalingToGradient(const Arrays& inputs, const Attrs& attrs, bool isBilinear) {
  const std::string_view op = resizeOp(isBilinear);
  const Shape& source = realImages(op, "images", expectInputs(op, inputs, 2)[0]);
  const Shape& target = realImages(op, "dy", inputs[1]);
  expectDType(op, "dy", inputs[1].dtype(), DType::float32);
  expectShape(op, "dy", target, {source[0], target[1], target[2], source[3]});
  return {op, source, target, attrs, isBilinear};
}

}  // namespace

Sampling samplingOf(std::string_view op, const Attrs& attrs, std::string_view name,
                    std::string_view fallback) {
  const std::string_view given = attrs.text(name, fallback);
  if (given == "bilinear") return Sampling::bilinear;
  if (given == "nearest") return Sampling::nearest;
  fail(op, "{} must be 'bilinear' or 'nearest', but is '{}'", name, given);
}

Shape resizedShape(std::string_view op, Shape images, const Attrs& attrs, std::string_view name) {
  const auto size = attrs.integers(name);
  if (size.size() != 2) {
    fail(op, "{} must be a height and a width, but has length {}", name, size.size());
  }
  images[1] = size[0];
  images[2] = size[1];
  checkedSize(op, images);
  return images;
}

Scaling::Scaling(std::string_view op, const Shape& from, const Shape& to, const Attrs& attrs,
                 bool isBilinear)
    : source(from), target(to) {
  expectPixels(op, source, target);
  const bool alignsCorners = attrs.flag("alignCorners");
  const double inset = attrs.flag("halfPixelCenters") ? 0.5 : 0;
  if (alignsCorners && inset != 0) fail(op, "alignCorners and halfPixelCenters exclude each other");
  sampling = isBilinear      ? Sampling::bilinear
             : alignsCorners ? Sampling::nearest
                             : Sampling::preceding;
  const auto along = [&](int axis) {
    const auto old = static_cast<double>(source[axis]);
    const auto count = static_cast<double>(target[axis]);
    const double step = alignsCorners && count > 1 ? (old - 1) / (count - 1) : old / count;
    return SampleAxis{isBilinear ? -inset : 0,
                      step,
                      inset,
                      0,
                      old - 1,
                      roundsPositions(sampling, source[axis], target[axis])};
  };
  rows = along(1);
  columns = along(2);
}

template <bool kIsBilinear>
Resize<kIsBilinear>::Resize(const Arrays& inputs, const Attrs& attrs)
    : Scaling(scalingToSize(inputs, attrs, kIsBilinear)) {}

template <bool kIsBilinear>
ResizeGrad<kIsBilinear>::ResizeGrad(const Arrays& inputs, const Attrs& attrs)
    : Scaling(scalingToGradient(inputs, attrs, kIsBilinear)) {}

template struct Resize<true>;
template struct Resize<false>;
template struct ResizeGrad<true>;
template struct ResizeGrad<false>;

CropAndResize::CropAndResize(const Arrays& inputs, const Attrs& attrs) {
  constexpr std::string_view op = "cropAndResize";
  source = realImages(op, "image", expectInputs(op, inputs, 3)[0]);
  expectDType(op, "boxes", inputs[1].dtype(), DType::float32);
  expectRank(op, "boxes", inputs[1].shape, 2);
  const int64_t count = inputs[1].shape[0];
  expectShape(op, "boxes", inputs[1].shape, {count, 4});
  expectDType(op, "boxInd", inputs[2].dtype(), DType::int32);
  expectShape(op, "boxInd", inputs[2].shape, {count});
  shape = resizedShape(op, {count, 0, 0, source[3]}, attrs, "cropSize");
  expectPixels(op, source, shape);
  sampling = samplingOf(op, attrs, "method", "bilinear");
  fill = static_cast<float>(attrs.number("extrapolationValue", 0));
}

void CropAndResize::checkIndices(const HostBuffer& boxInd) const {
  for (const int32_t index : std::span(boxInd.data<int32_t>(), boxInd.size())) {
    if (index < 0 || index >= source[0]) {
      fail("cropAndResize", "boxInd {} is out of range for a batch of {}", index, source[0]);
    }
  }
}

Grid CropAndResize::gridOf(const float* box, int64_t image) const {
  const auto along = [&](int axis, double from, double to) {
    const auto extent = static_cast<double>(source[axis] - 1);
    const auto gaps = static_cast<double>(shape[axis] - 1);
    const bool isRounded = roundsPositions(sampling, source[axis], shape[axis]);
    const auto round = [&](double x) -> double { return isRounded ? static_cast<float>(x) : x; };
    // Held within the box, or rounding could push the last sample of a whole image over its edge.
    return SampleAxis{(gaps > 0 ? from : round(from + to) / 2) * extent,
                      gaps > 0 ? round(round(to - from) * extent) / gaps : 0,
                      0,
                      round(std::min(from, to) * extent),
                      round(std::max(from, to) * extent),
                      isRounded};
  };
  return {image, along(1, box[0], box[2]), along(2, box[1], box[3])};
}

}  // namespace weft::ir
