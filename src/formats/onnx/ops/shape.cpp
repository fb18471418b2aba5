// Ops that give a tensor's shape, or its elements in another.
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

Run identity(OpNode& /*node*/) {
  return [](Tensors& in) { return std::move(in); };
}

Run shapeOp(OpNode& node) {
  node.emulatedInput(0);
  return [start = node.integer("start", 0), end = node.integer("end", kMaxRank)](Tensors& in) {
    const int rank = in[0].rank();
    const auto place = [rank](int64_t axis) {
      return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
    };
    const Shape part = lengthsOf(in[0], place(start), place(end));
    return int64Vector({part.begin(), part.size()});
  };
}

Run sizeOp(OpNode& node) {
  node.emulatedInput(0);
  return [](Tensors& in) { return int64Scalar(in[0].size()); };
}

Run reshapeOp(OpNode& node) {
  return [keepsZero = node.flag("allowzero")](Tensors& in) {
    Shape shape(integersIn("shape", in[1]));
    for (int axis = 0; axis < shape.rank() && !keepsZero; ++axis) {
      if (shape[axis] != 0) continue;
      if (axis >= in[0].rank()) {
        fail("shape", "{} copies axis {}, which {} lacks", shape, axis, in[0].shape());
      }
      shape[axis] = in[0].shape()[axis];
    }
    return reshape(in[0], shape);
  };
}

Run flatten(OpNode& node) {
  return [given = node.axis("axis", 1)](Tensors& in) {
    const Shape& shape = in[0].shape();
    const int axis = given == shape.rank() ? given : axisOf(in[0], given);
    return reshape(in[0], {shape.elements(0, axis), shape.elements(axis, shape.rank())});
  };
}

Run squeezeOp(OpNode& node) {
  return [attribute = node.integers("axes")](Tensors& in) {
    const auto axes = integersIn("axes", in[1], attribute);
    return axes && !axes->empty() ? squeeze(in[0], *axes) : squeeze(in[0]);
  };
}

Run unsqueeze(OpNode& node) {
  std::optional<Ints> attribute;
  if (!node.hasInput(1)) attribute = node.requiredIntegers("axes");
  return [attribute](Tensors& in) {
    const Ints given = *integersIn("axes", in[1], attribute);
    if (given.size() > kMaxRank) fail("axes", "there are more than {}", kMaxRank);
    const int rank = in[0].rank() + static_cast<int>(given.size());
    const Ints axes = orderedAxes(given, rank);
    Shape shape;
    const int64_t* next = in[0].shape().begin();
    while (shape.rank() < rank) shape.append(std::ranges::count(axes, shape.rank()) ? 1 : *next++);
    return reshape(in[0], shape);
  };
}

Run transposeOp(OpNode& node) {
  return [order = node.integers("perm")](Tensors& in) {
    return order ? transpose(in[0], *order) : transpose(in[0]);
  };
}

Run expand(OpNode& /*node*/) {
  return [](Tensors& in) {
    const Shape given = shapeIn("shape", in[1]);
    Shape shape = given.rank() > in[0].rank() ? given : in[0].shape();
    for (int back = 1; back <= std::min(given.rank(), in[0].rank()); ++back) {
      shape[-back] = given[-back] == 1 ? in[0].shape()[-back] : given[-back];
    }
    return broadcastTo(in[0], shape);
  };
}

Run tileOp(OpNode& /*node*/) {
  return [](Tensors& in) {
    expectShapeOf("repeats", in[1], {in[0].rank()});
    return tile(in[0], integersIn("repeats", in[1]));
  };
}

Run concatOp(OpNode& node) {
  node.integer("axis");
  return [axis = node.axis("axis", 0)](Tensors& in) {
    for (const Tensor& x : in) expectSameDType(in[0], x);
    return concat(in, axis);
  };
}

Run splitOp(OpNode& node) {
  const auto count = static_cast<int64_t>(node.outputs.size());
  if (count == 0 || node.integer("num_outputs", count) != count) {
    fail("outputs", "the node has {}, which num_outputs must match and can't be 0", count);
  }
  return [count, attribute = node.integers("split"), axis = node.axis("axis", 0)](Tensors& in) {
    Ints sizes = integersIn("split", in[1], attribute).value_or(Ints());
    if (sizes.empty()) {
      const int64_t length = in[0].shape()[axisOf(in[0], axis)];
      const int64_t each = ceilDiv(length, count);
      for (int64_t i = 0; i < count; ++i)
        sizes.push_back(std::clamp<int64_t>(length - i * each, 0, each));
    }
    if (std::ssize(sizes) != count || *std::ranges::min_element(sizes) < 0) {
      fail("split", "it must have a length for each of {} outputs", count);
    }
    return split(in[0], sizes, axis);
  };
}

Tensor sliced(const Tensor& x, const Ints& starts, const Ints& ends, std::optional<Ints> axes,
              std::optional<Ints> steps) {
  if (starts.size() > kMaxRank) fail("starts", "there are more than {}", kMaxRank);
  if (!axes) axes = axesBetween(0, static_cast<int>(starts.size()));
  if (!steps) steps = Ints(starts.size(), 1);
  if (ends.size() != starts.size() || axes->size() != starts.size() ||
      steps->size() != starts.size()) {
    fail("starts", "it must be as long as ends, axes and steps");
  }
  axes = orderedAxes(*axes, x.rank());
  Ints begin(x.rank(), 0);
  Ints end(x.shape().begin(), x.shape().end());
  Ints strides(x.rank(), 1);
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t axis = (*axes)[i];
    const int64_t length = x.shape()[static_cast<int>(axis)];
    // Going backwards, a start before the first element is the first, where NumPy's is nothing.
    begin[axis] = std::max(starts[i], -length);
    end[axis] = ends[i];
    strides[axis] = (*steps)[i];
  }
  return stridedSlice(x, begin, end, strides);
}

Run sliceOp(OpNode& node) {
  if (node.opset < 10) {
    return [starts = node.requiredIntegers("starts"), ends = node.requiredIntegers("ends"),
            axes = node.integers("axes")](Tensors& in) {
      return sliced(in[0], starts, ends, axes, {});
    };
  }
  if (!node.hasInput(1) || !node.hasInput(2)) fail("inputs", "starts or ends is missing");
  return [](Tensors& in) {
    return sliced(in[0], integersIn("starts", in[1]), integersIn("ends", in[2]),
                  integersIn("axes", in[3], {}), integersIn("steps", in[4], {}));
  };
}

enum class PadMode : uint8_t { constant, reflect, edge, wrap };

/// By a gather, since the padding may be longer than the axis.
Tensor padFromInside(const Tensor& x, int axis, std::array<int64_t, 2> amounts, PadMode mode) {
  const int64_t length = x.shape()[axis];
  if (length == 0)
    fail("data", "its shape {} has no elements to pad axis {} with", x.shape(), axis);
  const Tensor place = iota(amounts[0] + length + amounts[1]) - amounts[0];
  if (mode == PadMode::wrap) return gather(x, place % length, axis);
  if (mode == PadMode::edge || length == 1)
    return gather(x, clipByValue(place, 0, length - 1), axis);
  return gather(x, (length - 1) - abs(place % (2 * length - 2) - (length - 1)), axis);
}

/// A negative amount crops.
Tensor padded(Tensor x, Padding::Pairs pairs, PadMode mode, const Tensor& value) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    auto& [before, after] = pairs[axis];
    if (std::min(before, after) < -kMaxElements || std::max(before, after) > kMaxElements) {
      fail("pads", "{} and {} are beyond any length", before, after);
    }
    if (before >= 0 && after >= 0) continue;
    const int64_t first = std::max<int64_t>(-before, 0);
    const int64_t kept = x.shape()[axis] - first + std::min<int64_t>(after, 0);
    if (kept < 0) fail("pads", "{} and {} crop more than axis {} has", before, after, axis);
    x = sliceAxis(x, axis, first, kept);
    pairs[axis] = {std::max<int64_t>(before, 0), std::max<int64_t>(after, 0)};
  }
  if (mode != PadMode::constant) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (pairs[axis][0] + pairs[axis][1] > 0) x = padFromInside(x, axis, pairs[axis], mode);
    }
    return x;
  }
  if (!value.defined()) return pad(x, pairs);
  if (x.dtype() != DType::int64 && isKnown(value)) return pad(x, pairs, value.item<double>());
  return where(pad(ones(x.shape(), DType::boolean), pairs), pad(x, pairs), reshape(value, {}));
}

Run padOp(OpNode& node) {
  const auto mode =
      static_cast<PadMode>(node.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  std::optional<Ints> attribute;
  if (node.opset < 11 || !node.hasInput(1)) attribute = node.requiredIntegers("pads");
  return [mode, attribute, number = node.real("value", 0)](Tensors& in) {
    const int rank = in[0].rank();
    const Ints pads = *integersIn("pads", in[1], attribute);
    const Ints axes = orderedAxes(*integersIn("axes", in[3], axesBetween(0, rank)), rank);
    if (pads.size() != 2 * axes.size()) {
      fail("pads", "it has {} numbers for {} axes", pads.size(), axes.size());
    }
    Padding::Pairs pairs(rank, {0, 0});
    for (size_t i = 0; i < axes.size(); ++i) pairs[axes[i]] = {pads[i], pads[axes.size() + i]};
    const bool hasValue = in[2].defined() && in[2].size() > 0;
    const Tensor value = hasValue ? in[2] : number != 0 ? Tensor(number) : Tensor();
    const bool isPlain = mode == PadMode::constant && (!hasValue || isKnown(value)) &&
                         in[0].dtype() != DType::int64 &&
                         std::ranges::all_of(pads, [](int64_t n) { return n >= 0; });
    if (isPlain) return padded(in[0], pairs, mode, value);
    return withLengths([=](Tensors& x) { return padded(x[0], pairs, mode, x[1]); }, {in[0], value});
  };
}

Run centerCropPad(OpNode& node) {
  return [given = node.integers("axes")](Tensors& in) {
    const Tensor& x = in[0];
    const Ints axes = orderedAxes(given.value_or(axesBetween(0, x.rank())), x.rank());
    expectShapeOf("shape", in[1], {std::ssize(axes)});
    const Shape lengths = shapeIn("shape", in[1]);
    Padding::Pairs pairs(x.rank(), {0, 0});
    for (int i = 0; i < lengths.rank(); ++i) {
      const int64_t growth = lengths[i] - x.shape()[static_cast<int>(axes[i])];
      pairs[axes[i]] = {growth / 2, growth - growth / 2};
    }
    return padded(x, pairs, PadMode::constant, {});
  };
}

Run depthToSpaceOp(OpNode& node) {
  return [block = node.count("blocksize", 1),
          isBlockFirst = node.choice("mode", {"DCR", "CRD"}) == 0](Tensors& in) {
    expectRankOf("input", in[0], 4);
    const Shape& s = in[0].shape();
    const int64_t depth = s[1] / (block * block);
    const Tensor woven =
        isBlockFirst
            ? transpose(reshape(in[0], {s[0], block, block, depth, s[2], s[3]}), {0, 3, 4, 1, 5, 2})
            : transpose(reshape(in[0], {s[0], depth, block, block, s[2], s[3]}),
                        {0, 1, 4, 2, 5, 3});
    return reshape(woven, {s[0], depth, s[2] * block, s[3] * block});
  };
}

Run spaceToDepth(OpNode& node) {
  return [block = node.count("blocksize", 1)](Tensors& in) {
    expectRankOf("input", in[0], 4);
    const Shape& s = in[0].shape();
    const Tensor blocks = reshape(in[0], {s[0], s[1], s[2] / block, block, s[3] / block, block});
    return reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}),
                   {s[0], s[1] * block * block, s[2] / block, s[3] / block});
  };
}

}  // namespace

OpRows shapeOps() {
  return {
      {"CenterCropPad", "ms", kPerShape, centerCropPad},
      {"Concat", "mm*", kAnyLengths, concatOp},
      {"DepthToSpace", "m", kPerShape, depthToSpaceOp},
      {"Expand", "ms", kPerShape, expand},
      {"Flatten", "m", kPerShape, flatten},
      {"Identity", "m", kAnyLengths, identity},
      {"Pad", "mSSS", kAnyLengths, padOp},
      {"Reshape", "ms", kPerShape, reshapeOp},
      {"Shape", "s", kPerShape, shapeOp},
      {"Size", "s", kPerShape, sizeOp},
      {"Slice", "mSSSS", kPerShape, sliceOp},
      {"SpaceToDepth", "m", kPerShape, spaceToDepth},
      {"Split", "mS", kPerShape, splitOp, kAnyNumber},
      {"Squeeze", "mS", kPerShape, squeezeOp},
      {"Tile", "ms", kPerShape, tileOp},
      {"Transpose", "m", kAnyLengths, transposeOp},
      {"Unsqueeze", "mS", kPerShape, unsqueeze},
  };
}

}  // namespace weft::onnx
