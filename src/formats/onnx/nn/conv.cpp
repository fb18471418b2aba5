#include "ops/nn/conv.h"

#include "formats/onnx/nn/window.h"
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

Tensor windowFirst(const Tensor& filter) {
  Ints order = axesBetween(2, filter.rank());
  order.insert(order.end(), {1, 0});
  return transpose(filter, order);
}

/// Adds the bias while the channels are last, and then puts them first.
Tensor finished(const Tensor& y, const Tensor& bias) {
  if (!bias.defined()) return channelsFirst(y);
  expectShapeOf("B", bias, {y.shape()[-1]});
  return channelsFirst(y + bias);
}

Tensor convolveFloats(const ir::Sliding& sliding, const Tensors& inputs) {
  return ops::convolve(ir::Convolution<ir::ConvPart::y>{{{sliding}}}, inputs);
}

Run conv(OpNode& node) {
  return keepingDType([window = SlidingWindow(node),
                       groups = node.count("group", 1, 1)](Tensors& in) {
    expectSameDType(in[0], in[1]);
    expectRankAtLeast("X", in[0], 3);
    return finished(
        convolveChannelsLast({channelsLast(in[0]), in[1]}, window, groups, convolveFloats), in[2]);
  });
}

struct TransposedConv {
  /// The gradient of the convolution that goes the other way, then zeros where no input reaches.
  Tensor operator()(Tensors& in) const {
    const Tensor& x = in[0];
    const auto lengths = spatialLengthsOf(x);
    const int rank = x.rank() - 2;
    const Tensor& filter = in[1];
    SlidingWindow fitted = window.forRank(rank, {filter.shape().begin(), lengths.size()});
    if ((!extra.empty() && std::ssize(extra) != rank) ||
        (!wanted.empty() && std::ssize(wanted) < rank)) {
      fail("attributes", "output_padding and output_shape must be for {} axes", rank);
    }
    if (filter.shape()[-1] % groups != 0) {
      fail("group", "{} channels can't make {} groups", filter.shape()[-1], groups);
    }
    Shape shape{x.shape()[0]};
    Padding::Pairs zeros(x.rank(), {0, 0});
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t stride = fitted.strides[axis];
      if (lengths[axis] > kMaxInt32) fail("X", "its shape {} is too large", x.shape());
      const int64_t reached = (lengths[axis] - 1) * stride + fitted.extent(axis);
      const int64_t whole = reached + (extra.empty() ? 0 : extra[axis]);
      int64_t before = fitted.before(axis);
      int64_t length = whole - before - fitted.after(axis);
      if (!wanted.empty() || window.autoPad >= SlidingWindow::AutoPad::sameUpper) {
        length = wanted.empty() ? lengths[axis] * stride : wanted[wanted.size() - rank + axis];
        const int64_t total = std::max<int64_t>(whole - length, 0);
        before =
            window.autoPad == SlidingWindow::AutoPad::sameUpper ? total / 2 : total - total / 2;
      }
      if (length < 1) fail("pads", "they leave nothing of shape {}", x.shape());
      const int64_t computed = std::clamp<int64_t>(reached + stride - 1 - before, 0, length);
      fitted.before(axis) = before;
      fitted.after(axis) = std::max<int64_t>(reached - before - length, 0);
      shape.append(computed);
      zeros[axis + 1][1] = length - computed;
    }
    shape.append(filter.shape()[-2] * groups);
    fitted.autoPad = SlidingWindow::AutoPad::given;
    const Tensor y =
        ops::convolve(ir::Convolution<ir::ConvPart::x>{{{fitted.sliding(), shape}}}, in);
    return zeros == Padding::Pairs(x.rank(), {0, 0}) ? y : pad(y, zeros);
  }

  SlidingWindow window;
  int64_t groups;
  Ints extra;
  Ints wanted;
};

Run convTranspose(OpNode& node) {
  const TransposedConv op{SlidingWindow(node), node.count("group", 1, 1),
                          windowNumbers(node, "output_padding", 0),
                          windowNumbers(node, "output_shape", 1)};
  return keepingDType([op](Tensors& in) {
    expectSameDType(in[0], in[1]);
    expectRankAtLeast("X", in[0], 3);
    expectRankOf("W", in[1], in[0].rank());
    return finished(withLengths(op, {channelsLast(in[0]), windowFirst(in[1])}), in[2]);
  });
}

/// Adds each element where its tap of its window lies in the padded image.
Run columnsToImage(OpNode& node) {
  return keepingDType([given = SlidingWindow(node)](Tensors& in) {
    const Tensor& x = in[0];
    expectRankOf("input", x, 3);
    const Shape image = shapeIn("image_shape", in[1]);
    SlidingWindow window = given.forRank(image.rank(), integersIn("block_shape", in[2]));
    const int rank = image.rank();
    Tensor places = int64Scalar(0);
    Tensor isInside = true;
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t travel =
          image[axis] + window.before(axis) + window.after(axis) - window.extent(axis);
      if (travel < 0) fail("block_shape", "it doesn't fit in an image of {}", image);
      const Tensor place =
          alongAxis(iota(window.kernel[axis]) * window.dilations[axis], axis, 2 * rank) +
          alongAxis(iota(travel / window.strides[axis] + 1) * window.strides[axis], rank + axis,
                    2 * rank) -
          window.before(axis);
      places = places * image[axis] + place;
      isInside = isInside && place >= 0 && place < image[axis];
    }
    const int64_t channels = x.shape()[1] / places.shape().elements(0, rank);
    const Tensor columns = transpose(reshape(x, {x.shape()[0] * channels, places.size()}));
    const Tensor sums =
        unsortedSegmentSum(columns, where(isInside, places, -1).flatten(), image.elements());
    Shape shape{x.shape()[0], channels};
    for (const int64_t length : image) shape.append(length);
    return reshape(transpose(sums), shape);
  });
}

}  // namespace

Tensor convolveChannelsLast(Tensors inputs, const SlidingWindow& window, int64_t groups,
                            const Convolve& convolve) {
  const Tensor x = inputs[0];
  const Tensor filter = inputs[1];
  expectRankOf("W", filter, x.rank());
  if (x.shape()[-1] % groups != 0 || x.shape()[-1] / groups != filter.shape()[1]) {
    fail("X", "it has {} channels, but the filter of shape {} is for {} groups of {}",
         x.shape()[-1], filter.shape(), groups, filter.shape()[1]);
  }
  const SlidingWindow full = window.forRank(x.rank() - 2, spatialLengthsOf(filter, 2));
  inputs[1] = windowFirst(filter);
  if (window.autoPad != SlidingWindow::AutoPad::sameLower) return convolve(full.sliding(), inputs);
  return withLengths(
      [=](Tensors& in) {
        const auto kernel = std::span(in[1].shape().begin(), full.kernel.size());
        return convolve(
            window.forRank(full.rank(), kernel).forLengths(spatialLengthsOf(in[0])).sliding(), in);
      },
      inputs);
}

OpRows convOps() {
  return {
      {"Col2Im", "xss", kPerShape, columnsToImage},
      {"Conv", "xwW", kAnyLengths, conv},
      {"ConvTranspose", "xwW", kAnyLengths, convTranspose},
  };
}

}  // namespace weft::onnx
