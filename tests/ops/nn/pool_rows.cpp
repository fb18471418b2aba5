#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

using PoolOp = Tensor (*)(const Tensor&, const Spatial&, const Spatial&, const Padding&,
                          Choice<RoundingMode>);

std::string jsList(const Spatial& numbers) { return toString(Shape(numbers)); }

Spatial drawSpatial(int rank, int64_t low, int64_t high) {
  Spatial numbers;
  numbers.resize(rank);
  for (int64_t& number : numbers) number = dice().between(low, high);
  return numbers;
}

/// A batch of 1 or 2, or a lone image.
Tensor drawImages(int rank, int64_t channels) {
  Shape shape;
  if (!dice().oneIn(4)) shape.append(dice().between(1, 2));
  for (const int64_t length : drawSpatial(rank, 3, rank == 2 ? 7 : 4)) shape.append(length);
  shape.append(channels);
  return floats(shape);
}

/// Random calls in which every window reaches the input.
Calls poolingSweep(PoolOp op, std::string_view name, int rank) {
  Calls calls;
  for (int i = 0; i < 12; ++i) {
    const bool isInNumbers = i % 2 == 0;
    // tfjs pads by a number only for square windows, and in 3D it makes "same" padding negative.
    const Spatial size =
        isInNumbers ? Spatial(std::vector<int64_t>(rank, 3)) : drawSpatial(rank, 2, 3);
    const Spatial strides =
        isInNumbers ? Spatial(std::vector<int64_t>(rank, 2)) : drawSpatial(rank, 1, 2);
    const std::string kind = i % 4 == 1 ? "same" : "valid";
    const int amount = i % 4 / 2;
    const Padding pad = isInNumbers ? Padding(amount) : Padding(kind);
    const auto rounding = static_cast<RoundingMode>(isInNumbers ? i % 3 : 0);
    const std::string rest =
        isInNumbers ? fmt::format("{}, '{}'", amount, std::array{"floor", "round", "ceil"}[i % 3])
                    : fmt::format("'{}'", kind);
    calls.push_back(
        {{drawImages(rank, std::array{1, 2, 3, 5}[i / 3])},
         WEFT_CALL(op(x[0], size, strides, pad, rounding)),
         fmt::format("tf.{}(x[0], {}, {}, {})", name, jsList(size), jsList(strides), rest)});
  }
  const auto add = [&](const Shape& shape, int64_t size, int64_t stride) {
    calls.push_back({{floats(shape)},
                     WEFT_CALL(op(x[0], size, stride, "same", RoundingMode::floor)),
                     fmt::format("tf.{}(x[0], {}, {}, 'same')", name, size, stride),
                     shape.elements() > 0 && shape.elements() < 200});
  };
  add(rank == 2 ? Shape{2, 19, 21, 19} : Shape{2, 5, 7, 6, 17}, 3, 2);
  add(rank == 2 ? Shape{1, 5, 6, 2} : Shape{1, 3, 3, 4, 2}, 5, 1);
  // Each count of vectors in a group, full and not, for vectors of 4, 8 and 16 lanes.
  for (const int64_t channels : {4, 8, 9, 16, 24, 25, 32, 33, 48, 49, 64, 65}) {
    add(rank == 2 ? Shape{1, 7, 8, channels} : Shape{1, 4, 4, 4, channels}, 4, 3);
  }
  // Some windows, and then all, are wholly in the padding. tfjs's mean of those is 0 only in 3D.
  for (const int64_t height : {2, 0}) {
    const bool viaDepth = name == "avgPool";
    calls.push_back({{floats(rank == 2 ? Shape{1, height, 2, 1} : Shape{1, 1, height, 2, 1})},
                     WEFT_CALL(op(x[0], 2, 1, 2, RoundingMode::floor)),
                     viaDepth
                         ? "tf.unstack(tf.avgPool3d(tf.expandDims(x[0]), [1, 2, 2], 1, 2), 1)[2]"
                         : fmt::format("tf.{}(x[0], 2, 1, 2)", name),
                     false});
  }
  add(rank == 2 ? Shape{0, 3, 3, 2} : Shape{0, 3, 3, 3, 2}, 2, 1);
  return calls;
}

/// Calls that only the 2D ops take.
Calls planePoolingCalls(PoolOp op, std::string_view name) {
  constexpr auto kFloor = RoundingMode::floor;
  Calls calls = poolingSweep(op, name, 2);
  const auto add = [&](const Tensor& input, const Spatial& size, const Spatial& strides,
                       const Padding& pad, std::string_view tfjs, bool isSmooth = true) {
    calls.push_back({{input},
                     WEFT_CALL(op(x[0], size, strides, pad, kFloor)),
                     fmt::format(fmt::runtime(tfjs), name),
                     isSmooth});
  };
  add(floats({4, 5, 2}), {3, 2}, {1, 2}, {{1, 2}, {0, 1}},
      "tf.{}(x[0], [3, 2], [1, 2], [[0, 0], [1, 2], [0, 1], [0, 0]])");
  add(floats({7, 8, 2}), {1, 2}, 3, "same", "tf.{}(x[0], [1, 2], 3, 'same')");
  // tfjs takes a window of 1 that keeps the shape for no pooling at all.
  add(floats({3, 3, 2}), 1, 2, {{0, 2}, {0, 2}},
      fmt::format("tf.pad(tf.{{}}(x[0], 1, 2, 0), [[0, 1], [0, 1], [0, 0]], {})",
                  name == "avgPool" ? "0" : "-Infinity"),
      false);
  add(floats({3, 2, 2}), 1 << 30, 1, "same", "tf.{}(x[0], 9, 1, 'same')");
  add(tensor({1, kNaN, kNaN, kNaN, -kInf, kInf, 2, -kInf}, Shape{1, 8, 1}), {1, 2}, 1, "valid",
      "tf.{}(x[0], [1, 2], 1, 'valid')", false);
  return calls;
}

Calls maxPoolCalls() {
  Calls calls = planePoolingCalls(maxPool, "maxPool");
  for (const Tensor& input : {integers({4, 5, 3}, -16777300, -16777200), bools({4, 5, 3})}) {
    calls.push_back(
        {{input}, WEFT_CALL(maxPool(x[0], 2, 1, "same")), "tf.maxPool(x[0], 2, 1, 'same')"});
  }
  return calls;
}

Calls argmaxCalls() {
  Calls calls;
  const auto add = [&](const Tensor& input, int64_t size, int64_t stride, bool isSmooth) {
    for (const bool withBatch : {false, true}) {
      const auto both = [=](const Tensors& x) -> Outputs {
        const PooledMaxima maxima = maxPoolWithArgmax(x[0], size, stride, "same", withBatch);
        return {maxima.result, maxima.indexes};
      };
      calls.push_back(
          {{input},
           both,
           fmt::format("tf.maxPoolWithArgmax(x[0], {}, {}, 'same', {})", size, stride, withBatch),
           isSmooth});
    }
  };
  add(floats({2, 4, 5, 3}), 2, 1, true);
  add(integers({2, 4, 5, 9}, 0, 2), 3, 2, false);
  add(integers({3, 16, 15, 17}, 0, 3).cast(DType::float32), 3, 2, false);
  add(tensor({kNaN, kNaN, 1, kNaN}, Shape{1, 1, 4, 1}), 2, 1, false);
  return calls;
}

Calls poolCalls() {
  Calls calls;
  for (const PoolingType type : {PoolingType::avg, PoolingType::max}) {
    const char* name = type == PoolingType::avg ? "avg" : "max";
    calls.push_back({{floats({2, 6, 7, 2})},
                     WEFT_CALL(pool(x[0], {2, 3}, type, "valid", {.dilations = {3, 2}})),
                     fmt::format("tf.pool(x[0], [2, 3], '{}', 'valid', [3, 2])", name)});
    calls.push_back(
        {{floats({5, 5, 2})},
         WEFT_CALL(pool(x[0], 3, type, 1, {.strides = 3, .dimRoundingMode = RoundingMode::round})),
         fmt::format("tf.pool(x[0], 3, '{}', 1, 1, 3, 'round')", name)});
    // tfjs pads a dilated window with zeros, so this pools the even and odd rows apart.
    calls.push_back(
        {{floats({6, 1, 2})},
         WEFT_CALL(pool(x[0], {3, 1}, type, "same", {.dilations = 2})),
         fmt::format(
             "tf.reshape(tf.{}Pool(tf.reshape(x[0], [3, 2, 2]), [3, 1], 1, 'same'), [6, 1, 2])",
             name)});
  }
  return calls;
}

Calls dilationCalls() {
  const auto same = WEFT_CALL(dilation2d(x[0], x[1], 1, "same"));
  const std::string plain = "tf.dilation2d(x[0], x[1], 1, 'same')";
  Calls calls{
      {{floats({2, 12, 11, 17}), floats({3, 3, 17})}, same, plain, false},
      {{integers({3, 4, 2}, 1 << 25, 1 << 26), integers({2, 2, 2}, -9, 9)}, same, plain},
      {{integers({3, 4, 2}, 0, 9), floats({2, 2, 2})},
       same,
       "tf.dilation2d(tf.cast(x[0], 'float32'), x[1], 1, 'same')"},
      {{tensor({1, kNaN, 2, -kInf}, Shape{1, 4, 1}), zeros({1, 2, 1})},
       same,
       "tf.tensor([NaN, NaN, x[0].dataSync()[2], -Infinity], [1, 4, 1])",
       false},
      {{zeros({0, 2, 2, 1}), floats({2, 2, 1})}, same, "x[0]", false},
  };
  for (int i = 0; i < 10; ++i) {
    const int64_t channels = dice().between(1, 5);
    const Spatial strides = drawSpatial(2, 1, 2);
    const Spatial dilations = drawSpatial(2, 1, 2);
    const std::string pad = i % 2 == 0 ? "same" : "valid";
    const Spatial size = drawSpatial(2, 1, i % 2 == 0 ? 3 : 2);
    calls.push_back({{drawImages(2, channels), floats({size[0], size[1], channels})},
                     WEFT_CALL(dilation2d(x[0], x[1], strides, pad, dilations)),
                     fmt::format("tf.dilation2d(x[0], x[1], {}, '{}', {})", jsList(strides), pad,
                                 jsList(dilations))});
  }
  return calls;
}

std::vector<OpRow> poolRows() {
  return {
      {.name = "avgPool",
       .calls = [] { return planePoolingCalls(avgPool, "avgPool"); },
       .refusals = {WEFT_REFUSAL(avgPool(ones({2, 2}), 1, 1, 0), "avgPool", "[2,2]"),
                    WEFT_REFUSAL(avgPool(ones({2, 2, 1}, DType::int32), 1, 1, 0), "avgPool",
                                 "int32"),
                    WEFT_REFUSAL(avgPool(ones({2, 2, 1}), 0, 1, 0), "avgPool", "size", "0")}},
      {.name = "avgPool3d",
       .calls = [] { return poolingSweep(avgPool3d, "avgPool3d", 3); },
       .refusals = {WEFT_REFUSAL(avgPool3d(ones({2, 2, 2, 1}), 1, 0, 0), "avgPool3d", "strides")}},
      {.name = "maxPool",
       .calls = maxPoolCalls,
       .refusals = {WEFT_REFUSAL(maxPool(fill({2, 2, 1}, "a"), 1, 1, 0), "maxPool", "string"),
                    WEFT_REFUSAL(maxPool(ones({2, 2, 1}), 1, 1, "full"), "maxPool", "'full'")}},
      {.name = "maxPool3d",
       .calls = [] { return poolingSweep(maxPool3d, "maxPool3d", 3); },
       .refusals = {WEFT_REFUSAL(maxPool3d(ones({2, 2, 1}), 1, 1, 0), "maxPool3d", "[2,2,1]")}},
      {.name = "maxPoolWithArgmax",
       .calls = argmaxCalls,
       .refusals = {WEFT_REFUSAL(maxPoolWithArgmax(ones({2, 2, 1}), 1, 1, 0), "maxPool", "[2,2,1]"),
                    WEFT_REFUSAL(maxPoolWithArgmax(zeros({0, 1 << 16, 1 << 16, 1}), 1, 1, 0),
                                 "maxPool", "int32")}},
      {.name = "pool",
       .calls = poolCalls,
       .refusals = {WEFT_REFUSAL(pool(ones({9, 9, 1}), 2, PoolingType::max, 0, {2, 3}), "maxPool",
                                 "stride 3", "dilation 2")}},
      {.name = "dilation2d",
       .calls = dilationCalls,
       .refusals = {WEFT_REFUSAL(dilation2d(ones({2, 2, 1}), ones({2, 2}), 1, 0), "dilation2d",
                                 "filter", "[2,2]"),
                    WEFT_REFUSAL(dilation2d(ones({2, 2, 1}), ones({1, 1, 3}), 1, 0), "dilation2d",
                                 "channels", "[1,1,3]")}},
  };
}

const OpRows kPoolRows([] { return alsoInFloat64(poolRows()); });

}  // namespace
}  // namespace weft::test
