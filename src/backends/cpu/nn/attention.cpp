// Attention in blocks of keys, with the online softmax of Milakov and Gimelshein (2018): when a
// block has a larger score, what was summed before is scaled down to match.
#include "backends/cpu/backend.h"
#include "backends/cpu/nn/attention_head.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/nn/attention.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/nn/attention_gradient-inl.h"
#include "backends/cpu/nn/few_queries-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

/// So many strips at most take turns on each block of keys, while it is in the cache.
constexpr int64_t kStripsPerTask = 4;

/// What a strip keeps from one block to the next.
struct RunningSums {
  static int64_t floatsFor(const ir::AttentionPlan& plan) {
    return (plan.size + plan.valueSize + 2) * kStripQueries;
  }

  RunningSums(const ir::AttentionPlan& plan, float* memory)
      : largest(memory),
        totals(largest + kStripQueries),
        values(totals + kStripQueries),
        queries(values + plan.valueSize * kStripQueries) {}

  float* largest;
  float* totals;
  float* values;
  float* queries;
};

void attendToBlock(const QueryStrip& strip, const RunningSums& sums, int64_t first, int64_t count,
                   float* scores, float* spare) {
  const ir::AttentionPlan& plan = strip.head.plan;
  strip.score(sums.queries, first, count, scores, spare);
  for (int64_t lane = 0; lane < strip.width; lane += kLanes) {
    const Floats before = hn::Load(df, sums.largest + lane);
    const Floats largest = strip.largestOf(scores + lane, count, before);
    const Floats kept = weightOf(before, largest);
    const Floats total = strip.weigh(scores + lane, count, largest);
    hn::Store(largest, df, sums.largest + lane);
    hn::Store(hn::MulAdd(hn::Load(df, sums.totals + lane), kept, total), df, sums.totals + lane);
    if (first > 0) strip.scale(sums.values + lane, plan.valueSize, kept);
  }
  multiply({plan.valueSize, count, strip.width, strip.head.value(first), 1, plan.value.row, scores,
            strip.width, sums.values, strip.width, first > 0});
}

/// For the strips from `begin` to `end`. If it `skips`, none looks at the keys that it can't see.
void attendWithStrips(const AttentionHead& head, int64_t begin, int64_t end, bool skips,
                      float* out) {
  const ir::AttentionPlan& plan = head.plan;
  const ScratchArray<float> scores(kBlockKeys * kStripQueries);
  const ScratchArray<float> spare(QueryStrip::kSpare);
  const ScratchArray<float> memory((end - begin) * RunningSums::floatsFor(plan));
  const auto forEachStrip = [&](const auto& visit) HWY_ATTR {
    for (int64_t i = begin; i < end; ++i) {
      visit(QueryStrip(head, i),
            RunningSums(plan, &memory[(i - begin) * RunningSums::floatsFor(plan)]));
    }
  };
  forEachStrip([&](const QueryStrip& strip, const RunningSums& sums) HWY_ATTR {
    strip.packQueries(sums.queries);
    std::fill_n(sums.largest, kStripQueries, kLowestScore);
    std::fill_n(sums.totals, kStripQueries, 0.F);
  });
  const int64_t block = keysPerBlock(plan.keys);
  for (int64_t first = 0; first < plan.keys; first += block) {
    forEachStrip([&](const QueryStrip& strip, const RunningSums& sums) HWY_ATTR {
      // The first block is never skipped, since it starts the sums.
      const int64_t keys = skips ? std::max<int64_t>(strip.keysSeen(), 1) : plan.keys;
      if (first >= keys) return;
      attendToBlock(strip, sums, first, std::min(block, keys - first), scores.data(), spare.data());
    });
  }
  forEachStrip([&](const QueryStrip& strip, const RunningSums& sums) HWY_ATTR {
    for (int64_t lane = 0; lane < strip.width; lane += kLanes) {
      strip.scale(sums.values + lane, plan.valueSize,
                  splat(1.F) / hn::Load(df, sums.totals + lane));
    }
    strip.unpack(sums.values, plan.valueSize, out, plan.result);
    for (int64_t i = 0; plan.zeroesNaN && i < strip.rows; ++i) {
      head.zeroIfNaN(sums.totals[i], out + head.offset(plan.result, strip.top + i));
    }
  });
}

/// A strip's work for `parallelFor`, where a vector of products takes as long as one element.
int64_t stripWeight(const ir::AttentionPlan& plan) {
  return std::min(plan.keys, kElementsPerTask) *
         std::min(plan.size + plan.valueSize, kElementsPerTask);
}

}  // namespace

void attend(const ir::AttentionPlan& plan, Inputs inputs, HostBuffer& result) {
  auto* out = result.data<float>();
  if (result.size() == 0 || plan.keys == 0) {
    std::fill_n(out, result.size(), 0.F);
    return;
  }
  const int64_t rows = plan.group() * plan.queries;
  if (rows <= kFewQueries) return attendWithFewQueries(plan, inputs, out);

  const bool skips = plan.isCausal && isAllFinite(inputs[2]);
  const int64_t heads = plan.batch * plan.keyHeads;
  const int64_t strips = QueryStrip::countFor(rows);
  const int64_t each =
      std::clamp<int64_t>(heads * strips / (int64_t{16} * threadCount()), 1, kStripsPerTask);
  const int64_t tasks = ceilDiv(strips, each);
  parallelFor(heads * tasks, each * stripWeight(plan), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      // Later queries may see more keys, and the longest tasks should not be left for last.
      const int64_t first = (tasks - 1 - task % tasks) * each;
      attendWithStrips({plan, inputs, task / tasks}, first, std::min(strips, first + each), skips,
                       out);
    }
  });
}

void attendBackward(const ir::AttentionPlan& plan, Inputs inputs, Outputs outputs) {
  if (inputs[4].host().size() == 0 || plan.keys == 0) {
    for (HostBuffer* output : outputs) std::fill_n(output->data<float>(), output->size(), 0.F);
    return;
  }
  const bool hides = plan.isCausal || plan.maskKind == ir::AttentionPlan::Mask::boolean;
  const bool isFinite = !hides || (std::ranges::all_of(inputs.first(3), isAllFinite) &&
                                   std::ranges::all_of(inputs.last(2), isAllFinite));
  const int64_t strips =
      std::min(QueryStrip::countFor(plan.group() * plan.queries), kElementsPerTask);
  parallelFor(plan.batch * plan.keyHeads, strips * stripWeight(plan),
              [&](int64_t begin, int64_t end) {
                const AttentionGradient gradient(plan, inputs, outputs, isFinite);
                for (int64_t index = begin; index < end; ++index)
                  gradient.run({plan, inputs, index});
              });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {
namespace {

HWY_EXPORT(attend);
HWY_EXPORT(attendBackward);

void attention(const ir::AttentionPlan& plan, Inputs inputs, HostBuffer& result) {
  HWY_DYNAMIC_DISPATCH(attend)(plan, inputs, result);
}

void attentionGrad(const ir::AttentionPlan& plan, Inputs inputs, Outputs outputs) {
  HWY_DYNAMIC_DISPATCH(attendBackward)(plan, inputs, outputs);
}

}  // namespace

void registerAttentionKernels() {
  const auto takes = [](ir::Types inputs) { return inputs[0].dtype == DType::float32; };
  addKernel<ir::Attention, attention>(kName, takes);
  addKernel<ir::AttentionGrad, attentionGrad>(kName, takes);
}

}  // namespace weft::cpu
#endif
