// The gradients of attention. A strip of queries works out its weights again, for all the keys, so
// the memory grows with the length and not with its square.
#if defined(WEFT_CPU_ATTENTION_GRADIENT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CPU_ATTENTION_GRADIENT_INL_H
#undef WEFT_CPU_ATTENTION_GRADIENT_INL_H
#else
#define WEFT_CPU_ATTENTION_GRADIENT_INL_H
#endif

#include "backends/cpu/nn/query_strip-inl.h"
#include "base/memory/thread_scratch.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

/// One thread's work on whole heads, since all the queries of one add to its keys' gradients.
class AttentionGradient {
 public:
  /// Unless all `isFinite`, hidden keys take part as they would in plain products.
  AttentionGradient(const ir::AttentionPlan& plan, Inputs inputs, Outputs outputs, bool isFinite)
      : plan_(plan),
        y_(inputs[4].host().data<float>()),
        dy_(inputs[5].host().data<float>()),
        dQuery_(outputs[0]->data<float>()),
        dKey_(outputs[1]->data<float>()),
        dValue_(outputs[2]->data<float>()),
        isFinite_(isFinite) {}

  void run(const AttentionHead& head) const {
    for (int64_t key = 0; key < plan_.keys; ++key) {
      std::fill_n(dKey_ + head.start(plan_.key) + key * plan_.key.row, plan_.size, 0.F);
      std::fill_n(dValue_ + head.start(plan_.value) + key * plan_.value.row, plan_.valueSize, 0.F);
    }
    for (int64_t index = 0; index < QueryStrip::countFor(head.rows()); ++index) {
      const QueryStrip strip(head, index);
      const int64_t keys = isFinite_ ? strip.keysSeen() : plan_.keys;
      load(strip);
      findWeights(strip, keys);
      for (int64_t first = 0; first < keys; first += block_) {
        addBlock(strip, first, std::min(block_, keys - first));
      }
      strip.scaleAll(dQueries_.data(), plan_.size, plan_.scale);
      strip.unpack(dQueries_.data(), plan_.size, dQuery_, plan_.query);
    }
  }

 private:
  void load(const QueryStrip& strip) const {
    const auto rowsIn = [&](const float* all) {
      return [&, all](int64_t row) { return all + strip.head.offset(plan_.result, row); };
    };
    strip.packQueries(queries_.data());
    strip.pack(rowsIn(dy_), plan_.valueSize, dys_.data());
    strip.pack(rowsIn(y_), plan_.valueSize, ys_.data());
    std::ranges::fill(dQueries_, 0.F);
    std::ranges::fill(queryRows_, 0.F);
    std::ranges::fill(dyRows_, 0.F);
    const auto scale = static_cast<float>(plan_.scale);
    for (int64_t row = 0; row < strip.rows; ++row) {
      const float* query = strip.head.query(strip.top + row);
      for (int64_t i = 0; i < plan_.size; ++i) queryRows_[row * queryStep_ + i] = query[i] * scale;
      std::copy_n(rowsIn(dy_)(strip.top + row), plan_.valueSize, &dyRows_[row * dyStep_]);
    }
    for (int64_t lane = 0; lane < strip.width; lane += kLanes) {
      Floats sum = hn::Zero(df);
      for (int64_t i = lane; i < plan_.valueSize * strip.width; i += strip.width) {
        sum = hn::MulAdd(hn::Load(df, &dys_[i]), hn::Load(df, &ys_[i]), sum);
      }
      hn::Store(sum, df, &meanPulls_[lane]);
    }
  }

  /// Leaves each query's weights without their division by `totals_`.
  void findWeights(const QueryStrip& strip, int64_t keys) const {
    for (int64_t first = 0; first < keys; first += block_) {
      strip.score(queries_.data(), first, std::min(block_, keys - first),
                  &weights_[first * strip.width], spare_.data());
    }
    for (int64_t lane = 0; lane < strip.width; lane += kLanes) {
      const Floats largest = strip.largestOf(&weights_[lane], keys, splat(kLowestScore));
      Floats total = hn::Zero(df);
      for (int64_t first = 0; first < keys; first += block_) {
        total = total + strip.weigh(&weights_[first * strip.width + lane],
                                    std::min(block_, keys - first), largest);
      }
      hn::Store(total, df, &totals_[lane]);
    }
  }

  void addBlock(const QueryStrip& strip, int64_t first, int64_t count) const {
    const AttentionHead& head = strip.head;
    const int64_t width = strip.width;
    float* weights = &weights_[first * width];
    float* pulls = pulls_.data();
    multiply({count, plan_.valueSize, width, head.value(first), plan_.value.row, 1, dys_.data(),
              width, pulls, width});
    for (int64_t lane = 0; lane < width; lane += kLanes) {
      const Floats share = splat(1.F) / hn::Load(df, &totals_[lane]);
      const Floats mean = hn::Load(df, &meanPulls_[lane]);
      for (int64_t i = lane; i < count * width; i += width) {
        const Floats weight = hn::Load(df, weights + i) * share;
        hn::Store(weight, df, weights + i);
        hn::Store(weight * (hn::Load(df, pulls + i) - mean), df, pulls + i);
      }
    }
    if (!isFinite_) {
      if (plan_.maskKind == ir::AttentionPlan::Mask::boolean) {
        strip.applyMask(first, count, pulls, 0, spare_.data());
      }
      strip.hideLaterKeys(first, count, pulls, 0);
    }
    multiply({plan_.size, count, width, head.key(first), 1, plan_.key.row, pulls, width,
              dQueries_.data(), width, true});
    multiply({count, strip.rows, plan_.size, pulls, width, 1, queryRows_.data(), queryStep_,
              dKey_ + head.start(plan_.key) + first * plan_.key.row, plan_.key.row, true});
    multiply({count, strip.rows, plan_.valueSize, weights, width, 1, dyRows_.data(), dyStep_,
              dValue_ + head.start(plan_.value) + first * plan_.value.row, plan_.value.row, true});
  }

  using Panel = ScratchArray<float>;

  const ir::AttentionPlan& plan_;
  const float* y_;
  const float* dy_;
  float* dQuery_;
  float* dKey_;
  float* dValue_;
  bool isFinite_;
  int64_t block_ = keysPerBlock(plan_.keys);
  int64_t queryStep_ = roundUp(plan_.size, kLanes);
  int64_t dyStep_ = roundUp(plan_.valueSize, kLanes);
  Panel queries_{plan_.size * kStripQueries};
  Panel dQueries_{plan_.size * kStripQueries};
  Panel ys_{plan_.valueSize * kStripQueries};
  Panel dys_{plan_.valueSize * kStripQueries};
  Panel queryRows_{queryStep_ * kStripQueries};
  Panel dyRows_{dyStep_ * kStripQueries};
  Panel totals_{kStripQueries};
  Panel meanPulls_{kStripQueries};
  Panel pulls_{kBlockKeys * kStripQueries};  ///< The gradients of the weights, then of the scores.
  Panel spare_{QueryStrip::kSpare};
  Panel weights_{plan_.keys * kStripQueries};
};

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
