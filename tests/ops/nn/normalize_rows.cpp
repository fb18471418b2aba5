#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

/// Calls of softmax or logSoftmax. tfjs has them for the last axis only.
Calls logitCalls(Tensor (*op)(const Tensor&, int), const std::string& name) {
  const std::string last = fmt::format("tf.{}(x[0])", name);
  const auto alongLast = WEFT_CALL(op(x[0], -1));
  Calls calls{
      {{floats({7})}, alongLast, last},
      {{floats({2, 3, 5})}, WEFT_CALL(op(x[0], 2)), last},
      {{floats({3, 1})}, alongLast, last},
      {{floats({4, 3})},
       WEFT_CALL(op(x[0], 0)),
       fmt::format("tf.transpose(tf.{}(tf.transpose(x[0])))", name)},
      {{floats({40, 1001})}, alongLast, last, false},
      {{tensor({{1000, 999, -1000}, {-1000, -1001, -kInf}})}, alongLast, last, false},
      {{tensor({{1, kNaN}, {kInf, 1}, {-kInf, -kInf}, {1, 2}})}, alongLast, last, false},
      {{zeros({2, 0})}, alongLast, "x[0]", false},
  };
  // Slabs that share a block, fill it and span blocks, and slabs that are cut into strips.
  for (const Shape& shape :
       {Shape{1030, 2, 1}, Shape{150, 5, 3}, Shape{2, 2048, 1}, Shape{2, 2049, 1}, Shape{2, 70, 31},
        Shape{1, 3, 512}, Shape{2, 3, 513}, Shape{2, 1, 1030}}) {
    calls.push_back(
        {{floats(shape)},
         WEFT_CALL(op(x[0], 1)),
         fmt::format("tf.transpose(tf.{}(tf.transpose(x[0], [0, 2, 1])), [0, 2, 1])", name),
         false});
  }
  return calls;
}

Calls batchNormCalls() {
  const auto inputsOf = [](const Shape& shape, const Shape& each) {
    return Tensors{floats(shape), floats(each), floats(each, {0.5, 2}), floats(each), floats(each)};
  };
  const auto withAll = WEFT_CALL(batchNorm(x[0], x[1], x[2], {.offset = x[3], .scale = x[4]}));
  const std::string all = "tf.batchNorm(...x)";
  return {
      {inputsOf({2, 3, 2, 5}, {5}), withAll, all},
      {inputsOf({2, 1, 2, 2, 3}, {3}), withAll, all},
      {inputsOf({3, 4}, {3, 4}), withAll, all},
      {inputsOf({4}, {}), withAll, all},
      {inputsOf({2, 3, 4}, {3, 1}), withAll,
       "tf.add(tf.mul(tf.div(tf.sub(x[0], x[1]), tf.sqrt(tf.add(x[2], 0.001))), x[4]), x[3])"},
      {inputsOf({3, 4}, {4}), WEFT_CALL(batchNorm(x[0], x[1], x[2])),
       "tf.batchNorm(x[0], x[1], x[2])"},
      {inputsOf({3, 4}, {4}), WEFT_CALL(batchNorm(x[0], x[1], x[2], {.offset = x[3]})),
       "tf.batchNorm(x[0], x[1], x[2], x[3])"},
      {inputsOf({3, 4}, {4}),
       WEFT_CALL(batchNorm(x[0], x[1], x[2], {.scale = x[4], .varianceEpsilon = 0.25})),
       "tf.batchNorm(x[0], x[1], x[2], undefined, x[4], 0.25)"},
      {{floats({9, 3}) + 1e5, floats({3}) + 1e5, floats({3}, {0.5, 2}), floats({3}), floats({3})},
       withAll,
       all,
       false},
      {{integers({2, 3}, 0, 9), floats({3}), floats({3}, {0.5, 2})},
       WEFT_CALL(batchNorm(x[0], x[1], x[2])),
       "tf.batchNorm(tf.cast(x[0], 'float32'), x[1], x[2])"},
      {inputsOf({1, 40, 40, 24}, {24}), withAll, all, false},
      {inputsOf({0, 3}, {3}), withAll, all, false},
  };
}

Calls localResponseCalls() {
  const auto plain = WEFT_CALL(localResponseNormalization(x[0]));
  const std::string byDefault = "tf.localResponseNormalization(x[0])";
  Calls calls{
      {{floats({2, 2, 2, 13})}, plain, byDefault},
      {{floats({1, 30, 30, 40})}, plain, byDefault, false},
      {{zeros({2, 2, 0})}, plain, byDefault, false},
      {{tensor({{{kNaN, 1, 2, 3, 1e15, 4, 5, 6, 7, kInf}}})},
       WEFT_CALL(localResponseNormalization(x[0], {.depthRadius = 1})),
       "tf.localResponseNormalization(x[0], 1)",
       false},
  };
  for (const int64_t radius : {7, 8}) {
    calls.push_back({{floats({2, 1, 9 + radius})},
                     WEFT_CALL(localResponseNormalization(x[0], {radius, 2, 0.5, 0.6})),
                     fmt::format("tf.localResponseNormalization(x[0], {}, 2, .5, .6)", radius)});
  }
  for (const int64_t radius : {0, 1, 2, 4, 1 << 30}) {
    for (const int64_t channels : {1, 4, 5, 6}) {
      calls.push_back({{floats({2, 1, channels})},
                       WEFT_CALL(localResponseNormalization(x[0], {radius, 2, 0.5, 0.75})),
                       fmt::format("tf.localResponseNormalization(x[0], {}, 2, .5, .75)", radius)});
    }
  }
  return calls;
}

std::vector<OpRow> normalizeRows() {
  return {
      {.name = "softmax",
       .calls = [] { return logitCalls(softmax, "softmax"); },
       .refusals = {WEFT_REFUSAL(softmax({1, 2}, 1), "softmax", "axis 1"),
                    WEFT_REFUSAL(softmax(ints({1, 2})), "softmax", "logits", "int32")}},
      {.name = "logSoftmax",
       .calls = [] { return logitCalls(logSoftmax, "logSoftmax"); },
       .refusals = {WEFT_REFUSAL(logSoftmax({1, 2}, -2), "logSoftmax", "axis -2"),
                    WEFT_REFUSAL(logSoftmax(tensor({"a"})), "logSoftmax", "logits", "string")}},
      {.name = "batchNorm",
       .calls = batchNormCalls,
       .refusals = {WEFT_REFUSAL(batchNorm({1, 2}, {1, 2, 3}, 1), "batchNorm", "mean", "[3]"),
                    WEFT_REFUSAL(batchNorm({1, 2}, 0, 1, {.scale = ones({2, 2})}), "batchNorm",
                                 "scale", "[2,2]")}},
      {.name = "localResponseNormalization",
       .calls = localResponseCalls,
       .refusals = {WEFT_REFUSAL(localResponseNormalization(ones({2, 2})),
                                 "localResponseNormalization", "[2,2]"),
                    WEFT_REFUSAL(localResponseNormalization(ones({1, 1, 2}), {.depthRadius = -1}),
                                 "localResponseNormalization", "depthRadius -1")}},
      {.name = "EluGrad",
       .calls =
           [] {
             return Calls{{{floats({3, 7}), floats({3, 7}, {-1, 1})},
                           WEFT_CALL(runKernel("EluGrad", x)),
                           "tf.engine().runKernel('EluGrad', {dy: x[0], y: x[1]})"}};
           },
       .refusals = {WEFT_REFUSAL(runKernel("EluGrad", {ones({2}), ones({3})}), "eluGrad", "[2]")}},
  };
}

const OpRows kNormalizeRows([] { return alsoInFloat64(normalizeRows()); });

}  // namespace
}  // namespace weft::test
