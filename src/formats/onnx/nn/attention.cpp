#include "formats/onnx/nn/attention.h"

#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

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
Tensor attentionBias(const Tensors& in, const Shape& scores, bool isCausal) {
  Tensor bias = in[3];
  if (bias.defined()) {
    if (bias.dtype() == DType::boolean) bias = where(bias, 0, -kInfinity);
    if (bias.rank() > 0 && bias.shape()[-1] < scores[3]) {
      Padding::Pairs pairs(bias.rank(), {0, 0});
      pairs.back()[1] = scores[3] - bias.shape()[-1];
      bias = pad(bias, pairs, -kInfinity);
    }
  }
  const auto allow = [&](const Tensor& isSeen) {
    bias = where(isSeen, bias.defined() ? bias : 0, -kInfinity);
  };
  if (isCausal) {
    const int64_t past = in[4].defined() ? in[4].shape()[2] : 0;
    allow(distancesBack(scores[2], scores[3], int64Scalar(past)) >= 0);
  }
  if (in[6].defined()) allow(iota(scores[3]) < alongAxis(in[6], 0, 4));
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
                       cap = node.real("softcap", 0)](Tensors& in) {
    const auto asHeads = [](const Tensor& x, int64_t count) {
      return x.rank() == 4 ? x : splitHeads(x, count);
    };
    const Tensor k = afterPast(in[4], asHeads(in[1], kvHeads));
    const Tensor v = afterPast(in[5], asHeads(in[2], kvHeads));
    std::array<Tensor, 4> stages;
    stages[0] = attentionScores(asHeads(in[0], heads), k, scale);
    const Tensor bias = attentionBias(in, stages[0].shape(), isCausal);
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
    const Tensor x = in[0].rank() == 4 ? in[0] : splitHeads(in[0], heads);
    const auto angles = [&](const Tensor& cache) {
      const Tensor rows = in[3].defined() ? gather(cache, in[3]) : cache;
      return sliceAxis(rows, -1, 0, (width > 0 ? width : x.shape()[3]) / 2);
    };
    const Tensor y = rotated(x, angles(in[1]), angles(in[2]), isInterleaved);
    return in[0].rank() == 4 ? y : mergeHeads(y);
  });
}

}  // namespace

Tensor splitHeads(const Tensor& x, int64_t heads) {
  expectRankOf("inputs", x, 3);
  if (heads < 1 || x.shape()[2] % heads != 0) {
    fail("inputs", "shape {} can't be split into {} heads", x.shape(), heads);
  }
  return moveAxis(reshape(x, lengthsOf(x, 0, 2, {heads, x.shape()[2] / heads})), 2, 1);
}

Tensor mergeHeads(const Tensor& x) {
  const Shape& s = x.shape();
  return reshape(moveAxis(x, 1, 2), {s[0], s[2], s[1] * s[3]});
}

Tensor afterPast(const Tensor& past, const Tensor& x) {
  return past.defined() ? concat({past, cast(x, past.dtype())}, 2) : x;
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

Tensor rotated(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool isInterleaved) {
  expectRankOf("cos_cache", cosines, 3);
  expectShapeOf("sin_cache", sines, cosines.shape());
  const int64_t pairs = cosines.shape()[2];
  const int64_t width = x.shape()[3];
  if (2 * pairs > width) fail("cos_cache", "it turns {} elements of heads of {}", 2 * pairs, width);
  const auto half = [&](int64_t which) {
    return isInterleaved ? x[{ellipsis, Range{which, 2 * pairs, 2}}]
                         : sliceAxis(x, 3, which * pairs, pairs);
  };
  const Tensor c = expandDims(cosines, 1);
  const Tensor s = expandDims(sines, 1);
  const Tensor first = half(0);
  const Tensor second = half(1);
  Tensors parts{first * c - second * s, first * s + second * c};
  if (isInterleaved) parts = {reshape(stack(parts, -1), lengthsOf(x, 0, 3, {2 * pairs}))};
  if (2 * pairs < width) parts.push_back(sliceAxis(x, 3, 2 * pairs, width - 2 * pairs));
  return concat(parts, 3);
}

OpRows attentionOps() {
  return {
      {"Attention", "xxxXXXS", kPerShape, attention, 4},
      {"RotaryEmbedding", "xssS", kPerShape, rotaryEmbedding},
  };
}

}  // namespace weft::onnx
