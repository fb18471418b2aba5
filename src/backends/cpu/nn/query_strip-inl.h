// A few vectors of queries, one in each lane. Their scores are a row for each key, so the softmax
// never adds across lanes, and keys and values are read one element at a time where they lie.
#if defined(WEFT_CPU_QUERY_STRIP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_QUERY_STRIP_INL_H
#undef WEFT_CPU_QUERY_STRIP_INL_H
#else
#define WEFT_CPU_QUERY_STRIP_INL_H
#endif

#include "backends/cpu/nn/attention_head.h"
#include "backends/cpu/nn/small_product-inl.h"
#include "backends/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

/// The most queries of a strip, which are as many as a tile has columns.
inline constexpr int64_t kStripQueries = 3 * kLanes;

/// The most keys whose scores are made at a time. They stay in the L1 cache.
inline constexpr int64_t kBlockKeys = kLanes > 8 ? 64 : 128;

/// The largest score starts here and not at minus infinity, which a hidden key's couldn't be taken
/// from.
inline constexpr float kLowestScore = std::numeric_limits<float>::lowest();

/// exp(score - largest). It is exactly 0 for a hidden key.
HWY_INLINE Floats weightOf(Floats score, Floats largest) {
  const Floats power = (score - largest) * splat(std::numbers::log2e_v<float>);
  return math::quickExp2(atLeast(power, splat(-127.F)));
}

HWY_INLINE Floats masked(Floats scores, Floats mask, bool isAdditive, float hidden) {
  if (isAdditive) return scores + mask;
  return hn::IfThenElse(hn::Eq(mask, hn::Zero(df)), splat(hidden), scores);
}

/// The weight of a hidden key is 0, but its product with an infinity or a NaN still shows.
[[maybe_unused]] static bool isAllFinite(const Array& array) {
  const float* x = array.host().data<float>();
  const int64_t count = array.host().size();
  Floats flaws = hn::Zero(df);
  for (int64_t i = 0; i < count; i += kLanes) {
    flaws = hn::Or(flaws, loadWithin(x + i, count - i) * hn::Zero(df));
  }
  return hn::AllTrue(df, hn::Eq(flaws, hn::Zero(df)));
}

/// The keys in each of the fewest blocks, which are about equal.
HWY_INLINE int64_t keysPerBlock(int64_t keys) {
  return roundUp(ceilDiv(keys, ceilDiv(keys, kBlockKeys)), 8);
}

/// A *panel* has a row of `width` floats for each key, or for each element of a head.
struct QueryStrip {
  /// The floats that `applyMask` works in.
  static constexpr int64_t kSpare = 2 * kBlockKeys * kStripQueries;

  static int64_t countFor(int64_t rows) { return ceilDiv(rows, kStripQueries); }

  QueryStrip(const AttentionHead& owner, int64_t index) : head(owner) {
    const int64_t vectors = ceilDiv(head.rows(), kLanes);
    const int64_t strips = countFor(head.rows());
    const auto startOf = [&](int64_t i) {
      return (i * (vectors / strips) + std::min(i, vectors % strips)) * kLanes;
    };
    top = startOf(index);
    width = startOf(index + 1) - top;
    rows = std::min(width, head.rows() - top);
  }

  /// Lanes past the last row repeat it.
  int64_t rowOf(int64_t lane) const { return top + std::min(lane, rows - 1); }

  int64_t keysSeen() const { return head.keysSeenBy(top + rows - 1); }

  /// `rowAt(row)` points to `size` floats.
  template <class RowAt>
  void pack(const RowAt& rowAt, int64_t size, float* panel) const {
    transposeRows(
        width, size, [&](int64_t lane) { return rowAt(rowOf(lane)); },
        [panel, step = width](int64_t i) { return panel + i * step; });
  }

  void unpack(const float* panel, int64_t size, float* out, const ir::HeadStrides& strides) const {
    std::array<float*, kStripQueries> to;
    for (int64_t lane = 0; lane < rows; ++lane) to[lane] = out + head.offset(strides, top + lane);
    transposeRows(
        size, rows, [panel, step = width](int64_t i) { return panel + i * step; },
        [&](int64_t lane) { return to[lane]; });
  }

  /// Multiplies one vector of each of a panel's rows.
  void scale(float* panel, int64_t count, Floats factor) const {
    for (int64_t i = 0, step = width; i < count; ++i, panel += step) {
      hn::Store(hn::Load(df, panel) * factor, df, panel);
    }
  }

  void scaleAll(float* panel, int64_t count, double factor) const {
    for (int64_t lane = 0; lane < width; lane += kLanes) {
      scale(panel + lane, count, splat(static_cast<float>(factor)));
    }
  }

  void packQueries(float* panel) const {
    pack([&](int64_t row) { return head.query(row); }, head.plan.size, panel);
    scaleAll(panel, head.plan.size, head.plan.scale);
  }

  /// Fills a panel with the masked scores of a block of keys.
  void score(const float* queries, int64_t first, int64_t count, float* scores,
             float* spare) const {
    const ir::AttentionPlan& plan = head.plan;
    multiply(
        {count, plan.size, width, head.key(first), plan.key.row, 1, queries, width, scores, width});
    if (plan.maskKind != ir::AttentionPlan::Mask::none) {
      applyMask(first, count, scores, -math::kInfinity, spare);
    }
    hideLaterKeys(first, count, scores, -math::kInfinity);
  }

  /// Adds a mask of floats, or writes `hidden` where one of bools is false.
  void applyMask(int64_t first, int64_t count, float* panel, float hidden, float* spare) const {
    const bool isAdditive = head.plan.maskKind == ir::AttentionPlan::Mask::additive;
    const int64_t step = width;
    const auto apply = [&](const auto& maskAt) HWY_ATTR {
      for (int64_t key = 0; key < count; ++key) {
        for (int64_t i = key * step; i < (key + 1) * step; i += kLanes) {
          hn::Store(masked(hn::Load(df, panel + i), maskAt(key, i), isAdditive, hidden), df,
                    panel + i);
        }
      }
    };
    if (head.rowsShareMask()) {
      const float* mask = head.maskOf(top, first, count, spare);
      return apply([&](int64_t key, int64_t /*i*/) HWY_ATTR { return splat(mask[key]); });
    }
    std::array<const float*, kStripQueries> masks;
    for (int64_t i = 0; i < rows; ++i) {
      masks[i] = head.maskOf(top + i, first, count, spare + kSpare / 2 + i * kBlockKeys);
    }
    pack([&](int64_t row) { return masks[row - top]; }, count, spare);
    apply([&](int64_t /*key*/, int64_t i) HWY_ATTR { return hn::Load(df, spare + i); });
  }

  void hideLaterKeys(int64_t first, int64_t count, float* panel, float hidden) const {
    if (head.keysSeenBy(top) >= first + count) return;
    std::array<int32_t, kStripQueries> seen;
    for (int64_t i = 0; i < width; ++i) {
      seen[i] =
          static_cast<int32_t>(std::clamp<int64_t>(head.keysSeenBy(rowOf(i)) - first, 0, count));
    }
    for (int64_t lane = 0; lane < width; lane += kLanes) {
      const Ints limits = hn::LoadU(di, &seen[lane]);
      for (int32_t key = seen[lane]; key < count; ++key) {
        float* at = panel + key * width + lane;
        const auto isSeen = hn::RebindMask(df, hn::Lt(splat(key), limits));
        hn::Store(hn::IfThenElse(isSeen, hn::Load(df, at), splat(hidden)), df, at);
      }
    }
  }

  /// Over one vector of each of a panel's rows. It passes over NaN, which the weights don't.
  Floats largestOf(const float* scores, int64_t count, Floats largest) const {
    Floats other = largest;
    for (int64_t key = 0, step = width; key < count; key += 2) {
      largest = atLeast(largest, hn::Load(df, scores + key * step));
      other = atLeast(other, hn::Load(df, scores + std::min(key + 1, count - 1) * step));
    }
    return atLeast(largest, other);
  }

  /// Turns one vector of each row of scores into weights, and gives their sum.
  Floats weigh(float* scores, int64_t count, Floats largest) const {
    Floats total = hn::Zero(df);
    for (int64_t key = 0, step = width; key < count; ++key, scores += step) {
      const Floats weight = weightOf(hn::Load(df, scores), largest);
      hn::Store(weight, df, scores);
      total = total + weight;
    }
    return total;
  }

  const AttentionHead& head;
  int64_t top;
  int64_t width;  ///< The rows, up to a whole number of vectors.
  int64_t rows;
};

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
