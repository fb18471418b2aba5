#include "backends/cpu/conv/wide_window_reductions.h"

#include <cmath>
#include <limits>

#include "backends/cpu/reduce/totals.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// Calls `body(patch, target, channel)` for each element of the targets.
template <class Body>
void forEachTargetElement(const Patches& patches, const Body& body) {
  const int64_t channels = patches.channels();
  parallelFor(patches.targets(), channels * patches.largest(), [&](int64_t begin, int64_t end) {
    Patches::Cursor cursor(patches, begin);
    for (int64_t target = begin; target < end; ++target) {
      const Patch& patch = cursor.next();
      for (int64_t c = 0; c < channels; ++c) body(patch, target, c);
    }
  });
}

/// Halving a long list keeps the error small.
template <class Term>
double sumByHalves(std::span<const int64_t> offsets, const Term& term) {
  constexpr size_t kLongestRun = 9;
  if (const size_t half = offsets.size() / 2; offsets.size() > kLongestRun) {
    return sumByHalves(offsets.first(half), term) + sumByHalves(offsets.subspan(half), term);
  }
  double sum = 0;
  for (const int64_t offset : offsets) sum += term(offset);
  return sum;
}

template <class T>
void searchPatchesOf(const Patches& patches, ir::Numbering numbering, Inputs inputs,
                     Outputs outputs) {
  using Limits = std::numeric_limits<T>;
  const T* x = inputs[0].host().data<T>();
  const T* filter = inputs.size() > 1 ? inputs[1].host().data<T>() : nullptr;
  T* maxima = outputs[0]->data<T>();
  int32_t* indexes = outputs.size() > 1 ? outputs[1]->data<int32_t>() : nullptr;
  const int64_t channels = patches.channels();
  forEachTargetElement(patches, [&](const Patch& patch, int64_t target, int64_t c) {
    T best = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    int64_t found = -1;
    // Sources come last to first, so a later candidate wins a tie.
    for (size_t i = 0; i < patch.sources.size(); ++i) {
      const int64_t inImage = (patch.first + patch.sources[i]) * channels + c;
      const int64_t inBatch = patch.image * channels + inImage;
      const int64_t inFilter =
          filter != nullptr ? (patch.firstTap + patch.taps[i]) * channels + c : 0;
      T value = x[inBatch];
      if (filter != nullptr)
        value = static_cast<T>(static_cast<RunningTotal<T>>(value) + filter[inFilter]);
      // With a filter, a NaN beats every number.
      if (value >= best || (filter != nullptr && std::isnan(value))) {
        best = value;
        found = numbering == ir::Numbering::inFilter  ? inFilter
                : numbering == ir::Numbering::inBatch ? inBatch
                                                      : inImage;
      }
    }
    maxima[target * channels + c] = best;
    if (indexes != nullptr) indexes[target * channels + c] = static_cast<int32_t>(found);
  });
}

}  // namespace

void sumWidePatches(const Patches& patches, Patches::Direction direction,
                    std::span<const double> divisors, const HostBuffer& sources,
                    HostBuffer& targets) {
  const bool isBackward = direction == Patches::Direction::backward;
  const auto* in = sources.data<double>();
  auto* out = targets.data<double>();
  const int64_t channels = patches.channels();
  forEachTargetElement(patches, [&](const Patch& patch, int64_t target, int64_t c) {
    const double sum = sumByHalves(patch.sources, [&](int64_t offset) {
      const double term = in[(patch.image + patch.first + offset) * channels + c];
      return isBackward ? term / divisors[patch.first + offset] : term;
    });
    out[target * channels + c] = isBackward ? sum : sum / divisors[target % std::ssize(divisors)];
  });
}

void searchWidePatches(const Patches& patches, ir::Numbering numbering, Inputs inputs,
                       Outputs outputs) {
  const bool isFloat = inputs[0].dtype() == DType::float64;
  (isFloat ? searchPatchesOf<double> : searchPatchesOf<int64_t>)(patches, numbering, inputs,
                                                                 outputs);
}

}  // namespace weft::cpu
