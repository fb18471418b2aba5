// When a deferred node is computed and stored without anyone having asked for its value.
#pragma once

#include <weft/runtime.h>

#include "eager/node.h"

namespace weft {

enum class Reason : uint8_t {
  none,
  small,         ///< Deferring would cost more than the op.
  otherBackend,  ///< Its consumer runs elsewhere.
  broadcast,     ///< Its consumer would compute each element several times.
  shared,        ///< Other consumers would compute it again.
  tooManyOps,
  tooManyInputs,
  tooManyBytes,
};

/// What is known about a node at the moment of asking. What doesn't apply is left at its default.
struct Situation {
  const Backend& backend;
  int64_t size;
  Footprint footprint = {};
  bool isNew = false;
  DType dtype = DType::float32;
  const Backend* consumerBackend = nullptr;
  bool isBroadcast = false;
  int otherConsumers = 0;  ///< Those outside the program that is about to run.
};

/// Why the node should be stored now, if it should.
Reason reasonToStore(const Situation& node);

namespace detail {
inline constinit std::atomic<Deferral> deferralSetting = Deferral::automatic;
}

/// Whether a new node of this size would get `Reason::small`.
inline bool isTooSmallToDefer(const Backend& backend, int64_t size) {
  const Deferral setting = detail::deferralSetting.load(std::memory_order_relaxed);
  return setting == Deferral::automatic ? size <= backend.limits().eagerSize
                                        : setting == Deferral::never;
}

}  // namespace weft
