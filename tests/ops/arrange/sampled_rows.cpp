#include <algorithm>
#include <cmath>

#include "ops/row.h"

namespace weft::test {
namespace {

Index lengthsOf(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// An op of one input that gives the same elements in `shape`.
Call reshaping(const Ref& x, const Shape& shape, const std::function<Tensor(const Tensor&)>& op) {
  const auto reference = [=](const Refs& in) { return Ref{shape, in[0].dtype, in[0].values}; };
  return {{x.toTensor()}, WEFT_CALL(op(x[0])), reference};
}

/// An op of one input whose result at each index is `valueAt(x, index)`.
Call picking(const Ref& x, const Shape& shape, const std::function<Tensor(const Tensor&)>& op,
             const std::function<double(const Ref&, Index)>& valueAt) {
  return {{x.toTensor()}, WEFT_CALL(op(x[0])), [=](const Refs& in) {
            return tabulate(shape, in[0].dtype, [&](const Index& i) { return valueAt(in[0], i); });
          }};
}

Call reshapeSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.shape(size, 1), dtype);
  Shape shape;
  for (const int64_t axis : random.permutation(x.shape.rank()))
    shape.append(x.shape[static_cast<int>(axis)]);
  Shape asked = shape;
  if (!x.values.empty() && random.oneIn(2)) asked[0] = -1;
  return reshaping(x, shape, [=](const Tensor& t) { return t.reshape(asked); });
}

Call expandDimsSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.shape(size), dtype);
  const auto axis = static_cast<int>(random.between(-x.shape.rank() - 1, x.shape.rank()));
  Index lengths = lengthsOf(x.shape);
  lengths.insert(axis < 0 ? lengths.end() + 1 + axis : lengths.begin() + axis, 1);
  return reshaping(x, lengths, [=](const Tensor& t) { return t.expandDims(axis); });
}

Call squeezeSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.within(random.shape(size)), dtype);
  Index lengths = lengthsOf(x.shape);
  const auto first = std::ranges::find(lengths, 1);
  if (first == lengths.end() || random.oneIn(2)) {
    std::erase(lengths, 1);
    return reshaping(x, lengths, [](const Tensor& t) { return t.squeeze(); });
  }
  const auto axis = static_cast<int>(first - lengths.begin());
  lengths.erase(first);
  return reshaping(x, lengths, [=](const Tensor& t) { return t.squeeze(axis); });
}

Call broadcastToSample(Random& random, DType dtype, int64_t size) {
  const Shape shape = random.shape(size);
  return picking(
      random.array(random.within(shape), dtype), shape,
      [=](const Tensor& t) { return t.broadcastTo(shape); }, &Ref::at);
}

Call transposeSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.shape(size), dtype);
  Index order = random.permutation(x.shape.rank());
  const bool byDefault = random.oneIn(4);
  if (byDefault) std::ranges::sort(order, std::greater());
  Shape shape;
  for (const int64_t axis : order) shape.append(x.shape[static_cast<int>(axis)]);
  return picking(
      x, shape, [=](const Tensor& t) { return t.transpose(byDefault ? Axes() : order); },
      [=](const Ref& in, const Index& to) {
        Index from(to.size());
        for (size_t axis = 0; axis < to.size(); ++axis) from[order[axis]] = to[axis];
        return in.at(from);
      });
}

Call sliceSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.shape(size), dtype);
  Shape shape = x.shape;
  Index begin;
  Index lengths;
  for (int axis = 0; axis < shape.rank() && !random.oneIn(8); ++axis) {
    begin.push_back(random.between(0, shape[axis] / 2));
    shape[axis] -= begin.back();
    const bool toEnd = random.oneIn(2);
    if (!toEnd) shape[axis] -= random.between(0, shape[axis] / 2);
    lengths.push_back(toEnd ? -1 : shape[axis]);
  }
  return picking(
      x, shape, [=](const Tensor& t) { return t.slice(begin, lengths); },
      [=](const Ref& in, Index i) {
        for (size_t axis = 0; axis < begin.size(); ++axis) i[axis] += begin[axis];
        return in.at(i);
      });
}

Call padSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.shape(size), dtype);
  Shape shape = x.shape;
  std::vector<std::array<int64_t, 2>> paddings(shape.size());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (random.between(1, shape.rank()) <= 2)
      paddings[axis] = {random.between(0, 2), random.between(0, 2)};
    shape[axis] += paddings[axis][0] + paddings[axis][1];
  }
  return picking(
      x, shape, [=](const Tensor& t) { return t.pad(paddings, 1); },
      [=](const Ref& in, Index i) {
        for (int axis = 0; axis < shape.rank(); ++axis) {
          i[axis] -= paddings[axis][0];
          if (i[axis] < 0 || i[axis] >= in.shape[axis]) return 1.0;
        }
        return in.at(i);
      });
}

Call sliceUpdateSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.shape(size), dtype);
  Shape box = x.shape;
  Index begin;
  for (int axis = 0; axis < box.rank(); ++axis) {
    begin.push_back(random.oneIn(2) ? 0 : random.between(0, box[axis] / 2));
    box[axis] -= begin.back();
    if (random.oneIn(2)) box[axis] -= random.between(0, box[axis] / 2);
  }
  const bool isGivenUp = random.oneIn(2);
  return {tensorsOf({x, random.array(box, dtype)}),
          WEFT_CALL(isGivenUp ? sliceUpdate(x[0].reverse().reverse(), x[1], begin)
                              : sliceUpdate(x[0], x[1], begin)),
          [=](const Refs& in) {
            return tabulate(in[0].shape, dtype, [&](const Index& place) {
              Index i = place;
              for (int axis = 0; axis < box.rank(); ++axis) {
                i[axis] -= begin[axis];
                if (i[axis] < 0 || i[axis] >= box[axis]) return in[0].at(place);
              }
              return in[1].at(i);
            });
          }};
}

Call concatSample(Random& random, DType dtype, int64_t size) {
  Shape shape = random.shape(size, 1);
  const auto axis = static_cast<int>(random.between(0, shape.rank() - 1));
  const int64_t longest = shape[axis];
  Refs parts;
  int64_t joined = 0;
  for (int64_t count = random.oneIn(8) && size < 1000 ? 20 : random.between(1, 4); count > 0;
       --count) {
    joined += shape[axis] = random.between(0, longest);
    parts.push_back(
        random.array(shape, parts.empty() || !random.oneIn(4) ? dtype : DType::boolean));
  }
  shape[axis] = joined;
  return {tensorsOf(parts), [=](const Tensors& in) { return concat(in, axis - shape.rank()); },
          [=](const Refs& in) {
            return tabulate(shape, dtype, [&](Index i) {
              auto part = in.begin();
              for (; i[axis] >= part->shape[axis]; ++part) i[axis] -= part->shape[axis];
              return part->at(i);
            });
          }};
}

Tensor matrix() { return ones({2, 3}); }
Tensor words() { return tensor({{"a", "", "é"}, {"dd", "e", "f"}}); }

Calls transposeCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(transpose(x[0])), "tf.transpose(x[0])"},
      {{floats({2, 1, 3})}, WEFT_CALL(transpose(x[0], {1, 0, 2})), "tf.transpose(x[0], [1, 0, 2])"},
      {{bools({2, 0, 3})}, WEFT_CALL(transpose(x[0], {2, 0, 1})), "tf.transpose(x[0], [2, 0, 1])"},
  };
}

Calls sliceCalls() {
  return {
      {{floats({3, 4})},
       WEFT_CALL(slice(x[0], {1, 1}, {-1, 2})),
       "tf.slice(x[0], [1, 1], [-1, 2])"},
      {{floats({3, 4})}, WEFT_CALL(runKernel("Slice", x, {{"begin", 2}})), "tf.slice(x[0], 2)"},
      {{words()}, WEFT_CALL(slice(x[0], {0, 1})), "tf.slice(x[0], [0, 1])"},
  };
}

Calls sliceUpdateCalls() {
  return {
      {{floats({3, 4}), floats({2})},
       WEFT_CALL(sliceUpdate(x[0], x[1], {-1, 1})),
       "tf.concat([x[0].flatten().slice(0, 9), x[1], x[0].flatten().slice(11)]).reshape([3, 4])"},
      {{floats({3, 4}), integers({3, 1}, -9, 9)},
       WEFT_CALL(sliceUpdate(x[0], x[1], {})),
       "tf.concat([x[1].toFloat(), x[0].slice([0, 1])], 1)"},
      {{words(), tensor({"x", "y", "z"})},
       WEFT_CALL(sliceUpdate(x[0], x[1], 1)),
       "tf.concat([x[0].slice(0, 1), x[1].reshape([1, 3])])"},
  };
}

Calls padCalls() {
  return {
      {{floats({2, 3})},
       WEFT_CALL(pad(x[0], {{1, 0}, {2, 1}}, 7)),
       "tf.pad(x[0], [[1, 0], [2, 1]], 7)"},
      {{integers({0}, 0, 9)}, WEFT_CALL(pad(x[0], {{1, 2}})), "tf.pad(x[0], [[1, 2]])"},
  };
}

Calls concatCalls() {
  return {
      {{floats({2, 3}), floats({2, 0}), floats({2, 1})},
       WEFT_CALL(concat(x, -1)),
       "tf.concat(x, -1)"},
      {{words(), words()}, WEFT_CALL(concat(x)), "tf.concat(x)"},
  };
}

Calls reshapeCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(reshape(x[0], {3, -1})), "tf.reshape(x[0], [3, -1])"},
      {{floats({0, 3})},
       WEFT_CALL(runKernel("Reshape", x, {{"shape", {-1, 5}}})),
       "tf.reshape(x[0], [-1, 5])"},
  };
}

Calls expandDimsCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(expandDims(x[0], -1)), "tf.expandDims(x[0], -1)"},
      {{words()}, WEFT_CALL(runKernel("ExpandDims", x, {{"dim", 1}})), "tf.expandDims(x[0], 1)"},
      {{floats({})}, WEFT_CALL(expandDims(x[0])), "tf.expandDims(x[0])"},
  };
}

Calls squeezeCalls() {
  return {
      {{floats({1, 3, 1})}, WEFT_CALL(squeeze(x[0])), "tf.squeeze(x[0])"},
      {{floats({1, 3, 1})}, WEFT_CALL(squeeze(x[0], -1)), "tf.squeeze(x[0], [-1])"},
  };
}

Calls broadcastToCalls() {
  return {
      {{floats({3, 1})},
       WEFT_CALL(broadcastTo(x[0], {2, 3, 2})),
       "tf.broadcastTo(x[0], [2, 3, 2])"},
      {{tensor({{"a"}, {"bb"}})}, WEFT_CALL(broadcastTo(x[0], {2, 3})), "tf.tile(x[0], [1, 3])"},
      {{floats({2}), floats({2})},
       WEFT_CALL(broadcastTo(complex(x[0], x[1]), {3, 2})),
       "x.map((part) => tf.broadcastTo(part, [3, 2]))"},
  };
}

std::vector<OpRow> shapeRows() {
  return {
      {.name = "reshape",
       .calls = reshapeCalls,
       .refusals = {WEFT_REFUSAL(matrix().reshape({4, -1}),
                                 "reshape: the 6 elements of shape [2,3] don't fit shape [4,-1]"),
                    WEFT_REFUSAL(matrix().reshape({-1, -1}), "more than one -1"),
                    WEFT_REFUSAL(matrix().reshape({-2, -3}), "negative length"),
                    WEFT_REFUSAL(ones({0}).reshape({0, -1}), "could be any length"),
                    WEFT_REFUSAL(reshape(ones({5}), {2, -1}), "reshape", "[5]", "[2,-1]")},
       .sampler = {reshapeSample}},
      {.name = "expandDims",
       .calls = expandDimsCalls,
       .refusals = {WEFT_REFUSAL(matrix().expandDims(3), "expandDims: axis 3 is out of range"),
                    WEFT_REFUSAL(ones(Index(kMaxRank, 1)).expandDims(),
                                 "rank 17 is past the limit of 16"),
                    WEFT_REFUSAL(expandDims(ones({5}), 2), "expandDims", "axis 2")},
       .sampler = {expandDimsSample}},
      {.name = "squeeze",
       .calls = squeezeCalls,
       .refusals = {WEFT_REFUSAL(matrix().squeeze(1),
                                 "squeeze: axis 1 of shape [2,3] has length 3, not 1"),
                    WEFT_REFUSAL(squeeze(ones({5}), 0), "squeeze", "[5]")},
       .sampler = {squeezeSample}},
      {.name = "broadcastTo",
       .calls = broadcastToCalls,
       .refusals = {WEFT_REFUSAL(matrix().broadcastTo({3}),
                                 "broadcastTo: shape [2,3] does not broadcast to [3]"),
                    WEFT_REFUSAL(scalar(1).broadcastTo({1 << 30, 1 << 30, 1 << 30}),
                                 "past the limit"),
                    WEFT_REFUSAL(broadcastTo(ones({2}), {3}), "broadcastTo", "[2]", "[3]")},
       .sampler = {broadcastToSample}},
      {.name = "transpose",
       .calls = transposeCalls,
       .refusals = {WEFT_REFUSAL(matrix().transpose({0, 0}), "transpose: axis 0 is given twice"),
                    WEFT_REFUSAL(matrix().transpose({0}), "transpose: the order has 1 axes")},
       .sampler = {transposeSample}},
      {.name = "slice",
       .calls = sliceCalls,
       .refusals = {WEFT_REFUSAL(matrix().slice({0, 2}, {1, 2}),
                                 "slice: begin 2 and size 2 don't fit axis 1 of shape [2,3]"),
                    WEFT_REFUSAL(matrix().slice({-1}), "begin -1"),
                    WEFT_REFUSAL(matrix().slice({1}, {INT64_MAX}), "don't fit axis 0"),
                    WEFT_REFUSAL(matrix().slice({0, 0, 0}), "has only 2"),
                    WEFT_REFUSAL(slice(ones({2}), -1), "slice", "negative begin")},
       .sampler = {sliceSample}},
      {.name = "sliceUpdate",
       .calls = sliceUpdateCalls,
       .refusals = {WEFT_REFUSAL(sliceUpdate(matrix(), ones({2}), {0, 2}), "sliceUpdate", "[2]",
                                 "begins at 2", "axis 1 of shape [2,3]"),
                    WEFT_REFUSAL(sliceUpdate(matrix(), 1, {-3}), "begins at -3"),
                    WEFT_REFUSAL(sliceUpdate(matrix(), 1, {INT64_MAX}), "doesn't fit"),
                    WEFT_REFUSAL(sliceUpdate(matrix(), ones({1, 1, 1}), {}), "has only 2"),
                    WEFT_REFUSAL(sliceUpdate(matrix().toInt(), 0.5, {}), "float32", "int32",
                                 "cast")},
       .sampler = {sliceUpdateSample}},
      {.name = "pad",
       .calls = padCalls,
       .refusals = {WEFT_REFUSAL(matrix().pad({{0, 0}, {-1, 0}}),
                                 "pad: padding -1 on axis 1 is negative"),
                    WEFT_REFUSAL(matrix().pad({{1, 1}}), "needs 2 pairs"),
                    WEFT_REFUSAL(pad(words(), {{0, 0}, {1, 1}}), "pad", "string")},
       .sampler = {padSample}},
      {.name = "concat",
       .calls = concatCalls,
       .refusals = {WEFT_REFUSAL(concat({matrix(), ones({2, 4})}),
                                 "concat: shapes [2,3] and [2,4] must be equal except on axis 0"),
                    WEFT_REFUSAL(concat({}), "at least one"),
                    WEFT_REFUSAL(concat({ones({1}), tensor({"a"})}),
                                 "string can't be joined to float32"),
                    WEFT_REFUSAL(concat({ones({1, 2}), ones({2})}), "concat", "[1,2]", "[2]")},
       .sampler = {concatSample}},
  };
}

const OpRows kShapeRows(shapeRows);

}  // namespace
}  // namespace weft::test
