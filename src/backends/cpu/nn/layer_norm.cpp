// Layer and RMS norm, and their gradients. A row is read from memory once, and then from the cache.
#include "ir/nn/layer_norm.h"

#include <cmath>

#include "backends/cpu/backend.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/nn/layer_norm.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

/// Whose gradients for the scale are added in float, before the sums are in double.
constexpr int64_t kRowsPerPart = 32;

struct TwoVectors {
  Floats first;
  Floats second;
};

/// The means along a row of the two values that `termsAt(i)` gives for the elements from i on.
template <class TermsAt>
HWY_INLINE std::array<double, 2> meansOf(int64_t width, const TermsAt& termsAt) {
  constexpr int64_t kAddedInFloat = 64 * kLanes;
  std::array<double, 2> totals{};
  for (int64_t i = 0; i < width;) {
    const int64_t end = std::min(width, i + kAddedInFloat);
    Floats first = hn::Zero(df);
    Floats second = hn::Zero(df);
    for (; i + 2 * kLanes <= end; i += 2 * kLanes) {
      const TwoVectors near = termsAt(i);
      const TwoVectors far = termsAt(i + kLanes);
      first = first + (near.first + far.first);
      second = second + (near.second + far.second);
    }
    for (; i < end; i += kLanes) {
      const auto inside = hn::FirstN(df, std::min(end - i, kLanes));
      const TwoVectors terms = termsAt(i);
      first = first + hn::IfThenElseZero(inside, terms.first);
      second = second + hn::IfThenElseZero(inside, terms.second);
    }
    totals[0] += hn::GetLane(hn::SumOfLanes(df, first));
    totals[1] += hn::GetLane(hn::SumOfLanes(df, second));
  }
  const double share = 1 / static_cast<double>(width);
  return {totals[0] * share, totals[1] * share};
}

/// The mean is the sum of two floats, so that a large one leaves the deviations their digits.
struct RowStatistics {
  HWY_INLINE RowStatistics(const ir::RowNormPlan& plan, const float* row) : x(row) {
    if (plan.centers) {
      mean = static_cast<float>(meansOf(plan.width, [&](int64_t i) HWY_ATTR {
        return TwoVectors{hn::LoadU(df, x + i), hn::Zero(df)};
      })[0]);
    }
    const auto [shift, squares] = meansOf(plan.width, [&](int64_t i) HWY_ATTR {
      const Floats deviation = hn::LoadU(df, x + i) - splat(mean);
      return TwoVectors{deviation, deviation * deviation};
    });
    const double rest = plan.centers ? shift : 0;
    restOfMean = static_cast<float>(rest);
    factor = 1 / std::sqrt(static_cast<float>(std::max(squares - rest * rest, 0.0) + plan.epsilon));
  }

  HWY_INLINE Floats normalized(int64_t i) const {
    return (hn::LoadU(df, x + i) - splat(mean) - splat(restOfMean)) * splat(factor);
  }

  const float* x;
  float mean = 0;
  float restOfMean;
  float factor;
};

const float* floatsIfGiven(Inputs inputs, size_t i) {
  return i < inputs.size() && inputs[i].host().size() > 0 ? inputs[i].host().data<float>()
                                                          : nullptr;
}

void normalizeRange(const ir::RowNormPlan& plan, Inputs inputs, int64_t begin, int64_t end,
                    float* out) {
  const int64_t width = plan.width;
  const float* x = inputs[0].host().data<float>();
  const float* scale = floatsIfGiven(inputs, 1);
  const float* offset = floatsIfGiven(inputs, 2);
  for (int64_t row = begin; row < end; ++row) {
    const RowStatistics statistics(plan, x + row * width);
    for (int64_t i = 0; i < width; i += kLanes) {
      Floats y = statistics.normalized(i);
      if (scale != nullptr) y = y * hn::LoadU(df, scale + i);
      if (offset != nullptr) y = y + hn::LoadU(df, offset + i);
      storeWithin(y, reinterpret_cast<Word*>(out + row * width + i), width - i);
    }
  }
}

/// `dScale` has room for whole vectors.
void differentiateRange(const ir::RowNormPlan& plan, Inputs inputs, int64_t begin, int64_t end,
                        float* dx, float* dScale) {
  const int64_t width = plan.width;
  const float* scale = floatsIfGiven(inputs, 1);
  std::fill_n(dScale, roundUp(width, kLanes), 0.F);
  for (int64_t row = begin; row < end; ++row) {
    const RowStatistics statistics(plan, inputs[0].host().data<float>() + row * width);
    const float* dy = inputs[2].host().data<float>() + row * width;
    const auto pullAt = [&](int64_t i) HWY_ATTR {
      return scale != nullptr ? hn::LoadU(df, dy + i) * hn::LoadU(df, scale + i)
                              : hn::LoadU(df, dy + i);
    };
    const auto [common, along] = meansOf(width, [&](int64_t i) HWY_ATTR {
      return TwoVectors{pullAt(i), pullAt(i) * statistics.normalized(i)};
    });
    const Floats shift = splat(plan.centers ? static_cast<float>(common) : 0.F);
    const Floats stretch = splat(static_cast<float>(along));
    for (int64_t i = 0; i < width; i += kLanes) {
      const Floats y = statistics.normalized(i);
      hn::Store(hn::MulAdd(hn::LoadU(df, dy + i), y, hn::Load(df, dScale + i)), df, dScale + i);
      storeWithin(hn::NegMulAdd(y, stretch, pullAt(i) - shift) * splat(statistics.factor),
                  reinterpret_cast<Word*>(dx + row * width + i), width - i);
    }
  }
}

}  // namespace

void normalizeRows(const ir::RowNormPlan& plan, Inputs inputs, HostBuffer& result) {
  if (result.size() == 0) return;
  parallelFor(plan.rows, 2 * plan.width + kMaxLanes, [&](int64_t begin, int64_t end) {
    normalizeRange(plan, inputs, begin, end, result.data<float>());
  });
}

void differentiateRows(const ir::RowNormPlan& plan, Inputs inputs, Outputs outputs) {
  if (plan.width == 0) return;
  const int64_t parts = ceilDiv(plan.rows, kRowsPerPart);
  const int64_t step = roundUp(plan.width, kLanes);
  const ScratchArray<float> sums(parts * step);
  parallelFor(parts, 4 * kRowsPerPart * step, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      differentiateRange(plan, inputs, part * kRowsPerPart,
                         std::min(plan.rows, (part + 1) * kRowsPerPart), outputs[0]->data<float>(),
                         &sums[part * step]);
    }
  });
  const ScratchArray<double> totals(plan.width);
  std::ranges::fill(totals, 0.0);
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t i = 0; i < plan.width; ++i) totals[i] += sums[part * step + i];
  }
  std::ranges::transform(totals, outputs[1]->data<float>(),
                         [](double total) { return static_cast<float>(total); });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {
namespace {

HWY_EXPORT(normalizeRows);
HWY_EXPORT(differentiateRows);

void rowNorm(const ir::RowNormPlan& plan, Inputs inputs, HostBuffer& result) {
  HWY_DYNAMIC_DISPATCH(normalizeRows)(plan, inputs, result);
}

void rowNormGrad(const ir::RowNormPlan& plan, Inputs inputs, Outputs outputs) {
  HWY_DYNAMIC_DISPATCH(differentiateRows)(plan, inputs, outputs);
}

}  // namespace

void registerLayerNormKernels() {
  const auto takes = [](ir::Types inputs) { return inputs[0].dtype == DType::float32; };
  addKernel<ir::LayerNorm, rowNorm>(kName, takes);
  addKernel<ir::RmsNorm, rowNorm>(kName, takes);
  addKernel<ir::RowNormGrad, rowNormGrad>(kName, takes);
}

}  // namespace weft::cpu
#endif
