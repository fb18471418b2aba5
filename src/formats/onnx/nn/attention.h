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

/// Scaled products [batch, heads, queries, keys]. Several heads of q may share one of k. A scale of
/// 0 stands for the usual one.
Tensor attentionScores(const Tensor& q, const Tensor& k, double scale);

/// A limit of 0 leaves them as they are.
Tensor softlyCapped(const Tensor& scores, double limit);

/// The values, weighted by a softmax of such scores.
Tensor attended(const Tensor& weights, const Tensor& v);

/// For each query and key, how far the key lies before the query. The first query is at `offset`
/// among the keys, which broadcasts to [batch, 1, 1, 1].
Tensor distancesBack(int64_t queries, int64_t keys, const Tensor& offset);

/// Turns pairs among the first elements of each head by angles, which are [batch, length, pairs].
Tensor rotated(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool isInterleaved);

}  // namespace weft::onnx
