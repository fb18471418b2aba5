// The attention ops of com.microsoft, into which ONNX Runtime's tools fuse a transformer.
#include "formats/onnx/nn/attention.h"
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

void refuseInputs(const OpNode& node, size_t first, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (node.hasInput(first++)) refuse("the input {} is not supported", name);
  }
}

/// Whether each key counts, from a mask of lengths, of ends and starts, or of flags.
Tensor keysAllowedBy(const Tensor& mask, int64_t batch, int64_t keys) {
  if (mask.rank() == 2) return expandDims(expandDims(mask > 0, 1), 1);
  if (mask.rank() == 3) return expandDims(mask > 0, 1);
  if (mask.rank() != 1 || (mask.size() != batch && mask.size() != 2 * batch)) {
    fail("mask", "one of shape {} is not supported for a batch of {}", mask.shape(), batch);
  }
  const Tensor isBeforeEnd = iota(keys) < alongAxis(sliceAxis(mask, 0, 0, batch), 0, 4);
  if (mask.size() == batch) return isBeforeEnd;
  return isBeforeEnd && iota(keys) >= alongAxis(sliceAxis(mask, 0, batch, batch), 0, 4);
}

/// What Attention and MultiHeadAttention have in common.
struct MaskedAttention {
  explicit MaskedAttention(OpNode& node)
      : heads(node.count("num_heads", 1)),
        isCausal(node.flag("unidirectional")),
        scale(node.real("scale", 0)),
        masked(node.real("mask_filter_value", -10000)) {}

  Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask,
                    const Tensor& bias) const {
    expectRankOf("query", q, 3);
    expectRankAtLeast("key", k, 3);
    Tensor added = bias;
    if (mask.defined()) {
      added = where(keysAllowedBy(mask, q.shape()[0], k.shape()[-2]), 0, masked);
      if (bias.defined()) added += bias;
    }
    return FusedAttention{heads, heads, scale, isCausal}(q, k, v, added);
  }

  int64_t heads;
  bool isCausal;
  double scale;
  double masked;
};

Run projectedAttention(OpNode& node) {
  node.only("do_rotary", 0);
  node.only("past_present_share_buffer", 0);
  node.only("rotary_embedding_dim", 0);
  refuseInputs(node, 6, {"past_sequence_length"});
  const auto widths = node.integers("qkv_hidden_sizes");
  if (widths && widths->size() != 3) fail("qkv_hidden_sizes", "it must have 3 numbers");
  return keepingDType(
      [widths, attend = MaskedAttention(node), wantsPresent = node.hasOutput(1)](Tensors& in) {
        const Tensor all = in[2].defined() ? matMul(in[0], in[1]) + in[2] : matMul(in[0], in[1]);
        Tensors qkv = widths ? split(all, *widths, -1) : split(all, 3, -1);
        for (int i = 1; i < 3 && (wantsPresent || in[4].defined()); ++i) {
          qkv[i] = splitHeads(qkv[i], attend.heads);
        }
        for (int i = 0; i < 2 && in[4].defined(); ++i) qkv[i + 1] = afterPast(in[4][i], qkv[i + 1]);
        Tensors results{attend(qkv[0], qkv[1], qkv[2], in[3], in[5])};
        if (wantsPresent) results.push_back(cast(stack({qkv[1], qkv[2]}), in[0].dtype()));
        return results;
      });
}

Run multiHeadAttention(OpNode& node) {
  if (!node.hasInput(1) || !node.hasInput(2)) refuse("packed keys and values are not supported");
  refuseInputs(node, 8, {"past_sequence_length", "cache_indirection"});
  return keepingDType(
      [attend = MaskedAttention(node), wantsPresent = node.outputs.size() > 1](Tensors& in) {
        expectRankOf("query", in[0], 3);
        const int64_t width = in[0].shape()[2];
        const Tensors biases = in[3].defined() ? split(in[3], {width, width, -1}) : Tensors();
        // Keys and values that come as heads have had their bias added.
        const auto biased = [&](size_t i) {
          return in[i].rank() == 4 || biases.empty() ? in[i] : in[i] + biases[i];
        };
        const auto withPast = [&](size_t i) {
          const Tensor x = biased(i);
          if (!wantsPresent && !in[i + 5].defined()) return x;
          return afterPast(in[i + 5], x.rank() == 4 ? x : splitHeads(x, attend.heads));
        };
        const Tensor k = withPast(1);
        const Tensor v = withPast(2);
        return Tensors{attend(biased(0), k, v, in[4], in[5]), cast(k, in[0].dtype()),
                       cast(v, in[0].dtype())};
      });
}

/// Its inputs are query, key, value, past_key, past_value, seqlens_k, total_sequence_length,
/// cos_cache, sin_cache, position_ids, attention_bias and head_sink.
class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(OpNode& node)
      : heads_(node.count("num_heads", 1)),
        kvHeads_(node.count("kv_num_heads", 1)),
        window_(node.count("local_window_size", -1, -1)),
        scale_(node.real("scale", 0)),
        cap_(node.real("softcap", 0)),
        rotates_(node.flag("do_rotary")),
        isInterleaved_(node.flag("rotary_interleaved")),
        isSmooth_(node.integer("smooth_softmax", 0) == 1) {
    node.only("qk_output", 0);
    if (node.hasInput(1) != node.hasInput(2) || node.hasInput(3) != node.hasInput(4)) {
      fail("inputs", "keys and values must be given together");
    }
    if (rotates_ && (!node.hasInput(7) || !node.hasInput(8))) {
      fail("inputs", "do_rotary needs cos_cache and sin_cache");
    }
  }

  Tensors operator()(Tensors& in) const {
    Tensors qkv = in[1].defined() ? Tensors{splitHeads(in[0], heads_), splitHeads(in[1], kvHeads_),
                                            splitHeads(in[2], kvHeads_)}
                                  : split(splitHeads(in[0], heads_ + 2 * kvHeads_),
                                          {heads_, kvHeads_, kvHeads_}, 1);
    const int64_t batch = qkv[0].shape()[0];
    const int64_t queries = qkv[0].shape()[2];
    const int64_t total = integerIn("total_sequence_length", in[6]);
    if (in[3].defined()) expectRankOf("past_key", in[3], 4);
    const int64_t room = in[3].defined() ? in[3].shape()[2] : 0;
    if (total < queries || total > room + queries) {
      fail("total_sequence_length", "it is {}, for {} new tokens after at most {}", total, queries,
           room);
    }
    // Each sequence of a batch has a length of its own. A first prompt is padded at its end.
    const Tensor lengths = cast(reshape(in[5], {batch, 1}), DType::int64) + 1;
    const Tensor past = total == queries ? zerosLike(lengths) : lengths - queries;
    if (rotates_) {
      const Tensor places = in[9].defined() ? in[9] : past + iota(queries);
      for (const size_t i : {0, 1}) {
        qkv[i] = rotated(qkv[i], 0, gather(in[7], places), gather(in[8], places), isInterleaved_);
      }
    }
    const int64_t keys = std::max(total, room);
    const Tensor k = present(in[3], cast(qkv[1], in[0].dtype()), past, keys);
    const Tensor v = present(in[4], qkv[2], past, keys);

    const Tensor usedKeys = sliceAxis(k, 2, 0, total);
    const Tensor usedValues = sliceAxis(v, 2, 0, total);
    const Tensor bias = in[10].defined() ? sliceAxis(in[10], -1, 0, total) : Tensor();
    const Tensor back = distancesBack(queries, total, alongAxis(past, 0, 4));
    const Tensor isSeen = window_ > 0 ? back >= 0 && back < window_ : back >= 0;
    if (cap_ > 0 || isSmooth_ || in[11].defined()) {
      const Tensor scores = softlyCapped(attentionScores(qkv[0], usedKeys, scale_), cap_);
      const Tensor masked = where(isSeen, bias.defined() ? scores + bias : scores, -kInfinity);
      return {mergeHeads(attended(weightsOf(masked, in[11]), usedValues)), k, v};
    }
    const bool isPrompt = total == queries && window_ <= 0;
    const Tensor mask = isPrompt ? bias : bias.defined() ? where(isSeen, bias, -kInfinity) : isSeen;
    const FusedAttention attend{heads_, kvHeads_, scale_, isPrompt};
    return {mergeHeads(attend(qkv[0], usedKeys, usedValues, mask)), k, v};
  }

 private:
  /// Each sequence's own past, then what is new, and then zeros.
  static Tensor present(const Tensor& cache, const Tensor& fresh, const Tensor& past,
                        int64_t keys) {
    const Tensor all = afterPast(cache, fresh);
    const int64_t count = fresh.shape()[2];
    const Tensor place = iota(keys);
    const Tensor isUsed = place < past + count;
    const Tensor source = where(place < past, place, place - past + (all.shape()[2] - count));
    const Tensor rows = gather(all, where(isUsed, source, 0), 2, 1);
    return where(reshape(isUsed, {past.size(), 1, keys, 1}), rows, zeros({}, rows.dtype()));
  }

  /// A sink is one more score for each head, whose share goes to no value.
  Tensor weightsOf(const Tensor& scores, const Tensor& sinks) const {
    if (!isSmooth_ && !sinks.defined()) return softmax(scores);
    const Tensor sink = broadcastTo(sinks.defined() ? alongAxis(sinks, 1, 4) : Tensor(0),
                                    lengthsOf(scores, 0, 3, {1}));
    return sliceAxis(softmax(concat({scores, sink}, 3)), 3, 0, scores.shape()[3]);
  }

  int64_t heads_;
  int64_t kvHeads_;
  int64_t window_;
  double scale_;
  double cap_;
  bool rotates_;
  bool isInterleaved_;
  bool isSmooth_;
};

Run positionedRotaryEmbedding(OpNode& node) {
  node.only("is_packed_batching", 0);
  if (node.real("scale", 1) != 1) refuse("a scale other than 1 is not supported");
  return keepingDType([heads = node.count("num_heads", 0, 0),
                       width = node.count("rotary_embedding_dim", 0, 0),
                       isInterleaved = node.flag("interleaved")](Tensors& in) {
    expectRankOf("cos_cache", in[2], 2);
    const int64_t pairs = width > 0 ? width / 2 : in[2].shape()[1];
    const Tensor& x = in[0];
    expectRankAtLeast("input", x, 3);
    // One number is the place of the first token.
    const Tensor places = in[1].rank() == 2 ? in[1] : reshape(in[1], {1, 1}) + iota(x.shape()[-2]);
    const auto angles = [&](const Tensor& cache) {
      return sliceAxis(gather(cache, places), -1, 0, pairs);
    };
    const int64_t count = heads > 0 ? heads : x.shape()[-1] / std::max<int64_t>(2 * pairs, 1);
    return rotated(x, count, angles(in[2]), angles(in[3]), isInterleaved);
  });
}

}  // namespace

OpRows fusedAttentionOps() {
  return {
      {"com.microsoft.Attention", "xwWSXXS", kPerShape, projectedAttention, 2},
      {"com.microsoft.GroupQueryAttention", "xXXXXssSSSXW", kPerShape,
       [](OpNode& node) { return keepingDType(GroupQueryAttention(node)); }, 3},
      {"com.microsoft.MultiHeadAttention", "xXXWSXXXSS", kPerShape, multiHeadAttention, 3},
      {"com.microsoft.RotaryEmbedding", "xsss", kPerShape, positionedRotaryEmbedding},
  };
}

}  // namespace weft::onnx
