#include <weft/create.h>
#include <weft/matmul.h>
#include <weft/nn.h>
#include <weft/normalize.h>
#include <weft/reduce.h>

#include <cmath>

#include "layers/arguments.h"

namespace weft::layers {
namespace {

constexpr std::string_view kAttention = "multiHeadAttention";

/// A dense layer from [batch, steps, ...in] to [batch, steps, ...out].
Tensor headProjection(const Call& call, const std::string& name, const Tensor& x, const Shape& out,
                      const AttentionArgs& args) {
  const Shape matrix{x.shape().elements(2, x.rank()), out.elements()};
  Shape stored(std::span<const int64_t>(x.shape()).subspan(2));
  Shape result{x.shape()[0], x.shape()[1]};
  for (const int64_t length : out) {
    stored.append(length);
    result.append(length);
  }
  const auto asMatrix = [&](const Shape& shape, uint64_t seed) {
    return initializers::glorotUniform()(matrix, seed).reshape(shape);
  };
  const Tensor kernel = call.weight(name + "/kernel", stored, args.kernel, asMatrix);
  Tensor y = projected(x.reshape({result[0], result[1], matrix[0]}), kernel.reshape(matrix));
  if (args.useBias) {
    y += call.weight(name + "/bias", out, args.bias, initializers::zeros()).reshape({matrix[1]});
  }
  return y.reshape(result);
}

/// `attention`, but with dropout on the weights, which its kernel never holds.
Tensor attentionWithDropout(const Call& call, const Tensor& query, const Tensor& key,
                            const Tensor& value, const Tensor& sees, double rate) {
  Tensor scores = matMul(movedAxis(query, 2, 1), movedAxis(key, 2, 1), false, true) *
                  (1 / std::sqrt(static_cast<double>(query.shape()[-1])));
  if (sees.defined()) scores = where(sees, scores, -INFINITY);
  return movedAxis(matMul(call.dropout(weft::softmax(scores), rate), movedAxis(value, 2, 1)), 1, 2);
}

Values attend(const Call& call, int64_t heads, int64_t keyDim, const AttentionArgs& args) {
  Values inputs = call.inputs();
  Tensor sees;  // It broadcasts to [batch, queries, keys].
  const auto restrict = [&](const Tensor& more) { sees = sees.defined() ? sees && more : more; };
  if (inputs.size() > 1 && inputs.back().tensor.dtype() == DType::boolean) {
    sees = inputs.back().tensor;
    inputs.pop_back();
  }
  if (inputs.empty() || inputs.size() > 3) {
    fail(kAttention, "it takes 1 to 3 inputs and a mask, but has {}", inputs.size());
  }
  while (inputs.size() < 3) inputs.push_back(Masked(inputs.back()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    expectRank(kAttention, std::array{"query", "value", "key"}[i], inputs[i].tensor.shape(), 3);
    if (inputs[i].mask.defined()) restrict(inputs[i].mask.expandDims(i == 0 ? 2 : 1));
  }
  Tensor query = headProjection(call, "query", inputs[0].tensor, {heads, keyDim}, args);
  const Tensor key = headProjection(call, "key", inputs[2].tensor, {heads, keyDim}, args);
  const Tensor value = headProjection(call, "value", inputs[1].tensor,
                                      {heads, args.valueDim.value_or(keyDim)}, args);

  const Shape pairs{query.shape()[0], query.shape()[1], key.shape()[1]};
  const bool drops = args.dropout > 0 && call.isTraining();
  const bool isMasked = sees.defined();
  // The op lines the last query up with the last key, where a layer lines up the first ones.
  const bool isOpCausal = args.causal && !drops && !isMasked && pairs[1] == pairs[2];
  if (args.causal && !isOpCausal) {
    restrict(range(0, pairs[2], 1, DType::int32) <=
             range(0, pairs[1], 1, DType::int32).expandDims(1));
  }
  if (isMasked) {
    if (!broadcastsTo(sees.shape(), pairs)) {
      fail(kAttention, "a mask of shape {} does not broadcast to {}", sees.shape(), pairs);
    }
    // A query that sees no key weighs them all alike, as in Keras.
    sees = sees.broadcastTo(pairs);
    const Tensor isBlind = !any(sees, -1, true);
    query = where(isBlind.expandDims(-1), 0, query);
    sees = (sees || isBlind).expandDims(1);
  }
  const AttentionOptions options{.mask = sees, .causal = isOpCausal, .lengthFirst = true};
  const Tensor mixed = drops ? attentionWithDropout(call, query, key, value, sees, args.dropout)
                             : attention(query, key, value, options);
  const int64_t width = args.outputDim.value_or(inputs[0].tensor.shape()[2]);
  return call.masked(headProjection(call, "attention_output", mixed, {width}, args));
}

}  // namespace

Layer multiHeadAttention(int64_t numHeads, int64_t keyDim, const AttentionArgs& args) {
  expectCount(kAttention, "numHeads", numHeads);
  expectCount(kAttention, "keyDim", keyDim);
  expectCount(kAttention, "valueDim", args.valueDim.value_or(1));
  expectCount(kAttention, "outputDim", args.outputDim.value_or(1));
  expectChance(kAttention, "dropout", args.dropout);
  return {std::string(kAttention),
          [=](const Call& call) { return attend(call, numHeads, keyDim, args); }};
}

}  // namespace weft::layers
