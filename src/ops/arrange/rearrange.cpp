// Ops that move the pixels of images. They are made of views, and have those views' gradients.
#include "ir/arrange/rearrange.h"

#include <weft/arrange.h>

#include <algorithm>

#include "base/shape.h"
#include "eager/apply.h"
#include "ir/arguments.h"
#include "ir/arrange/concat_pad.h"

namespace weft {
namespace {

/// The `count` slices of x along an axis that start at `first`, last first.
Tensor mirrorImage(const Tensor& x, int axis, int64_t first, int64_t count) {
  std::vector<int64_t> begin(axis + 1, 0);
  std::vector<int64_t> end(x.shape().begin(), x.shape().begin() + axis + 1);
  std::vector<int64_t> steps(axis + 1, 1);
  // Counted from the end, since the place before the first has no other number.
  end[axis] = first - 1 - x.shape()[axis];
  begin[axis] = end[axis] + count;
  steps[axis] = -1;
  return stridedSlice(x, begin, end, steps);
}

Tensor mirrorPadded(const ir::MirrorPad& op, TensorSpan inputs) {
  const Shape& shape = inputs[0].shape();
  const auto& [paddings, mode] = op;
  if (mode != "reflect" && mode != "symmetric") {
    fail("mirrorPad", "the mode must be 'reflect' or 'symmetric', but is '{}'", mode);
  }
  const int64_t edge = mode == "reflect" ? 1 : 0;
  ir::checkMargins("mirrorPad", "paddings", paddings, shape.size());
  Tensor x = inputs[0];
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const int64_t before = paddings[size_t{2} * axis];
    const int64_t after = paddings[size_t{2} * axis + 1];
    if (before == 0 && after == 0) continue;
    if (std::max(before, after) > shape[axis] - edge) {
      fail("mirrorPad", "axis {} of shape {} is too short for a padding of {} in mode '{}'", axis,
           shape, std::max(before, after), mode);
    }
    x = concat({mirrorImage(x, axis, edge, before), x,
                mirrorImage(x, axis, shape[axis] - edge - after, after)},
               axis);
  }
  return x;
}

/// Images cut into blocks, as one array in two orders of its axes.
class BlockedImages {
 public:
  BlockedImages(std::string_view op, const Shape& input, const ir::Ints& sides) : op_(op) {
    // Each blocked axis counts twice, beside those of the batch and the channels.
    constexpr size_t kMostAxes = (kMaxRank - 2) / 2;
    if (sides.size() >= input.size() || sides.size() > kMostAxes) {
      fail(op, "blockShape has {} axes, but must have fewer than shape {}, and at most {}",
           sides.size(), input, kMostAxes);
    }
    block_ = sides;
    if (checkedSize(op, block_) == 0) fail(op, "blockShape {} has a length of 0", block_);
  }

  const Shape& block() const { return block_; }

  /// The shape of the images that are cut into batches of this shape.
  Shape spaceShape(Shape batches) const {
    if (batches[0] % block_.elements() != 0) {
      fail(op_, "the batch of shape {} is not a multiple of the {} places in a block of {}",
           batches, block_.elements(), block_);
    }
    batches[0] /= block_.elements();
    for (int i = 0; i < block_.rank(); ++i) {
      batches[i + 1] = checkedSize(op_, {batches[i + 1], block_[i]});
    }
    checkedSize(op_, batches);
    return batches;
  }

  Tensor toBatch(const Tensor& images) const {
    Shape shape = images.shape();
    shape[0] = checkedSize(op_, {shape[0], block_.elements()});
    for (int i = 0; i < block_.rank(); ++i) {
      if (shape[i + 1] % block_[i] != 0) {
        fail(op_, "the padded shape {} can't be cut into blocks of {}", images.shape(), block_);
      }
      shape[i + 1] /= block_[i];
    }
    checkedSize(op_, shape);
    if (images.size() == 0) return reshape(images, shape);
    return reshape(transpose(reshape(images, spaceAxes(images.shape())), batchOrder()), shape);
  }

  Tensor toSpace(const Tensor& batches) const {
    const Shape shape = spaceShape(batches.shape());
    if (batches.size() == 0) return reshape(batches, shape);
    const Shape lengths = spaceAxes(shape);
    const auto order = batchOrder();
    Shape permuted;
    std::vector<int64_t> inverse(order.size());
    for (const int axis : order) {
      inverse[axis] = permuted.rank();
      permuted.append(lengths[axis]);
    }
    return reshape(transpose(reshape(batches, permuted), inverse), shape);
  }

 private:
  /// [batch, blocks down, place down, blocks across, place across, ..., channels]
  Shape spaceAxes(const Shape& images) const {
    Shape lengths{images[0]};
    for (int i = 0; i < block_.rank(); ++i) {
      lengths.append(images[i + 1] / block_[i]);
      lengths.append(block_[i]);
    }
    lengths.append(images.elements(block_.rank() + 1, images.rank()));
    return lengths;
  }

  /// Those axes with the places in a block first.
  std::vector<int> batchOrder() const {
    const int count = block_.rank();
    std::vector<int> order(2 * count + 2, 0);
    for (int i = 0; i < count; ++i) order[i] = 2 * i + 2;
    for (int i = 0; i <= count; ++i) order[count + 1 + i] = 2 * i + 1;
    return order;
  }

  std::string_view op_;
  Shape block_;
};

Tensor spaceToBatch(const ir::SpaceToBatchND& op, TensorSpan inputs) {
  const Tensor& x = inputs[0];
  const BlockedImages blocked("spaceToBatchND", x.shape(), op.blockShape);
  ir::checkMargins("spaceToBatchND", "paddings", op.paddings, op.blockShape.size(), 1);
  if (op.paddings == ir::Ints(op.paddings.size(), 0)) return blocked.toBatch(x);
  expectNumeric("spaceToBatchND", "x", x.dtype());
  ir::Pad pad{ir::Ints(2 * x.shape().size(), 0)};
  std::ranges::copy(op.paddings, pad.paddings.begin() + 2);
  return blocked.toBatch(apply(pad, inputs));
}

Tensor batchToSpace(const ir::BatchToSpaceND& op, TensorSpan inputs) {
  const BlockedImages blocked("batchToSpaceND", inputs[0].shape(), op.blockShape);
  ir::checkMargins("batchToSpaceND", "crops", op.crops, op.blockShape.size(), 1);
  const Tensor images = blocked.toSpace(inputs[0]);
  std::vector<int64_t> begin(op.blockShape.size() + 1, 0);
  Shape size = images.shape();
  for (int axis = 1; axis < std::ssize(begin); ++axis) {
    const int64_t before = begin[axis] = op.crops[size_t{2} * axis - 2];
    const int64_t after = op.crops[size_t{2} * axis - 1];
    size[axis] -= before + after;
    if (size[axis] < 0) {
      fail("batchToSpaceND", "crops of {} and {} are more than axis {} of shape {}", before, after,
           axis, images.shape());
    }
  }
  return slice(images, begin, size);
}

Tensor spreadDepth(const ir::DepthToSpace& op, TensorSpan inputs) {
  const Tensor& x = inputs[0];
  expectRank("depthToSpace", "x", x.shape(), 4);
  const auto& [side, format] = op;
  if (format != "NHWC" && format != "NCHW") {
    fail("depthToSpace", "dataFormat must be 'NHWC' or 'NCHW', but is '{}'", format);
  }
  const bool channelsLast = format == "NHWC";
  if (side < 2) fail("depthToSpace", "blockSize must be at least 2, but is {}", side);
  const int64_t area = checkedSize("depthToSpace", {side, side});
  const int64_t batch = x.shape()[0];
  const int64_t height = x.shape()[channelsLast ? 1 : 2];
  const int64_t width = x.shape()[channelsLast ? 2 : 3];
  const int64_t channels = x.shape()[channelsLast ? 3 : 1];
  if (channels % area != 0) {
    fail("depthToSpace", "the {} channels of shape {} are not a multiple of blockSize {} squared",
         channels, x.shape(), side);
  }
  const int64_t depth = channels / area;
  checkedSize("depthToSpace", {batch, height, width, area});
  if (channelsLast) {
    const Tensor rows = reshape(x, {batch * height, width, side, side * depth});
    return reshape(transpose(rows, {0, 2, 1, 3}), {batch, height * side, width * side, depth});
  }
  const Tensor planes = reshape(x, {batch, side, side, depth, height, width});
  return reshape(transpose(planes, {0, 3, 4, 1, 5, 2}),
                 {batch, depth, height * side, width * side});
}

}  // namespace

Tensor mirrorPad(const Tensor& x, const Padding::Pairs& paddings, std::string_view mode) {
  return apply(ir::MirrorPad{ir::flatMargins(paddings), std::string(mode)}, {x});
}

Tensor spaceToBatchND(const Tensor& x, const PerAxis& blockShape, const Padding::Pairs& paddings) {
  return apply(ir::SpaceToBatchND{blockShape, ir::flatMargins(paddings)}, {x});
}

Tensor batchToSpaceND(const Tensor& x, const PerAxis& blockShape, const Padding::Pairs& crops) {
  return apply(ir::BatchToSpaceND{blockShape, ir::flatMargins(crops)}, {x});
}

Tensor depthToSpace(const Tensor& x, int64_t blockSize, Choice<DataFormat> dataFormat) {
  return apply(ir::DepthToSpace{blockSize, std::string(dataFormat.name())}, {x});
}

void registerRearrangeOps() {
  addComposed<ir::MirrorPad>(mirrorPadded);
  addComposed<ir::SpaceToBatchND>(spaceToBatch);
  addComposed<ir::BatchToSpaceND>(batchToSpace);
  addComposed<ir::DepthToSpace>(spreadDepth);
}

}  // namespace weft
