#include "ir/image/resize.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

const Shape& realImages(std::string_view op, std::string_view argument, const TensorType& images) {
  expectRank(op, argument, images.shape, 4);
  expectReal(op, argument, images.dtype);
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

/// An element of a buffer of one of two types, as the wider.
template <class Narrow, class Wide>
Wide wideElement(const HostBuffer& buffer, int64_t index) {
  return buffer.dtype() == kDTypeOf<Wide> ? buffer.data<Wide>()[index]
                                          : buffer.data<Narrow>()[index];
}

ScalingPlan planScaling(std::string_view op, const Scaling& scaling, bool isBilinear,
                        const Shape& source, const Shape& target, const TensorType& result) {
  expectPixels(op, source, target);
  const bool alignsCorners = scaling.alignCorners;
  const double inset = scaling.halfPixelCenters ? 0.5 : 0;
  if (alignsCorners && inset != 0) fail(op, "alignCorners and halfPixelCenters exclude each other");
  const Sampling sampling = isBilinear      ? Sampling::bilinear
                            : alignsCorners ? Sampling::nearest
                                            : Sampling::preceding;
  const auto along = [&](int axis) {
    const auto old = static_cast<double>(source[axis]);
    const auto count = static_cast<double>(target[axis]);
    const double step = alignsCorners && count > 1 ? (old - 1) / (count - 1) : old / count;
    const bool isRounded = roundsPositions(sampling, source[axis], target[axis]);
    return SampleAxis{isBilinear ? -inset : 0, step, inset, 0, old - 1, isRounded};
  };
  return {result, source, target, sampling, along(1), along(2)};
}

}  // namespace

Sampling samplingOf(std::string_view op, std::string_view name, std::string_view given) {
  if (given == "bilinear") return Sampling::bilinear;
  if (given == "nearest") return Sampling::nearest;
  fail(op, "{} must be 'bilinear' or 'nearest', but is '{}'", name, given);
}

Shape resizedShape(std::string_view op, Shape images, std::string_view name, const Ints& size) {
  if (size.size() != 2) {
    fail(op, "{} must be a height and a width, but has length {}", name, size.size());
  }
  images[1] = size[0];
  images[2] = size[1];
  checkedSize(op, images);
  return images;
}

template <bool kIsBilinear>
ScalingPlan Resize<kIsBilinear>::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const Shape& source = realImages(op, "images", inputs[0]);
  const DType dtype = kIsBilinear ? promote(inputs[0].dtype, DType::float32) : inputs[0].dtype;
  if (dtype == DType::boolean)
    fail(op, "argument 'images' must hold integers or floats, but is bool");
  const Shape target = resizedShape(op, source, "size", size);
  return planScaling(op, *this, kIsBilinear, source, target, {dtype, target});
}

template <bool kIsBilinear>
ScalingPlan ResizeGrad<kIsBilinear>::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const Shape& source = realImages(op, "images", inputs[0]);
  const Shape& target = realImages(op, "dy", inputs[1]);
  expectFloating(op, "dy", inputs[1].dtype);
  expectShape(op, "dy", target, {source[0], target[1], target[2], source[3]});
  return planScaling(op, *this, kIsBilinear, source, target, {inputs[1].dtype, source});
}

template struct Resize<true>;
template struct Resize<false>;
template struct ResizeGrad<true>;
template struct ResizeGrad<false>;

CropPlan CropAndResize::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const Shape& source = realImages(op, "image", inputs[0]);
  expectFloating(op, "boxes", inputs[1].dtype);
  expectRank(op, "boxes", inputs[1].shape, 2);
  const int64_t count = inputs[1].shape[0];
  expectShape(op, "boxes", inputs[1].shape, {count, 4});
  if (!isInteger(inputs[2].dtype)) expectDType(op, "boxInd", inputs[2].dtype, DType::int32);
  expectShape(op, "boxInd", inputs[2].shape, {count});
  const Shape shape = resizedShape(op, {count, 0, 0, source[3]}, "cropSize", cropSize);
  expectPixels(op, source, shape);
  return {{promote(inputs[0].dtype, DType::float32), shape},
          source,
          samplingOf(op, "method", method),
          extrapolationValue};
}

void CropPlan::checkIndices(const HostBuffer& boxInd) const {
  for (int64_t box = 0; box < boxInd.size(); ++box) {
    const int64_t index = wideElement<int32_t, int64_t>(boxInd, box);
    if (index < 0 || index >= source[0]) {
      fail("cropAndResize", "boxInd {} is out of range for a batch of {}", index, source[0]);
    }
  }
}

Grid CropPlan::gridOf(const HostBuffer& boxes, const HostBuffer& boxInd, int64_t box) const {
  const auto along = [&](int axis) {
    const double from = wideElement<float, double>(boxes, 4 * box + axis - 1);
    const double to = wideElement<float, double>(boxes, 4 * box + axis + 1);
    const auto extent = static_cast<double>(source[axis] - 1);
    const auto gaps = static_cast<double>(result.shape[axis] - 1);
    const bool isRounded = boxes.dtype() == DType::float32 &&
                           roundsPositions(sampling, source[axis], result.shape[axis]);
    const auto round = [&](double x) -> double { return isRounded ? static_cast<float>(x) : x; };
    // Held within the box, or rounding could push the last sample of a whole image over its edge.
    return SampleAxis{(gaps > 0 ? from : round(from + to) / 2) * extent,
                      gaps > 0 ? round(round(to - from) * extent) / gaps : 0,
                      0,
                      round(std::min(from, to) * extent),
                      round(std::max(from, to) * extent),
                      isRounded};
  };
  return {wideElement<int32_t, int64_t>(boxInd, box), along(1), along(2)};
}

}  // namespace weft::ir
