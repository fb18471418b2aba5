#include "ir/nn/attention.h"

#include <cmath>

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

constexpr std::string_view kAttention = Attention::kSchema.function;

/// A tensor of heads, whichever way its axes are ordered.
struct Heads {
  Heads(const Shape& shape, bool isSwapped)
      : batch(shape.rank() == 4 ? shape[0] : 1),
        count(shape[isSwapped ? -2 : -3]),
        length(shape[isSwapped ? -3 : -2]),
        size(shape[-1]) {
    const Shape all = stretchedStrides(shape, 4);
    strides = {all[0], all[isSwapped ? 2 : 1], all[isSwapped ? 1 : 2]};
  }

  int64_t batch;
  int64_t count;
  int64_t length;
  int64_t size;
  HeadStrides strides;
};

void planMask(const TensorType& mask, const TensorType& scores, AttentionPlan& plan) {
  if (isAbsent(mask.shape)) return;
  const bool isBoolean = mask.dtype == DType::boolean;
  if (!isBoolean && mask.dtype != scores.dtype) {
    fail(kAttention, "argument 'mask' must be bool or {}, but is {}", scores.dtype, mask.dtype);
  }
  if (!broadcastsTo(mask.shape, scores.shape)) {
    fail(kAttention, "a mask of shape {} does not broadcast to the scores, which are {}",
         mask.shape, scores.shape);
  }
  const Shape strides = stretchedStrides(mask.shape, 4);
  plan.maskKind = isBoolean ? AttentionPlan::Mask::boolean : AttentionPlan::Mask::additive;
  plan.mask = {strides[0], strides[1], strides[2]};
  plan.maskStep = strides[3];
}

}  // namespace

AttentionPlan Attention::infer(Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  expectFloating(kAttention, "query", dtype);
  if (shape.rank() != 3 && shape.rank() != 4) {
    fail(kAttention, "argument 'query' must have rank 3 or 4, but has shape {}", shape);
  }
  for (const size_t i : {1, 2}) {
    expectDType(kAttention, i == 1 ? "key" : "value", inputs[i].dtype, dtype);
    expectRank(kAttention, i == 1 ? "key" : "value", inputs[i].shape, shape.rank());
  }
  if (scale && !std::isfinite(*scale)) fail(kAttention, "scale must be finite, but is {}", *scale);

  const Heads q(shape, swapsQuery);
  const Heads k(inputs[1].shape, swapsKey);
  const Heads v(inputs[2].shape, swapsValue);
  const auto expect = [&](bool holds, std::string_view otherwise) {
    if (holds) return;
    fail(kAttention, "query {}, key {} and value {} don't fit: {}", shape, inputs[1].shape,
         inputs[2].shape, otherwise);
  };
  const auto common = [&](int64_t a, int64_t b, std::string_view otherwise) {
    expect(a == b || a == 1 || b == 1, otherwise);
    return a == 1 ? b : a;
  };
  expect(q.size == k.size, "a query and a key differ in size");
  expect(k.length == v.length, "keys and values differ in length");
  const int64_t batch =
      common(q.batch, common(k.batch, v.batch, "their batches differ"), "their batches differ");
  const int64_t keyHeads = common(k.count, v.count, "keys and values differ in heads");
  const int64_t heads = q.count == 1 ? keyHeads : q.count;
  expect(heads == keyHeads || (keyHeads > 0 && heads % keyHeads == 0),
         "the heads of queries are no multiple of those of keys");

  const auto shaped = [&, rank = shape.rank()](int64_t a, int64_t b, int64_t last) {
    return rank == 4 ? Shape{batch, a, b, last} : Shape{a, b, last};
  };
  const Shape result =
      swapsResult ? shaped(q.length, heads, v.size) : shaped(heads, q.length, v.size);
  checkedSize(kAttention, result);
  AttentionPlan plan{{{dtype, result}},
                     batch,
                     heads,
                     keyHeads,
                     q.length,
                     k.length,
                     q.size,
                     v.size,
                     scale.value_or(1 / std::sqrt(std::max<double>(q.size, 1))),
                     causal,
                     zeroesNaN,
                     q.strides,
                     k.strides,
                     v.strides,
                     Heads(result, swapsResult).strides};
  planMask(inputs[3], {dtype, shaped(heads, q.length, k.length)}, plan);
  return plan;
}

AttentionPlan AttentionGrad::infer(Types inputs) const {
  AttentionPlan plan = Attention::infer(inputs);
  if (zeroesNaN) fail(kAttention, "the kernel of its gradient doesn't take zeroesNaN");
  for (const size_t i : {4, 5}) {
    expectDType(kAttention, i == 4 ? "y" : "dy", inputs[i].dtype, inputs[0].dtype);
    expectShape(kAttention, i == 4 ? "y" : "dy", inputs[i].shape, plan.results[0].shape);
  }
  const std::array swaps{swapsQuery, swapsKey, swapsValue};
  for (size_t i = 0; i < swaps.size(); ++i) {
    const Heads own(inputs[i].shape, swaps[i]);
    if (own.batch == plan.batch && own.count == (i == 0 ? plan.heads : plan.keyHeads)) continue;
    fail(kAttention, "its gradient takes no input that broadcasts, as {} does", inputs[i].shape);
  }
  plan.results = inputs.first(3);
  return plan;
}

RotaryPlan Rotary::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const auto& [dtype, shape] = inputs[0];
  const Shape& angles = inputs[1].shape;
  expectFloating(op, "x", dtype);
  expectDType(op, "cosines", inputs[1].dtype, dtype);
  expectDType(op, "sines", inputs[2].dtype, dtype);
  expectShape(op, "sines", inputs[2].shape, angles);
  const int64_t turned = angles.empty() ? 1 : angles[-1] * (perElement ? 1 : 2);
  if (shape.empty() || turned % 2 != 0 || turned > shape[-1]) {
    fail(op, "angles of shape {} don't fit the pairs of shape {}", angles, shape);
  }
  Shape rows = angles;
  rows[-1] = 1;
  const Shape result = broadcastShapes(op, shape, rows);
  return {{dtype, result},
          turned / 2,
          interleaved,
          perElement,
          stretchedStrides(shape, result.rank()),
          stretchedStrides(angles, result.rank())};
}

}  // namespace weft::ir
