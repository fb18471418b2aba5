// The gradients of the kernels that sample images at positions of the caller's choosing. Each says
// its kernel again in plain ops, which are too slow for the forward pass but can be differentiated.
#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>

#include "base/dtype.h"
#include "eager/apply.h"
#include "eager/recording/tape.h"
#include "ir/image/warp.h"
#include "ops/backward.h"

namespace weft {
namespace {

/// 0, 1, 2 and so on along one axis of `rank`.
Tensor countAlong(int axis, int rank, int64_t length, DType dtype = DType::float32) {
  Shape shape;
  for (int i = 0; i < rank; ++i) shape.append(i == axis ? length : 1);
  return reshape(range(0, static_cast<double>(length), 1, dtype), shape);
}

/// Each pixel's image, row and column, as the three channels of a result of this `shape`.
Tensor addressesOf(const Tensors& coordinates, const Shape& shape) {
  Tensors planes;
  for (const Tensor& coordinate : coordinates) {
    planes.push_back(broadcastTo(cast(coordinate, DType::int32), {shape[0], shape[1], shape[2]}));
  }
  return stack(planes, 3);
}

/// The call's own op on other images. It must be `unfilled`: it gives zeros for what lies outside.
Tensor sampleLike(ir::OpRef unfilled, const Backward& call, const Tensor& images) {
  const Tape::Pause pause;
  Tensors inputs = call.inputs;
  inputs[0] = cast(images, DType::float32);
  return apply(unfilled, inputs);
}

/// The kernel itself says which pixel each one copies, so no rounding can choose another.
Tensor copiedPixels(ir::OpRef unfilled, const Backward& call, const Tensor& images) {
  const Shape& shape = images.shape();
  Tensors coordinates;
  for (int axis = 0; axis < 3; ++axis) coordinates.push_back(countAlong(axis, 3, shape[axis]) + 1);
  const Tensor sources = sampleLike(unfilled, call, addressesOf(coordinates, shape));
  const Tensor isInside = slice(sources, 0, {-1, -1, -1, 1}) > 0;
  return where(isInside, gatherND(images, cast(relu(sources - 1), DType::int32)), 0);
}

/// Bilinear samples of the images that `which` names. A position outside goes to the nearest edge.
Tensor blendedPixels(const Tensor& images, const Tensor& which, const Tensor& rows,
                     const Tensor& columns, const Shape& shape) {
  struct Taps {
    Taps(const Tensor& positions, int64_t length) {
      const auto last = static_cast<double>(length - 1);
      const Tensor held = clipByValue(where(isNaN(positions), 0, positions), 0, last);
      low = floor(held);
      high = minimum(low + 1, last);
      weight = expandDims(held - low, -1);
    }

    Tensor blend(const std::function<Tensor(const Tensor&)>& at) const {
      return at(low) * (1 - weight) + at(high) * weight;
    }

    Tensor low;
    Tensor high;
    Tensor weight;
  };
  const Taps across(columns, images.shape()[2]);
  return Taps(rows, images.shape()[1]).blend([&](const Tensor& row) {
    return across.blend([&](const Tensor& column) {
      return gatherND(images, addressesOf({which, row, column}, shape));
    });
  });
}

/// The columns of a matrix, each of shape [rows, 1, 1].
Tensors numbersOfEach(const Tensor& matrix) {
  return unstack(reshape(matrix, {matrix.shape()[0], matrix.shape()[1], 1, 1}), 1);
}

Tensor blendedCrops(ir::OpRef unfilled, const Backward& call, const Tensors& inputs) {
  const Shape& source = inputs[0].shape();
  const Shape& shape = call.outputs[0].shape();
  const Tensors corners = numbersOfEach(inputs[1]);
  const auto along = [&](int axis) {
    const int64_t gaps = shape[axis] - 1;
    const Tensor share =
        gaps > 0 ? countAlong(axis, 3, shape[axis], inputs[1].dtype()) / gaps : Tensor(0.5);
    return (corners[axis - 1] * (1 - share) + corners[axis + 1] * share) * (source[axis] - 1);
  };
  const Tensor isInside =
      sampleLike(unfilled, call, ones({source[0], source[1], source[2], 1})) > 0;
  const Tensor which = reshape(inputs[2], {-1, 1, 1});
  return where(isInside, blendedPixels(inputs[0], which, along(1), along(2), shape), 0);
}

/// Where a fill mode takes a position outside an axis of this length, but for clamping.
Tensor foldedPositions(const Tensor& positions, int64_t length, std::string_view fillMode) {
  const int64_t last = length - 1;
  if (last == 0 || fillMode == "nearest") return positions;
  if (fillMode == "wrap") return mod(positions, length);
  const Tensor inLap = mod(positions, 2 * length);
  return where(inLap >= length, length + last - inLap, inLap);
}

/// Where images wrap, the first row and column follow the last.
Tensor withSeams(Tensor images, std::string_view fillMode) {
  if (fillMode != "wrap") return images;
  images = concat({images, slice(images, 0, {-1, 1})}, 1);
  return concat({images, slice(images, 0, {-1, -1, 1})}, 2);
}

Tensor blendedProjections(const ir::Transform& op, const Shape& shape, const Tensors& inputs) {
  const Tensors map = numbersOfEach(inputs[1]);
  const Tensor y = countAlong(1, 3, shape[1], inputs[1].dtype());
  const Tensor x = countAlong(2, 3, shape[2], inputs[1].dtype());
  const Tensor depth = map[6] * x + map[7] * y + 1;
  const Tensor rows = divNoNan(map[3] * x + map[4] * y + map[5], depth);
  const Tensor columns = divNoNan(map[0] * x + map[1] * y + map[2], depth);
  const Tensor which = countAlong(0, 3, shape[0], DType::int32);

  const Tensor& images = inputs[0];
  const std::string_view mode = op.fillMode;
  const Tensor pixels =
      mode == "constant"
          ? blendedPixels(pad(images, {{0, 0}, {1, 1}, {1, 1}, {0, 0}}, op.fillValue), which,
                          rows + 1, columns + 1, shape)
          : blendedPixels(withSeams(images, mode), which,
                          foldedPositions(rows, images.shape()[1], mode),
                          foldedPositions(columns, images.shape()[2], mode), shape);
  return where(expandDims(depth != 0, -1), pixels, 0);
}

Tensors samplingGradient(const Backward& call, const std::function<Tensor(const Tensors&)>& inOps) {
  if (call.inputs[0].size() == 0 || call.outputs[0].size() == 0) return Tensors(call.inputs.size());
  const DType dtype = call.outputs[0].dtype();
  const auto alike = [&](Tensors inputs) {
    // Positions are as precise as the pixels, and pixels as the positions.
    const DType common = inputs.size() > 1 ? promote(dtype, inputs[1].dtype()) : dtype;
    for (size_t i = 0; i < inputs.size() && i < 2; ++i) inputs[i] = cast(inputs[i], common);
    return Tensors{cast(inOps(inputs), dtype)};
  };
  return ops::gradientsThrough(alike, call);
}

Tensors cropGradient(const ir::CropAndResize& op, const Backward& call) {
  const ir::CropAndResize unfilled{op.cropSize, op.method};
  return samplingGradient(call, [&](const Tensors& inputs) {
    if (op.method == "nearest") return copiedPixels(unfilled, call, inputs[0]);
    return blendedCrops(unfilled, call, inputs);
  });
}

Tensors transformGradient(const ir::Transform& op, const Backward& call) {
  const ir::Transform unfilled{op.interpolation, op.fillMode, 0, op.outputShape};
  return samplingGradient(call, [&](const Tensors& inputs) {
    if (op.interpolation == "nearest") return copiedPixels(unfilled, call, inputs[0]);
    return blendedProjections(op, call.outputs[0].shape(), inputs);
  });
}

Tensors rotationGradient(const ir::RotateWithOffset& op, const Backward& call) {
  return samplingGradient(call, [&](const Tensors& inputs) {
    return copiedPixels(ir::RotateWithOffset{op.radians, {0}, op.center}, call, inputs[0]);
  });
}

}  // namespace

void registerSamplingGradientsOps() {
  addGradient<ir::CropAndResize>(cropGradient);
  addGradient<ir::Transform>(transformGradient);
  addGradient<ir::RotateWithOffset>(rotationGradient);
}

}  // namespace weft
