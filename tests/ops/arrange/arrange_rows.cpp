// Stacking, splitting, and the ops that are strided views.
#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

std::string arrangeList(const Index& numbers) {
  std::string text = "[";
  for (const int64_t number : numbers) text += fmt::format("{},", number);
  return text + "]";
}

Tensor arrangeWords() { return tensor({{"a", "", "é"}, {"dd", "e", "f"}}); }

Calls stackCalls() {
  Calls calls{
      {{floats({}), floats({})}, WEFT_CALL(stack(x)), "tf.stack(x)"},
      {{floats({3})}, WEFT_CALL(stack(x, 1)), "tf.stack(x, 1)"},
      {{floats({2, 0}), floats({2, 0})}, WEFT_CALL(stack(x, 1)), "tf.stack(x, 1)"},
      {{arrangeWords(), arrangeWords()}, WEFT_CALL(stack(x, 1)), "tf.stack(x, 1)"},
      {{bools({5}), bools({5})}, WEFT_CALL(stack(x, -1)), "tf.stack(x, 1)"},
  };
  for (const int axis : {0, 1, 2}) {
    calls.push_back({{floats({2, 3}), floats({2, 3}), floats({2, 3})},
                     WEFT_CALL(stack(x, axis)),
                     fmt::format("tf.stack(x, {})", axis)});
  }
  return calls;
}

Calls unstackCalls() {
  return {
      {{floats({3})}, WEFT_CALL(unstack(x[0])), "tf.unstack(x[0])"},
      {{floats({2, 3, 2})}, WEFT_CALL(unstack(x[0], 1)), "tf.unstack(x[0], 1)"},
      {{floats({2, 3, 2})}, WEFT_CALL(unstack(x[0], -1)[1]), "tf.unstack(x[0], -1)[1]"},
      {{floats({2, 0})}, WEFT_CALL(unstack(x[0])), "tf.unstack(x[0])"},
      {{integers({0, 2}, 0, 1)}, WEFT_CALL(unstack(x[0])), "tf.unstack(x[0])"},
      {{arrangeWords()}, WEFT_CALL(unstack(x[0], 1)), "tf.unstack(x[0], 1)"},
  };
}

Calls splitCalls() {
  return {
      {{floats({6})}, WEFT_CALL(split(x[0], 3)), "tf.split(x[0], 3)"},
      {{floats({6})}, WEFT_CALL(split(x[0], {6})), "tf.split(x[0], [6])"},
      {{floats({2, 4})}, WEFT_CALL(split(x[0], 2, -1)[1]), "tf.split(x[0], 2, -1)[1]"},
      {{floats({2, 7})},
       WEFT_CALL(split(x[0], {2, -1, 0, 1}, 1)),
       "tf.split(x[0], [2, 4, 0, 1], 1)"},
      {{integers({5, 2}, -9, 9)}, WEFT_CALL(split(x[0], Index{-1, 2})), "tf.split(x[0], [3, 2])"},
      {{floats({0, 2})}, WEFT_CALL(split(x[0], 3)), "tf.split(x[0], 3)"},
  };
}

Calls addNCalls() {
  Tensors many(70);
  for (Tensor& each : many) each = integers({600}, -99, 99);
  return {
      {{floats({2})}, WEFT_CALL(addN(x)), "tf.addN(x)"},
      {{floats({2, 3}), floats({2, 3})},
       WEFT_CALL(addN({x[0], x[1], x[0]})),
       "tf.addN([x[0], x[1], x[0]])"},
      {many, WEFT_CALL(addN(x)), "tf.addN(x)"},
  };
}

Calls tileCalls() {
  const Index twos(9, 2);
  Calls calls{
      {{floats({})}, WEFT_CALL(tile(x[0], {})), "tf.tile(x[0], [])"},
      {{floats({2, 3})}, WEFT_CALL(tile(x[0], {0, 2})), "tf.zeros([0, 6])"},
      {{floats({5, 0})}, WEFT_CALL(tile(x[0], {2, int64_t{1} << 47})), "tf.zeros([10, 0])"},
      {{arrangeWords()}, WEFT_CALL(tile(x[0], {2, 2})), "tf.tile(x[0], [2, 2])"},
      {{floats({2, 2}), floats({2, 2})},
       WEFT_CALL(tile(complex(x[0], x[1]), {2, 3})),
       "x.map((part) => tf.tile(part, [2, 3]))"},
      {{bools({9, 1})}, WEFT_CALL(tile(x[0], {1, 4100})), "tf.tile(x[0], [1, 4100])", false},
      {{floats({3})}, WEFT_CALL(tile(x[0], 12000)), "tf.tile(x[0], [12000])", false},
      // Eighteen axes to walk along, which is past the highest rank.
      {{integers(twos, 0, 99)},
       WEFT_CALL(slice(tile(x[0], twos), Index(9, 1), twos)),
       "tf.reverse(x[0])"},
  };
  for (int i = 0; i < 12; ++i) {
    const Shape shape = dice().shape(8, 1, false);
    Index reps(shape.size(), 1);
    for (int k = 0; k < 2; ++k) reps[dice().between(0, shape.rank() - 1)] = dice().between(1, 3);
    calls.push_back({{floats(shape)},
                     WEFT_CALL(tile(x[0], reps)),
                     fmt::format("tf.tile(x[0], {})", arrangeList(reps))});
  }
  return calls;
}

Calls reverseCalls() {
  Calls calls{
      {{floats({})}, WEFT_CALL(reverse(x[0])), "tf.reverse(x[0])"},
      {{floats({2, 3})}, WEFT_CALL(reverse(x[0])), "tf.reverse(x[0])"},
      {{floats({2, 3})}, WEFT_CALL(reverse(x[0], -1)), "tf.reverse(x[0], -1)"},
      {{floats({2, 0})}, WEFT_CALL(reverse(x[0])), "tf.reverse(x[0])"},
      {{arrangeWords()},
       WEFT_CALL(reverse(x[0], 1)),
       "tf.tensor([['é', '', 'a'], ['f', 'e', 'dd']])"},
      {{bools({9, 4097})}, WEFT_CALL(reverse(x[0], 1)), "tf.reverse(x[0], 1)", false},
      {{floats({100, 120, 3})}, WEFT_CALL(reverse(x[0], 1)), "tf.reverse(x[0], 1)", false},
  };
  for (int i = 0; i < 12; ++i) {
    const Shape shape = dice().shape(24, 1, false);
    Index axes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (dice().oneIn(2)) axes.push_back(axis);
    }
    calls.push_back({{floats(shape)},
                     WEFT_CALL(reverse(x[0], axes)),
                     fmt::format("tf.reverse(x[0], {})", arrangeList(axes))});
  }
  return calls;
}

Call randomStridedSlice() {
  Shape shape;
  for (int64_t left = dice().between(1, 3); left > 0; --left) shape.append(dice().between(2, 5));
  Index begin;
  Index end;
  Index strides;
  StridedSliceOptions masks;
  for (int named = 0, bit = 1; named < shape.rank() && (bit == 1 || !dice().oneIn(6)); bit *= 2) {
    const int64_t direction = dice().oneIn(3) ? -1 : 1;
    begin.push_back(direction > 0 ? dice().between(-6, 1) : dice().between(-2, 6));
    end.push_back(direction > 0 ? dice().between(-2, 7) : dice().between(-7, 1));
    strides.push_back(direction * dice().between(1, 3));
    if (dice().oneIn(4)) masks.beginMask |= bit;
    if (dice().oneIn(3)) masks.endMask |= bit;
    if (masks.ellipsisMask == 0 && dice().oneIn(6)) {
      masks.ellipsisMask = bit;
    } else if (dice().oneIn(6)) {
      masks.newAxisMask |= bit;
    } else {
      ++named;
      if (!dice().oneIn(5)) continue;
      masks.shrinkAxisMask |= bit;
      begin.back() = dice().between(-2, 1);
      end.back() = begin.back() == -1 ? 9 : begin.back() + 1;
      strides.back() = 1;
    }
  }
  const auto written = [&](int ignored, int shrink) {
    return fmt::format("tf.stridedSlice(x[0], {}, {}, {}, {}, {}, {}, {}, {})", arrangeList(begin),
                       arrangeList(end), arrangeList(strides), masks.beginMask & ~ignored,
                       masks.endMask & ~ignored, masks.ellipsisMask, masks.newAxisMask, shrink);
  };
  // With a dropped axis and a stride, tfjs has the right shape but takes the wrong elements.
  return {{floats(shape)},
          WEFT_CALL(stridedSlice(x[0], begin, end, strides, masks)),
          fmt::format("tf.reshape({}, {}.shape)", written(masks.shrinkAxisMask, 0),
                      written(0, masks.shrinkAxisMask))};
}

Calls stridedSliceCalls() {
  constexpr int64_t kFar = std::numeric_limits<int64_t>::max();
  Calls calls{
      {{floats({4, 3})}, WEFT_CALL(stridedSlice(x[0], 1, kFar)), "tf.slice(x[0], 1)"},
      {{floats({4, 3})}, WEFT_CALL(stridedSlice(x[0], 2, -kFar, -kFar)), "tf.slice(x[0], 2, 1)"},
      {{floats({0, 3})}, WEFT_CALL(stridedSlice(x[0], 5, -5, -1)), "x[0]"},
      {{floats({})},
       WEFT_CALL(stridedSlice(x[0], {0}, {0}, {}, {.newAxisMask = 1})),
       "tf.reshape(x[0], [1])"},
      {{arrangeWords()},
       WEFT_CALL(stridedSlice(x[0], {0, 2}, {2, -4}, {1, -2})),
       "tf.tensor([['é', 'a'], ['f', 'dd']])"},
      {{floats({3, 3}), floats({3, 3})},
       WEFT_CALL(stridedSlice(complex(x[0], x[1]), {2, 0}, {-9, 3}, {-2, 2})),
       "x.map((part) => tf.stridedSlice(part, [2, 0], [-9, 3], [-2, 2]))"},
      {{integers({260, 261}, 0, 999)},
       WEFT_CALL(stridedSlice(x[0], {-1, 1}, {0, 261}, {-1, 2})),
       "tf.stridedSlice(x[0], [-1, 1], [0, 261], [-1, 2])"},
  };
  for (int i = 0; i < 60; ++i) {
    calls.push_back(randomStridedSlice());
    calls.back().isSmooth = i % 3 == 0;  // Finite differences of them all take seconds.
  }
  return calls;
}

Calls mirrorPadCalls() {
  Calls calls{
      {{integers({0, 2}, 0, 9)},
       WEFT_CALL(mirrorPad(x[0], {{0, 0}, {1, 1}}, "reflect")),
       "tf.zeros([0, 4], 'int32')"},
      {{tensor({"a", "b"})},
       WEFT_CALL(mirrorPad(x[0], {{1, 2}}, "symmetric")),
       "tf.tensor(['a', 'a', 'b', 'b', 'a'])"},
      {{floats({90, 110, 3})},
       WEFT_CALL(mirrorPad(x[0], {{7, 2}, {3, 9}, {0, 0}}, "reflect")),
       "tf.mirrorPad(x[0], [[7, 2], [3, 9], [0, 0]], 'reflect')",
       false},
  };
  for (int i = 0; i < 12; ++i) {
    const std::string mode = i % 2 == 0 ? "symmetric" : "reflect";
    Shape shape;
    std::vector<std::array<int64_t, 2>> paddings(1 + i % 3);
    std::string written;
    for (auto& [before, after] : paddings) {
      const int64_t length = dice().between(1, 3);
      shape.append(length);
      before = dice().between(0, length - i % 2);
      after = dice().between(0, length - i % 2);
      written += arrangeList({before, after}) + ",";
    }
    calls.push_back({{floats(shape)},
                     WEFT_CALL(mirrorPad(x[0], paddings, mode)),
                     fmt::format("tf.mirrorPad(x[0], [{}], '{}')", written, mode)});
  }
  return calls;
}

/// Calls of `spaceToBatchND`, or of its inverse.
Calls blockCalls(bool toBatch) {
  const auto op = toBatch ? spaceToBatchND : batchToSpaceND;
  const std::string name = toBatch ? "tf.spaceToBatchND" : "tf.batchToSpaceND";
  Calls calls{
      {{integers({4, 60, 50, 3}, 0, 999)},
       WEFT_CALL(op(x[0], {2, 2}, {{0, 0}, {0, 0}})),
       name + "(x[0], [2, 2], [[0, 0], [0, 0]])"},
      {{floats({0, 4})},
       WEFT_CALL(op(x[0], 2, {{1, 1}})),
       toBatch ? "tf.zeros([0, 3])" : "tf.zeros([0, 6])"},
  };
  for (int i = 0; i < 9; ++i) {
    Index block(1 + i % 3);
    std::vector<std::array<int64_t, 2>> margins;
    std::string written;
    Shape shape{1 + i % 2};
    for (int64_t& side : block) {
      side = dice().between(1, block.size() == 3 ? 2 : 3);
      const int64_t count = dice().between(1, 2);
      const int64_t before = dice().between(0, side - 1);
      const int64_t after = dice().between(0, count * side - before - 1);
      margins.push_back({before, after});
      written += arrangeList({before, after}) + ",";
      shape.append(toBatch ? count * side - before - after : count);
      if (!toBatch) shape[0] *= side;
    }
    for (int left = i / 3; left > 0; --left) shape.append(left);
    calls.push_back({{floats(shape)},
                     WEFT_CALL(op(x[0], block, margins)),
                     fmt::format("{}(x[0], {}, [{}])", name, arrangeList(block), written)});
  }
  return calls;
}

Calls depthToSpaceCalls() {
  return {
      {{floats({2, 1, 3, 8})}, WEFT_CALL(depthToSpace(x[0], 2)), "tf.depthToSpace(x[0], 2)"},
      {{floats({1, 2, 2, 9})}, WEFT_CALL(depthToSpace(x[0], 3)), "tf.depthToSpace(x[0], 3)"},
      {{floats({1, 2, 2, 0})}, WEFT_CALL(depthToSpace(x[0], 3)), "tf.zeros([1, 6, 6, 0])"},
      // tfjs's cpu backend takes only NHWC.
      {{floats({2, 8, 2, 3})},
       WEFT_CALL(depthToSpace(x[0], 2, DataFormat::channelsFirst)),
       "tf.transpose(tf.depthToSpace(tf.transpose(x[0], [0, 2, 3, 1]), 2), [0, 3, 1, 2])"},
      {{floats({1, 50, 60, 12})},
       WEFT_CALL(depthToSpace(x[0], 2)),
       "tf.depthToSpace(x[0], 2)",
       false},
  };
}

Calls broadcastArgsCalls() {
  const auto of = [](const Literal& s0, const Literal& s1) {
    return Call{{tensor(s0, DType::int32), tensor(s1, DType::int32)},
                WEFT_CALL(broadcastArgs(x[0], x[1])),
                "tf.broadcastArgs(x[0], x[1])"};
  };
  return {of({2, 1, 3}, {5, 1}), of({}, {4}), of({1, 0}, {3, 1}), of({1, -1}, {3, 1, 1})};
}

Calls cloneCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(clone(x[0])), "tf.clone(x[0])"},
      {{floats({2})}, WEFT_CALL(runKernel("Identity", x)), "tf.clone(x[0])"},
      {{tensor({{"a", "", "é"}, {"dd", "e", "f"}})}, WEFT_CALL(clone(x[0])), "tf.clone(x[0])"},
  };
}

Calls ensureShapeCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(ensureShape(x[0], {-1, 3})), "tf.ensureShape(x[0], [null, 3])"}};
}

std::vector<OpRow> arrangeRows() {
  return {
      {.name = "broadcastArgs",
       .calls = broadcastArgsCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(broadcastArgs(tensor(Index{2}), tensor(Index{3})), "[2]", "[3]"),
                    WEFT_REFUSAL(broadcastArgs(tensor(Index{-2}), tensor(Index{1})), "negative"),
                    WEFT_REFUSAL(broadcastArgs(ones({1}), {1}), "broadcastArgs", "'s0'", "int32")}},
      {.name = "clone", .calls = cloneCalls, .refusals = {WEFT_REFUSAL(clone(Tensor()), "clone")}},
      {.name = "ensureShape",
       .calls = ensureShapeCalls,
       .refusals = {WEFT_REFUSAL(ensureShape(ones({2, 3}), {-1, 2}), "[2,3]", "[-1,2]"),
                    WEFT_REFUSAL(ensureShape(ones({2, 3}), {2}), "ensureShape", "[2]")}},
      {.name = "stack",
       .calls = stackCalls,
       .refusals = {WEFT_REFUSAL(stack({}), "stack", "at least one"),
                    WEFT_REFUSAL(stack({ones({2}), ones({3})}), "stack", "[2]", "[3]"),
                    WEFT_REFUSAL(stack({ones({2}), bools({2})}), "stack", "bool", "float32"),
                    WEFT_REFUSAL(stack({ones({2})}, 2), "stack", "axis 2")}},
      {.name = "unstack",
       .calls = unstackCalls,
       .refusals = {WEFT_REFUSAL(unstack(1), "unstack", "rank 0"),
                    WEFT_REFUSAL(unstack(ones({int64_t{1} << 40, 0})), "unstack", "limit")}},
      {.name = "split",
       .calls = splitCalls,
       .refusals = {WEFT_REFUSAL(split(ones({5}), 2), "split", "[5]", "2 equal parts"),
                    WEFT_REFUSAL(split(ones({5}), 0), "split", "0 equal parts"),
                    WEFT_REFUSAL(split(ones({0}), int64_t{1} << 40), "split", "limit"),
                    WEFT_REFUSAL(split(ones({5}), {2, 2}), "split", "4", "[5]"),
                    WEFT_REFUSAL(split(ones({5}), {6, -1}), "split", "more than", "[5]"),
                    WEFT_REFUSAL(split(ones({5}), {-1, -1}), "split", "only one")}},
      {.name = "addN",
       .calls = addNCalls,
       .refusals = {WEFT_REFUSAL(addN({}), "addN", "at least one"),
                    WEFT_REFUSAL(addN({ones({2}), ones({1})}), "addN", "[2]", "[1]"),
                    WEFT_REFUSAL(addN({arrangeWords()}), "addN", "string")}},
      {.name = "tile",
       .calls = tileCalls,
       .refusals = {WEFT_REFUSAL(tile(ones({2}), {1, 2}), "tile", "2 axes", "[2]"),
                    WEFT_REFUSAL(tile(ones({2}), -1), "tile", "-1"),
                    WEFT_REFUSAL(tile(ones({4096}), int64_t{1} << 53), "tile", "limit")}},
      {.name = "reverse",
       .calls = reverseCalls,
       .refusals = {WEFT_REFUSAL(reverse(ones({2}), 1), "reverse", "axis 1"),
                    WEFT_REFUSAL(reverse(ones({2}), {0, -1}), "reverse", "twice")}},
      {.name = "stridedSlice",
       .calls = stridedSliceCalls,
       .refusals = {WEFT_REFUSAL(stridedSlice(ones({2}), {0}, {1}, {0}), "stridedSlice", "is 0"),
                    WEFT_REFUSAL(stridedSlice(ones({2}), {0, 0}, {1}), "equally long"),
                    WEFT_REFUSAL(stridedSlice(ones({2}), {0, 0}, {1, 1}), "2 axes", "[2]"),
                    WEFT_REFUSAL(stridedSlice(ones({2}), 2, 3, 1, {.shrinkAxisMask = 1}), "index 2",
                                 "[2]"),
                    WEFT_REFUSAL(stridedSlice(ones({2}), {0, 0}, {1, 1}, {}, {.ellipsisMask = 3}),
                                 "ellipsisMask 3")}},
      {.name = "mirrorPad",
       .calls = mirrorPadCalls,
       .refusals = {WEFT_REFUSAL(mirrorPad(ones({2}), {{2, 0}}, "reflect"), "mirrorPad", "[2]"),
                    WEFT_REFUSAL(mirrorPad(ones({2}), {{0, 3}}, "symmetric"), "padding of 3"),
                    WEFT_REFUSAL(mirrorPad(ones({2}), {{0, -1}}, "reflect"), "padding -1"),
                    WEFT_REFUSAL(mirrorPad(ones({2}), {{0, 0}}, "wrap"), "mirrorPad", "'wrap'")}},
      {.name = "spaceToBatchND",
       .calls = [] { return blockCalls(true); },
       .refusals = {WEFT_REFUSAL(spaceToBatchND(ones({1, 4}), 2, {{1, 0}}), "[1,5]", "[2]"),
                    WEFT_REFUSAL(spaceToBatchND(ones({1, 4}), {0}, {{0, 0}}), "length of 0"),
                    WEFT_REFUSAL(spaceToBatchND(ones({4}), 2, {{0, 0}}), "spaceToBatchND", "[4]")}},
      {.name = "batchToSpaceND",
       .calls = [] { return blockCalls(false); },
       .refusals = {WEFT_REFUSAL(batchToSpaceND(ones({3, 1}), 2, {{0, 0}}), "[3,1]", "multiple"),
                    WEFT_REFUSAL(batchToSpaceND(ones({2, 1}), 2, {{2, 1}}), "crops of 2 and 1"),
                    WEFT_REFUSAL(batchToSpaceND(ones({2, 1}), 2, {{-1, 0}}), "crop -1 on axis 1")}},
      {.name = "depthToSpace",
       .calls = depthToSpaceCalls,
       .refusals = {WEFT_REFUSAL(depthToSpace(ones({1, 1, 1, 6}), 2), "depthToSpace", "6 channels"),
                    WEFT_REFUSAL(depthToSpace(ones({1, 1, 1, 4}), 1), "blockSize"),
                    WEFT_REFUSAL(runKernel("DepthToSpace", {ones({1, 1, 1, 4})},
                                           {{"blockSize", 2}, {"dataFormat", "HWC"}}),
                                 "'HWC'"),
                    WEFT_REFUSAL(depthToSpace(ones({4}), 2), "rank 4")}},
  };
}

const OpRows kArrangeRows(arrangeRows);

}  // namespace
}  // namespace weft::test
