#include "ir/image/suppression.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/backend.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/memory/host_buffer.h"

namespace weft::cpu {
namespace {

struct BoundingBox {
  /// One that is not finite is left empty, and so overlaps nothing.
  template <class T>
  BoundingBox(const T* boxes, int64_t index) {
    const auto at = [&](int corner) { return static_cast<float>(boxes[4 * index + corner]); };
    if (!std::isfinite(at(0) + at(1) + at(2) + at(3))) return;
    top = std::min(at(0), at(2));
    left = std::min(at(1), at(3));
    bottom = std::max(at(0), at(2));
    right = std::max(at(1), at(3));
  }

  float area() const { return (bottom - top) * (right - left); }

  /// The intersection over the union.
  float overlap(const BoundingBox& other) const {
    const float height = std::min(bottom, other.bottom) - std::max(top, other.top);
    const float width = std::min(right, other.right) - std::max(left, other.left);
    if (std::min(height, width) <= 0) return 0;
    return height * width / (area() + other.area() - height * width);
  }

  float top = 0;
  float left = 0;
  float bottom = 0;
  float right = 0;
};

struct BoxCandidate {
  /// Of equal scores, the first box is the better.
  bool operator<(const BoxCandidate& other) const {
    return score != other.score ? score < other.score : index > other.index;
  }

  float score;
  int32_t index;
  int32_t met;  ///< How many of the chosen boxes have had their effect on the score.
};

/// The score of a box after it has met `rivals`, or NaN if one of them rules it out. Soft
/// suppression rules none out, however much they overlap.
float scoreAmong(std::span<const BoundingBox> rivals, const BoundingBox& box, float score,
                 const ir::SuppressionPlan& rules) {
  for (size_t i = rivals.size(); i-- > 0;) {
    const float overlap = box.overlap(rivals[i]);
    if (rules.sigma == 0 && overlap > rules.iouThreshold) return NAN;
    if (rules.sigma > 0 && overlap > 0) score *= std::exp(-0.5F / rules.sigma * overlap * overlap);
  }
  return score;
}

// Detectors offer thousands of boxes and keep a few. So they wait unsorted in a heap, and a box
// meets the chosen ones only when it comes to the top.
std::vector<BoxCandidate> chooseBoxes(const ir::SuppressionPlan& rules, Inputs inputs) {
  std::vector<BoxCandidate> heap;
  withRealElements(inputs[1].host(), [&](const auto* scores) {
    for (int32_t i = 0; i < inputs[1].shape[0]; ++i) {
      const auto score = static_cast<float>(scores[i]);
      if (score > rules.scoreThreshold) heap.push_back({score, i, 0});
    }
  });
  std::make_heap(heap.begin(), heap.end());

  std::vector<BoxCandidate> chosen;
  std::vector<BoundingBox> rivals;
  while (!heap.empty() && std::ssize(chosen) < rules.limit) {
    std::pop_heap(heap.begin(), heap.end());
    const BoxCandidate best = heap.back();
    heap.pop_back();
    const BoundingBox box = withRealElements(
        inputs[0].host(), [&](const auto* boxes) { return BoundingBox(boxes, best.index); });
    const float score = scoreAmong(std::span(rivals).subspan(best.met), box, best.score, rules);
    if (score == best.score) {
      chosen.push_back(best);
      rivals.push_back(box);
    } else if (score > rules.scoreThreshold) {
      heap.push_back({score, best.index, static_cast<int32_t>(rivals.size())});
      std::push_heap(heap.begin(), heap.end());
    }
  }
  return chosen;
}

template <class T, class Field>
Array fieldOfBoxes(const std::vector<BoxCandidate>& chosen, Field BoxCandidate::*field) {
  HostBuffer buffer(kDTypeOf<T>, std::ssize(chosen));
  T* out = buffer.data<T>();
  for (const BoxCandidate& box : chosen) *out++ = static_cast<T>(box.*field);
  return {{std::ssize(chosen)}, std::move(buffer)};
}

Arrays suppressPlainly(const ir::SuppressionPlan& rules, Inputs inputs) {
  return {fieldOfBoxes<int32_t>(chooseBoxes(rules, inputs), &BoxCandidate::index)};
}

Arrays suppressAndPad(const ir::SuppressionPlan& rules, Inputs inputs) {
  auto chosen = chooseBoxes(rules, inputs);
  const Array valid({}, filledBuffer(DType::int32, 1, static_cast<double>(chosen.size())));
  if (rules.results[0].shape[0] != ir::kUnknownLength) chosen.resize(rules.limit);
  return {fieldOfBoxes<int32_t>(chosen, &BoxCandidate::index), valid};
}

Arrays suppressSoftly(const ir::SuppressionPlan& rules, Inputs inputs) {
  const auto chosen = chooseBoxes(rules, inputs);
  return {fieldOfBoxes<int32_t>(chosen, &BoxCandidate::index),
          fieldOfBoxes<float>(chosen, &BoxCandidate::score)};
}

}  // namespace

void registerSuppressionKernels() {
  addKernel<ir::PlainSuppression, suppressPlainly>(kName);
  addKernel<ir::PaddedSuppression, suppressAndPad>(kName);
  addKernel<ir::SoftSuppression, suppressSoftly>(kName);
}

}  // namespace weft::cpu
