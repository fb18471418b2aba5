// One head of keys and values, and the queries that attend to it.
#pragma once

#include "backends/kernel.h"
#include "ir/nn/attention.h"

namespace weft::cpu {

/// Its rows are the queries of all the heads in its group: first each head's first, and so on.
class AttentionHead {
 public:
  /// `index` counts the heads of keys through the whole batch.
  AttentionHead(const ir::AttentionPlan& given, Inputs inputs, int64_t index)
      : plan(given),
        batch_(index / plan.keyHeads),
        head_(index % plan.keyHeads),
        group_(plan.group()),
        queries_(inputs[0].host().data<float>()),
        keys_(inputs[1].host().data<float>() + start(plan.key)),
        values_(inputs[2].host().data<float>() + start(plan.value)),
        mask_(inputs[3].host().bytes()) {}

  int64_t rows() const { return group_ * plan.queries; }

  /// Where the head is in a tensor like the keys or the values.
  int64_t start(const ir::HeadStrides& strides) const {
    return batch_ * strides.batch + head_ * strides.head;
  }

  /// Where a row is in a tensor like the queries, the result or the mask.
  int64_t offset(const ir::HeadStrides& strides, int64_t row) const {
    const int64_t query = queryOf(row);
    const int64_t head = head_ * group_ + (row - query * group_);
    return batch_ * strides.batch + head * strides.head + query * strides.row;
  }

  const float* query(int64_t row) const { return queries_ + offset(plan.query, row); }
  const float* key(int64_t index) const { return keys_ + index * plan.key.row; }
  const float* value(int64_t index) const { return values_ + index * plan.value.row; }

  /// The leading keys that a row may see.
  int64_t keysSeenBy(int64_t row) const {
    if (!plan.isCausal) return plan.keys;
    return std::max<int64_t>(queryOf(row) + 1 + plan.keys - plan.queries, 0);
  }

  bool rowsShareMask() const { return plan.mask.row == 0 && (group_ == 1 || plan.mask.head == 0); }

  /// A row's mask for `count` keys as floats, which are written to `spare` unless they lie so.
  const float* maskOf(int64_t row, int64_t first, int64_t count, float* spare) const {
    const int64_t at = offset(plan.mask, row) + first * plan.maskStep;
    if (plan.maskKind == ir::AttentionPlan::Mask::additive) {
      const float* amounts = static_cast<const float*>(mask_) + at;
      if (plan.maskStep == 1) return amounts;
      std::fill_n(spare, count, *amounts);
    } else if (const uint8_t* flags = static_cast<const uint8_t*>(mask_) + at; plan.maskStep == 1) {
      std::copy_n(flags, count, spare);
    } else {
      std::fill_n(spare, count, *flags);
    }
    return spare;
  }

  /// Mends a row's result if its weights are NaN and must count as 0. A value that is not finite
  /// still shows.
  void zeroIfNaN(float totalWeight, float* out) const {
    if (!plan.zeroesNaN || totalWeight > 0) return;
    std::fill_n(out, plan.valueSize, 0.F);
    for (int64_t index = 0; index < plan.keys; ++index) {
      const float* own = value(index);
      for (int64_t i = 0; i < plan.valueSize; ++i) out[i] += 0 * own[i];
    }
  }

  const ir::AttentionPlan& plan;

 private:
  int64_t queryOf(int64_t row) const { return group_ == 1 ? row : row / group_; }

  int64_t batch_;
  int64_t head_;
  int64_t group_;
  const float* queries_;
  const float* keys_;
  const float* values_;
  const void* mask_;
};

}  // namespace weft::cpu
