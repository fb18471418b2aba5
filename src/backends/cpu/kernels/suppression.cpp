#include "ir/image/suppression.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/backend.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/memory/host_buffer.h"

namespace weft::cpu {
namespace {

template <class F>
struct BoundingBox {
  /// One that is not finite is left empty, and so overlaps nothing.
  template <class T>
  BoundingBox(const T* boxes, int64_t index) {
    const auto at = [&](int corner) { return static_cast<F>(boxes[4 * index + corner]); };
    if (!std::isfinite(at(0) + at(1) + at(2) + at(3))) return;
    top = std::min(at(0), at(2));
    left = std::min(at(1), at(3));
    bottom = std::max(at(0), at(2));
    right = std::max(at(1), at(3));
  }

  F area() const { return (bottom - top) * (right - left); }

  /// The intersection over the union.
  F overlap(const BoundingBox& other) const {
    const F height = std::min(bottom, other.bottom) - std::max(top, other.top);
    const F width = std::min(right, other.right) - std::max(left, other.left);
    if (std::min(height, width) <= 0) return 0;
    return height * width / (area() + other.area() - height * width);
  }

  F top = 0;
  F left = 0;
  F bottom = 0;
  F right = 0;
};

template <class F>
struct BoxCandidate {
  /// Of equal scores, the first box is the better.
  bool operator<(const BoxCandidate& other) const {
    return score != other.score ? score < other.score : index > other.index;
  }

  F score;
  int32_t index;
  int32_t met;  ///< How many of the chosen boxes have had their effect on the score.
};

/// The score of a box after it has met `rivals`, or NaN if one of them rules it out. Soft
/// suppression rules none out, however much they overlap.
template <class F>
F scoreAmong(std::span<const BoundingBox<F>> rivals, const BoundingBox<F>& box, F score,
             const ir::SuppressionPlan& rules) {
  const auto sigma = static_cast<F>(rules.sigma);
  const auto most = static_cast<F>(rules.iouThreshold);
  for (size_t i = rivals.size(); i-- > 0;) {
    const F overlap = box.overlap(rivals[i]);
    if (sigma == 0 && overlap > most) return NAN;
    if (sigma > 0 && overlap > 0) score *= std::exp(-0.5F / sigma * overlap * overlap);
  }
  return score;
}

// Detectors offer thousands of boxes and keep a few. So they wait unsorted in a heap, and a box
// meets the chosen ones only when it comes to the top.
template <class F>
std::vector<BoxCandidate<F>> chooseBoxes(const ir::SuppressionPlan& rules, Inputs inputs) {
  const auto least = static_cast<F>(rules.scoreThreshold);
  std::vector<BoxCandidate<F>> heap;
  withRealElements(inputs[1].host(), [&](const auto* scores) {
    for (int32_t i = 0; i < inputs[1].shape[0]; ++i) {
      const auto score = static_cast<F>(scores[i]);
      if (score > least) heap.push_back({score, i, 0});
    }
  });
  std::make_heap(heap.begin(), heap.end());

  std::vector<BoxCandidate<F>> chosen;
  std::vector<BoundingBox<F>> rivals;
  while (!heap.empty() && std::ssize(chosen) < rules.limit) {
    std::pop_heap(heap.begin(), heap.end());
    const BoxCandidate<F> best = heap.back();
    heap.pop_back();
    const BoundingBox<F> box = withRealElements(
        inputs[0].host(), [&](const auto* boxes) { return BoundingBox<F>(boxes, best.index); });
    const F score = scoreAmong<F>(std::span(rivals).subspan(best.met), box, best.score, rules);
    if (score == best.score) {
      chosen.push_back(best);
      rivals.push_back(box);
    } else if (score > least) {
      heap.push_back({score, best.index, static_cast<int32_t>(rivals.size())});
      std::push_heap(heap.begin(), heap.end());
    }
  }
  return chosen;
}

/// A field of each box, and zeros up to `length`.
template <class T, class Box>
Array fieldOfBoxes(const std::vector<Box>& chosen, T Box::*field, int64_t length) {
  HostBuffer buffer = filledBuffer(kDTypeOf<T>, length, 0);
  std::ranges::transform(chosen, buffer.data<T>(), field);
  return {{length}, std::move(buffer)};
}

/// The plan's results say which of the three ops this is.
Arrays suppressBoxes(const ir::SuppressionPlan& rules, Inputs inputs) {
  return withElementType<float, double>(rules.working, [&]<class F>(F /*any*/) {
    const auto chosen = chooseBoxes<F>(rules, inputs);
    const int64_t count = std::ssize(chosen);
    const bool isPadded = rules.results[0].shape[0] != ir::kUnknownLength;
    Arrays outputs{fieldOfBoxes(chosen, &BoxCandidate<F>::index, isPadded ? rules.limit : count)};
    if (rules.results.size() == 1) return outputs;
    outputs.push_back(rules.results[1].dtype == DType::int32
                          ? Array({}, filledBuffer(DType::int32, 1, static_cast<double>(count)))
                          : fieldOfBoxes(chosen, &BoxCandidate<F>::score, count));
    return outputs;
  });
}

}  // namespace

void registerSuppressionKernels() {
  addKernel<ir::PlainSuppression, suppressBoxes>(kName);
  addKernel<ir::PaddedSuppression, suppressBoxes>(kName);
  addKernel<ir::SoftSuppression, suppressBoxes>(kName);
}

}  // namespace weft::cpu
