// Attention for a few queries, as in decoding. The lanes run along each key and value, which are
// read once. Threads share out parts of the keys, each with a softmax of its own.
#if defined(WEFT_CPU_FEW_QUERIES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_FEW_QUERIES_INL_H
#undef WEFT_CPU_FEW_QUERIES_INL_H
#else
#define WEFT_CPU_FEW_QUERIES_INL_H
#endif

#include "backends/cpu/nn/query_strip-inl.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

/// The most rows of a head that count as few.
inline constexpr int64_t kFewQueries = 8;
inline constexpr int64_t kPartKeys = 256;

using PartScores = std::array<std::array<float, kPartKeys>, kFewQueries>;

HWY_INLINE void prefetchRow(const float* row, int64_t size) {
  constexpr int64_t kLine = 16;
  for (int64_t i = 0; i < size; i += kLine) __builtin_prefetch(row + i);
}

[[maybe_unused]] static void dotKeys(const AttentionHead& head, int64_t first, int64_t count,
                                     PartScores& scores) {
  constexpr int kKeys = 4;
  constexpr int64_t kKeysAhead = 16;
  const int64_t size = head.plan.size;
  const int64_t whole = size - size % kLanes;
  const int64_t rows = head.rows();
  std::array<const float*, kFewQueries> queries;
  for (int64_t row = 0; row < rows; ++row) queries[row] = head.query(row);
  for (int64_t key = 0; key < count; key += kKeys) {
    std::array<const float*, kKeys> keys;
    for (int i = 0; i < kKeys; ++i) {
      const int64_t index = first + std::min(key + i, count - 1);
      keys[i] = head.key(index);
      prefetchRow(head.key(std::min(index + kKeysAhead, head.plan.keys - 1)), size);
    }
    for (int64_t row = 0; row < rows; ++row) {
      Floats sums[kKeys] = {hn::Zero(df), hn::Zero(df), hn::Zero(df), hn::Zero(df)};
      const auto add = [&](int64_t at, const auto& kept) HWY_ATTR {
        const Floats query = kept(hn::LoadU(df, queries[row] + at));
#pragma GCC unroll 4
        for (int i = 0; i < kKeys; ++i) {
          sums[i] = hn::MulAdd(query, kept(hn::LoadU(df, keys[i] + at)), sums[i]);
        }
      };
      for (int64_t at = 0; at < whole; at += kLanes)
        add(at, [](Floats all) HWY_ATTR { return all; });
      if (whole < size) {
        const auto inside = hn::FirstN(df, size - whole);
        add(whole, [&](Floats some) HWY_ATTR { return hn::IfThenElseZero(inside, some); });
      }
#pragma GCC unroll 4
      for (int i = 0; i < kKeys; ++i)
        scores[row][key + i] = hn::GetLane(hn::SumOfLanes(df, sums[i]));
    }
  }
}

/// For each row it writes the weighted sum of the values, the largest score and the total weight.
[[maybe_unused]] static void attendToPart(const AttentionHead& head, int64_t first, float* out) {
  const ir::AttentionPlan& plan = head.plan;
  const int64_t count = std::min(kPartKeys, plan.keys - first);
  const int64_t step = plan.valueSize + 2;
  const bool isAdditive = plan.maskKind == ir::AttentionPlan::Mask::additive;
  alignas(64) PartScores scores;
  alignas(64) std::array<float, kPartKeys> spare;
  dotKeys(head, first, count, scores);
  for (int64_t row = 0; row < head.rows(); ++row) {
    float* own = scores[row].data();
    const float* mask = plan.maskKind != ir::AttentionPlan::Mask::none
                            ? head.maskOf(row, first, count, spare.data())
                            : nullptr;
    const int64_t seen = std::min(head.keysSeenBy(row) - first, count);
    Floats largest = splat(kLowestScore);
    for (int64_t i = 0; i < count; i += kLanes) {
      Floats score = hn::Load(df, own + i) * splat(static_cast<float>(plan.scale));
      if (mask != nullptr)
        score = masked(score, hn::LoadU(df, mask + i), isAdditive, -math::kInfinity);
      score = hn::IfThenElse(hn::FirstN(df, std::clamp<int64_t>(seen - i, 0, kLanes)), score,
                             splat(-math::kInfinity));
      hn::Store(score, df, own + i);
      largest = atLeast(largest, score);
    }
    largest = hn::MaxOfLanes(df, largest);
    Floats total = hn::Zero(df);
    for (int64_t i = 0; i < count; i += kLanes) {
      const Floats weight = weightOf(hn::Load(df, own + i), largest);
      hn::Store(weight, df, own + i);
      total = total + weight;
    }
    out[row * step + plan.valueSize] = hn::GetLane(largest);
    out[row * step + plan.valueSize + 1] = hn::GetLane(hn::SumOfLanes(df, total));
  }
  // Values that lie far apart compete for the same sets of the cache, so few are taken at a time.
  const int64_t run = plan.value.row > plan.valueSize ? 16 : kPartKeys;
  for (int64_t key = 0; key < count; key += run) {
    multiply({head.rows(), std::min(run, count - key), plan.valueSize, &scores[0][key], kPartKeys,
              1, head.value(first + key), plan.value.row, out, step, key > 0});
  }
}

/// Joins one row's parts, which lie `step` apart, and gives its total weight.
[[maybe_unused]] static float joinParts(const float* parts, int64_t count, int64_t step,
                                        int64_t size, float* out) {
  float largest = kLowestScore;
  for (int64_t i = 0; i < count; ++i) largest = std::max(largest, parts[i * step + size]);
  std::fill_n(out, size, 0.F);
  float total = 0;
  for (int64_t index = 0; index < count; ++index) {
    const float* part = parts + index * step;
    const float share = hn::GetLane(weightOf(splat(part[size]), splat(largest)));
    total += share * part[size + 1];
    for (int64_t i = 0; i < size; ++i) out[i] += share * part[i];
  }
  for (int64_t i = 0; i < size; ++i) out[i] /= total;
  return total;
}

[[maybe_unused]] static void attendWithFewQueries(const ir::AttentionPlan& plan, Inputs inputs,
                                                  float* out) {
  const int64_t heads = plan.batch * plan.keyHeads;
  const int64_t rows = plan.group() * plan.queries;
  const int64_t parts = ceilDiv(plan.keys, kPartKeys);
  const int64_t rowStep = plan.valueSize + 2;
  const int64_t partStep = roundUp(rows * rowStep, kMaxLanes);
  const ScratchArray<float> sums(heads * parts * partStep);
  const int64_t weight = std::min(plan.keys, kPartKeys) * (plan.size + plan.valueSize + 1);
  parallelFor(heads * parts, weight, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      // Tasks follow the order of the keys in memory.
      const bool isByPart = plan.key.row > plan.size;
      const int64_t index = isByPart ? task % heads : task / parts;
      const int64_t part = isByPart ? task / heads : task % parts;
      attendToPart({plan, inputs, index}, part * kPartKeys,
                   &sums[(index * parts + part) * partStep]);
    }
  });
  parallelFor(heads, parts * partStep, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const AttentionHead head(plan, inputs, index);
      for (int64_t row = 0; row < rows; ++row) {
        float* own = out + head.offset(plan.result, row);
        const float* first = &sums[index * parts * partStep + row * rowStep];
        head.zeroIfNaN(joinParts(first, parts, partStep, plan.valueSize, own), own);
      }
    }
  });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
