#include "formats/onnx/nn/attention.h"

#include "formats/onnx/ops/operands.h"
#include "ir/nn/attention.h"
#include "ops/nn/composition.h"

namespace weft::onnx {
namespace {

/// [batch, length, heads, width].
Tensor sideBySide(const Tensor& x, int64_t heads) {
  expectRankOf("inputs", x, 3);
  if (heads < 1 || x.shape()[2] % heads != 0) {
    fail("inputs", "shape {} can't be split into {} heads", x.shape(), heads);
  }
  return reshape(x, lengthsOf(x, 0, 2, {heads, x.shape()[2] / heads}));
}

Tensor joinLastAxes(const Tensor& x) {
  return reshape(x, lengthsOf(x, 0, 2, {x.shape()[2] * x.shape()[3]}));
}

/// The heads that share one of `shared`'s become more of its rows, so that nothing is repeated.
Tensor productByGroups(const Tensor& x, const Tensor& shared, bool isTransposed) {
  expectRankOf("inputs", x, 4);
  expectRankOf("inputs", shared, 4);
  const Shape& s = x.shape();
  const int64_t groups = shared.shape()[1];
  if (groups == s[1]) return matMul(x, shared, false, isTransposed);
  if (groups == 0 || s[1] % groups != 0) fail("inputs", "{} heads can't share {}", s[1], groups);
  const Tensor y =
      matMul(reshape(x, {s[0], groups, s[1] / groups * s[2], s[3]}), shared, false, isTransposed);
  return reshape(y, lengthsOf(x, 0, 3, {y.shape()[3]}));
}

/// What ONNX's Attention adds to the scores. It is undefined if that is nothing.
Tensor attentionBias(const Tensors& in, int64_t queries, int64_t keys, bool isCausal) {
  Tensor bias = in[3];
  if (bias.defined()) {
    if (bias.dtype() == DType::boolean) bias = where(bias, 0, -kInfinity);
    if (bias.rank() > 0 && bias.shape()[-1] < keys) {
      Padding::Pairs pairs(bias.rank(), {0, 0});
      pairs.back()[1] = keys - bias.shape()[-1];
      bias = pad(bias, pairs, -kInfinity);
    }
  }
  const auto allow = [&](const Tensor& isSeen) {
    bias = where(isSeen, bias.defined() ? bias : 0, -kInfinity);
  };
  if (isCausal) {
    const int64_t past = in[4].defined() ? in[4].shape()[2] : 0;
    allow(distancesBack(queries, keys, int64Scalar(past)) >= 0);
  }
  if (in[6].defined()) allow(iota(keys) < alongAxis(in[6], 0, 4));
  return bias;
}

Run attention(OpNode& node) {
  // The softmax is in float32, or in float64 for such inputs.
  if (node.dtype("softmax_precision") == DType::float64)
    refuse("softmax_precision double is not supported");
  const int64_t shown = node.count("qk_matmul_output_mode", 0, 0);
  if (shown > 3) refuse("qk_matmul_output_mode {} is not supported", shown);
  if (node.has("scale") && node.real("scale", 0) == 0) refuse("scale 0 is not supported");
  return keepingDType([shown, heads = node.count("q_num_heads", 1, 0),
                       kvHeads = node.count("kv_num_heads", 1, 0),
                       isCausal = node.flag("is_causal"), scale = node.real("scale", 0),
                       cap = node.real("softcap", 0), wantsPresent = node.outputs.size() > 1,
                       wantsScores = node.hasOutput(3)](Tensors& in) {
    const auto asHeads = [](const Tensor& x, int64_t count) {
      return x.rank() == 4 ? x : splitHeads(x, count);
    };
    const bool needsScores = wantsScores || cap > 0;
    const auto withPast = [&](size_t i) {
      const bool staysAsItIs = !needsScores && !wantsPresent && !in[i + 3].defined();
      return staysAsItIs ? in[i] : afterPast(in[i + 3], asHeads(in[i], kvHeads));
    };
    for (const size_t i : {0, 1, 2}) expectRankAtLeast("inputs", in[i], 3);
    const Tensor k = withPast(1);
    const Tensor v = withPast(2);
    const int64_t queries = in[0].shape()[-2];
    // Here the first query is at the first new key, and in the op the last is at the last.
    const bool isAligned = isCausal && !needsScores && in[1].shape()[-2] == queries;
    const Tensor bias = attentionBias(in, queries, k.shape()[-2], isCausal && !isAligned);
    if (!needsScores) {
      return Tensors{FusedAttention{heads, kvHeads, scale, isAligned}(in[0], k, v, bias), k, v, {}};
    }
    std::array<Tensor, 4> stages;
    stages[0] = attentionScores(asHeads(in[0], heads), k, scale);
    stages[1] = bias.defined() ? stages[0] + bias : stages[0];
    stages[2] = softlyCapped(stages[1], cap);
    stages[3] = softmax(stages[2]);
    const Tensor y = attended(stages[3], v);
    return Tensors{in[0].rank() == 4 ? y : mergeHeads(y), k, v, cast(stages[shown], in[0].dtype())};
  });
}

Run rotaryEmbedding(OpNode& node) {
  return keepingDType([heads = node.count("num_heads", 0, 0),
                       width = node.count("rotary_embedding_dim", 0, 0),
                       isInterleaved = node.flag("interleaved")](Tensors& in) {
    expectRankAtLeast("X", in[0], 3);
    const int64_t size = in[0].shape()[-1] / (in[0].rank() == 4 ? 1 : std::max<int64_t>(heads, 1));
    const auto angles = [&](const Tensor& cache) {
      const Tensor rows = in[3].defined() ? gather(cache, in[3]) : cache;
      return sliceAxis(rows, -1, 0, (width > 0 ? width : size) / 2);
    };
    return rotated(in[0], heads, angles(in[1]), angles(in[2]), isInterleaved);
  });
}

}  // namespace

Tensor splitHeads(const Tensor& x, int64_t heads) { return moveAxis(sideBySide(x, heads), 2, 1); }

Tensor mergeHeads(const Tensor& x) { return joinLastAxes(moveAxis(x, 1, 2)); }

Tensor afterPast(const Tensor& past, const Tensor& x) {
  return past.defined() ? concat({past, cast(x, past.dtype())}, 2) : x;
}

Tensor FusedAttention::operator()(const Tensor& q, const Tensor& k, const Tensor& v,
                                  const Tensor& mask) const {
  const auto isPacked = [](const Tensor& x) { return x.rank() != 4; };
  const auto asHeads = [&](const Tensor& x, int64_t count) {
    return isPacked(x) ? sideBySide(x, count) : x;
  };
  Tensors inputs = ops::commonFloats(
      "inputs", {{"Q", asHeads(q, heads)}, {"K", asHeads(k, kvHeads)}, {"V", asHeads(v, kvHeads)}});
  const bool isAdded = mask.defined() && mask.dtype() != DType::boolean;
  inputs.push_back(isAdded ? cast(mask, inputs[0].dtype()) : mask);
  const Tensor y = apply(ir::Attention{scale != 0 ? std::optional(scale) : std::nullopt, isCausal,
                                       isPacked(q), isPacked(k), isPacked(v), isPacked(q)},
                         inputs);
  return isPacked(q) ? joinLastAxes(y) : y;
}

Tensor attentionScores(const Tensor& q, const Tensor& k, double scale) {
  if (scale == 0) scale = 1 / std::sqrt(static_cast<double>(q.shape()[-1]));
  return productByGroups(q, k, true) * scale;
}

Tensor softlyCapped(const Tensor& scores, double limit) {
  return limit > 0 ? limit * tanh(scores / limit) : scores;
}

Tensor attended(const Tensor& weights, const Tensor& v) {
  return productByGroups(weights, v, false);
}

Tensor distancesBack(int64_t queries, int64_t keys, const Tensor& offset) {
  return offset + expandDims(iota(queries), 1) - iota(keys);
}

Tensor rotated(const Tensor& x, int64_t heads, const Tensor& cosines, const Tensor& sines,
               bool isInterleaved) {
  expectRankOf("cos_cache", cosines, 3);
  expectShapeOf("sin_cache", sines, cosines.shape());
  const bool isPacked = x.rank() != 4;
  const Tensors inputs =
      ops::commonFloats("inputs", {{"X", isPacked ? sideBySide(x, heads) : x},
                                   {"cos_cache", expandDims(cosines, isPacked ? 2 : 1)},
                                   {"sin_cache", expandDims(sines, isPacked ? 2 : 1)}});
  const Tensor y = apply(ir::Rotary{isInterleaved}, inputs);
  if (y.shape() != inputs[0].shape()) {
    fail("cos_cache", "angles of shape {} don't fit shape {}", cosines.shape(), x.shape());
  }
  return isPacked ? joinLastAxes(y) : y;
}

OpRows attentionOps() {
  return {
      {"Attention", "xxxXXXS", kPerShape, attention, 4},
      {"RotaryEmbedding", "xssS", kPerShape, rotaryEmbedding},
  };
}

}  // namespace weft::onnx
