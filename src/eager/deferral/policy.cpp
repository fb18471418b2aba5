#include "eager/deferral/policy.h"

#include "base/dtype.h"

namespace weft {
namespace {

// Memory traffic is long since hidden by then, while fusing and teardown grow with the length.
constexpr int kMaxOps = 32;

// A node keeps its inputs alive, so they may take only this many times its size, as float32 if it
// is narrower. An Adam step reads four. This is what lets `acc = acc + x` run in constant memory.
constexpr int64_t kMaxInputShare = 5;

// Storing an element and reading it back, and reading one input's element, in additions.
constexpr int64_t kStoreCost = 12;
constexpr int64_t kReadCost = 2;

int64_t recomputingCost(const Situation& node) {
  const int64_t elementsRead = node.footprint.bytes / static_cast<int64_t>(sizeof(float));
  return node.otherConsumers * (node.footprint.cost + kReadCost * elementsRead / node.size);
}

}  // namespace

void setDeferral(Deferral deferral) { detail::deferralSetting = deferral; }

Reason reasonToStore(const Situation& node) {
  if (node.isNew && isTooSmallToDefer(node.backend, node.size)) return Reason::small;
  if (node.consumerBackend != nullptr && node.consumerBackend != &node.backend) {
    return Reason::otherBackend;
  }
  // Even a cheap node: it is at most half its consumer's size, so storing it costs little.
  if (node.isBroadcast) return Reason::broadcast;
  if (node.footprint.inputs > node.backend.limits().inputs) return Reason::tooManyInputs;
  if (node.otherConsumers > 0 && recomputingCost(node) >= kStoreCost) return Reason::shared;
  if (!node.isNew) return Reason::none;

  if (node.footprint.ops >= kMaxOps) return Reason::tooManyOps;
  // Scalars and their like are not worth a pass, however small the node.
  constexpr int64_t kTrivialBytes = 1024;
  const auto width = static_cast<int64_t>(std::max(elementSize(node.dtype), sizeof(float)));
  if (node.footprint.bytes > node.size * width * kMaxInputShare + kTrivialBytes) {
    return Reason::tooManyBytes;
  }
  return Reason::none;
}

}  // namespace weft
