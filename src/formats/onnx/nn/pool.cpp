#include "ir/nn/pool.h"

#include "eager/apply.h"
#include "formats/onnx/nn/window.h"
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

enum class Pooled : uint8_t { mean, meanWithPadding, maximum, maximumAndPlace };

/// One of Weft's kernels, which have two or three spatial axes.
Tensors applyPooling(const Tensor& x, const SlidingWindow& window, Pooled what) {
  const ir::Pooling pooling{window.sliding(), std::span(window.kernel)};
  const auto as = [&](ir::OpRef flat, ir::OpRef deep) {
    return TensorSpan(applyAll(window.rank() == 2 ? flat : deep, {x})).toList();
  };
  switch (what) {
    case Pooled::maximum: return as(ir::MaxPool<2>{pooling}, ir::MaxPool<3>{pooling});
    case Pooled::maximumAndPlace:
      return as(ir::MaxPoolWithArgmax<2>{pooling, true}, ir::MaxPoolWithArgmax<3>{pooling, true});
    default: return as(ir::AvgPool<2>{pooling}, ir::AvgPool<3>{pooling});
  }
}

bool hasStrideAndDilation(const SlidingWindow& window) {
  for (int axis = 0; axis < window.rank(); ++axis) {
    if (window.strides[axis] > 1 && window.dilations[axis] > 1) return true;
  }
  return false;
}

/// What a window needs after its padding so that the count of windows is rounded up, where the
/// last would still start before the padding at the end.
int64_t overhangOf(SlidingWindow& window, int axis, int64_t length) {
  const int64_t stride = window.strides[axis];
  const int64_t travel = length + window.before(axis) + window.after(axis) - window.extent(axis);
  const int64_t overhang = ((-travel % stride) + stride) % stride;
  return travel + overhang < length + window.before(axis) ? overhang : 0;
}

/// For poolings whose work grows with their padding, however small their result is.
void checkPadding(SlidingWindow& window, const Shape& lengths) {
  constexpr double kFree = 65536;
  constexpr double kPerPlace = 64;
  double padded = 1;
  for (int axis = 0; axis < window.rank(); ++axis) {
    padded *= static_cast<double>(lengths[axis] + window.before(axis) + window.after(axis));
  }
  if (padded <= kFree + kPerPlace * static_cast<double>(lengths.elements())) return;
  fail("pads", "they give an image of {} more than the limit of {} times its places, plus {}",
       lengths, kPerPlace, kFree);
}

/// Any pooling of an x whose channels are last. It uses x's lengths.
Tensors poolByLengths(Tensor x, SlidingWindow window, Pooled what, bool roundsUp) {
  const Shape lengths(spatialLengthsOf(x));
  window = window.forLengths(spatialLengthsOf(x));
  if (what == Pooled::meanWithPadding || hasStrideAndDilation(window))
    checkPadding(window, lengths);
  Padding::Pairs zeros(x.rank(), {0, 0});
  for (int axis = 0; axis < window.rank(); ++axis) {
    const int64_t overhang = roundsUp ? overhangOf(window, axis, lengths[axis]) : 0;
    if (what == Pooled::meanWithPadding) {
      zeros[axis + 1] = {std::exchange(window.before(axis), 0),
                         std::exchange(window.after(axis), 0)};
    }
    window.after(axis) += overhang;
  }
  if (zeros != Padding::Pairs(x.rank(), {0, 0})) x = pad(x, zeros);

  // The kernels can't both stride and dilate, so they compute every window. One axis at a time,
  // that wastes far less.
  if (hasStrideAndDilation(window) && what != Pooled::maximumAndPlace &&
      std::ranges::count(window.kernel, 1) < window.rank() - 1) {
    for (int axis = 0; axis < window.rank(); ++axis) {
      x = poolByLengths(x, window.alongOnly(axis), what == Pooled::maximum ? what : Pooled::mean,
                        false)[0];
    }
    return {x};
  }
  Ints steps;
  if (hasStrideAndDilation(window)) {
    steps = std::exchange(window.strides, Ints(window.rank(), 1));
    steps.insert(steps.begin(), 1);
  }
  const bool isLine = window.rank() == 1;
  if (isLine) {
    x = expandDims(x, 1);
    for (Ints* list : {&window.kernel, &window.strides, &window.dilations})
      list->insert(list->begin(), 1);
    window.pads = {0, window.pads[0], 0, window.pads[1]};
  }
  Tensors results = applyPooling(x, window, what);
  for (Tensor& y : results) {
    if (isLine) y = squeeze(y, 1);
    if (!steps.empty())
      y = stridedSlice(y, Ints(steps.size(), 0), Ints(steps.size(), kMaxElements), steps);
  }
  return results;
}

struct PoolOp {
  PoolOp(OpNode& node, Pooled summary)
      : given(node), what(summary), roundsUp(node.flag("ceil_mode")) {
    node.requiredIntegers("kernel_shape");
    roundsUp &= given.autoPad < SlidingWindow::AutoPad::sameUpper;
  }

  Tensor operator()(const Tensor& x) const {
    const SlidingWindow window = given.forRank(x.rank() - 2);
    const bool isPadded = window.autoPad >= SlidingWindow::AutoPad::sameUpper ||
                          window.pads != Ints(window.pads.size(), 0);
    const bool needsLengths = roundsUp || window.autoPad == SlidingWindow::AutoPad::sameLower ||
                              window.rank() == 1 || hasStrideAndDilation(window) ||
                              (what == Pooled::meanWithPadding && isPadded);
    if (!needsLengths) return channelsFirst(applyPooling(channelsLast(x), window, what)[0]);
    return channelsFirst(withLengths(
        [op = *this, window](Tensors& in) {
          return poolByLengths(in[0], window, op.what, op.roundsUp);
        },
        {channelsLast(x)}));
  }

  SlidingWindow given;
  Pooled what;
  bool roundsUp;
};

Run averagePool(OpNode& node) {
  const PoolOp op(node, node.flag("count_include_pad") ? Pooled::meanWithPadding : Pooled::mean);
  return keepingDType([op](Tensors& in) { return op(in[0]); });
}

/// Flat places in x, counted with the first spatial axis as the quickest.
Tensor columnMajorPlaces(const Tensor& places, const Tensor& x) {
  const int64_t area = x.shape().elements(2, x.rank());
  Tensor result = places - places % area;
  for (int axis = 2; axis < x.rank(); ++axis) {
    const Tensor place = floorDiv(places, x.shape().elements(axis + 1, x.rank())) % x.shape()[axis];
    result += place * x.shape().elements(2, axis);
  }
  return result;
}

Run maxPoolOp(OpNode& node) {
  const PoolOp op(node, Pooled::maximum);
  const bool isColumnMajor = node.flag("storage_order");
  if (!node.hasOutput(1)) return keepingDType([op](Tensors& in) { return op(in[0]); });
  const Run withPlaces = keepingDType([=](Tensors& in) {
    const Tensor& x = in[0];
    const SlidingWindow window = op.given.forRank(x.rank() - 2);
    // With each channel as an image of its own, the kernel counts as ONNX does.
    Shape planes = lengthsOf(x, 1, x.rank(), {1});
    planes[0] *= x.shape()[0];
    Tensors results =
        poolByLengths(reshape(x, planes), window, Pooled::maximumAndPlace, op.roundsUp);
    Shape shape = lengthsOf(x, 0, 2);
    for (const int64_t length : spatialLengthsOf(results[0])) shape.append(length);
    const Tensor places = cast(reshape(results[1], shape), DType::int64);
    return Tensors{reshape(results[0], shape),
                   isColumnMajor ? columnMajorPlaces(places, x) : places};
  });
  return [withPlaces](Tensors& in) { return runtime::perShape(withPlaces.function, in); };
}

Tensor magnitudeToThe(const Tensor& x, int64_t p) { return p == 2 ? square(x) : pow(abs(x), p); }
Tensor rootOf(const Tensor& x, int64_t p) {
  return p == 2 ? sqrt(x) : pow(x, 1 / static_cast<double>(p));
}

Run lpPool(OpNode& node) {
  return keepingDType([op = PoolOp(node, Pooled::mean), p = node.count("p", 1, 2)](Tensors& in) {
    const Tensor x = channelsLast(magnitudeToThe(in[0], p));
    SlidingWindow window = op.given.forRank(x.rank() - 2).forLengths(spatialLengthsOf(x));
    for (int axis = 0; axis < window.rank() && op.roundsUp; ++axis) {
      window.after(axis) += overhangOf(window, axis, x.shape()[axis + 1]);
    }
    const Tensor means = poolByLengths(x, window, Pooled::meanWithPadding, false)[0];
    return channelsFirst(rootOf(means * checkedSize("kernel_shape", window.kernel), p));
  });
}

Ints spatialAxesOf(const Tensor& x) {
  expectRankAtLeast("X", x, 2);
  return axesBetween(2, x.rank());
}

template <Tensor (*kReduce)(const Tensor&, const Axes&, bool)>
Run globalPool(OpNode& /*node*/) {
  return keepingDType([](Tensors& in) { return kReduce(in[0], spatialAxesOf(in[0]), true); });
}

Run globalLpPool(OpNode& node) {
  return keepingDType([p = node.count("p", 1, 2)](Tensors& in) {
    return rootOf(sum(magnitudeToThe(in[0], p), spatialAxesOf(in[0]), true), p);
  });
}

Run maxUnpool(OpNode& node) {
  return [given = SlidingWindow(node)](Tensors& in) {
    const Tensor& x = in[0];
    expectShapeOf("I", in[1], x.shape());
    SlidingWindow window = given.forRank(x.rank() - 2);
    Shape shape = lengthsOf(x, 0, 2);
    for (int axis = 0; axis < window.rank(); ++axis) {
      shape.append((std::min(x.shape()[axis + 2], kMaxInt32) - 1) * window.strides[axis] +
                   window.kernel[axis] - window.before(axis) - window.after(axis));
    }
    const Tensor blank = zeros({checkedSize("pads", shape)}, x.dtype());
    const Tensor y =
        reshape(tensorScatterUpdate(blank, reshape(in[1], {x.size(), 1}), x.flatten()), shape);
    if (!in[2].defined()) return y;
    // As in ONNX's reference, the indices count within the shape that the attributes give.
    expectShapeOf("output_shape", in[2], {x.rank()});
    const Shape wanted = shapeIn("output_shape", in[2]);
    Padding::Pairs more;
    for (int axis = 0; axis < x.rank(); ++axis) more.push_back({0, wanted[axis] - shape[axis]});
    return pad(y, more);
  };
}

}  // namespace

OpRows poolOps() {
  return {
      {"AveragePool", "x", kAnyLengths, averagePool},
      {"GlobalAveragePool", "x", kAnyLengths, globalPool<mean>},
      {"GlobalLpPool", "x", kAnyLengths, globalLpPool},
      {"GlobalMaxPool", "x", kAnyLengths, globalPool<max>},
      {"LpPool", "x", kPerShape, lpPool},
      {"MaxPool", "x", kAnyLengths, maxPoolOp, 2},
      {"MaxUnpool", "xsS", kPerShape, maxUnpool},
  };
}

}  // namespace weft::onnx
