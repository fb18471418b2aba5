// What ONNX's attention ops and those of com.microsoft share. Heads are [batch, heads, length,
// width].
#pragma once

#include <weft/tensor.h>

namespace weft::onnx {

/// From [batch, length, heads * width], and back.
Tensor splitHeads(const Tensor& x, int64_t heads);
Tensor mergeHeads(const Tensor& x);

/// The past, if there is any, followed by x.
Tensor afterPast(const Tensor& past, const Tensor& x);

/// The fused op. An input of rank 3 is [batch, length, heads * width], and is read as it lies. The
/// result has the form of the queries. A scale of 0 stands for the usual one.
struct FusedAttention {
  Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask) const;

  int64_t heads;
  int64_t kvHeads;
  double scale;
  bool isCausal;
};

// These three are for what needs the scores themselves: a cap, a sink, or an output.

/// Scaled products [batch, heads, queries, keys]. Several heads of q may share one of k.
Tensor attentionScores(const Tensor& q, const Tensor& k, double scale);

/// A limit of 0 leaves them as they are.
Tensor softlyCapped(const Tensor& scores, double limit);

/// The values, weighted by a softmax of such scores.
Tensor attended(const Tensor& weights, const Tensor& v);

/// For each query and key, how far the key lies before the query. The first query is at `offset`
/// among the keys, which broadcasts to [batch, 1, 1, 1].
Tensor distancesBack(int64_t queries, int64_t keys, const Tensor& offset);

/// Turns pairs among the first elements of each head by angles, which are [batch, length, pairs].
/// An x of rank 3 has so many heads side by side.
Tensor rotated(const Tensor& x, int64_t heads, const Tensor& cosines, const Tensor& sines,
               bool isInterleaved);

}  // namespace weft::onnx
