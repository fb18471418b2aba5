// What the copies of a layer share.
#pragma once

#include <weft/layer.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace weft::layers {

struct Layer::State {
  struct Weight {
    std::string name;
    Variable variable;
    bool learns;  ///< False for one such as a moving mean, which thawing leaves as it is.
  };

  /// Null if there is none. The caller holds the mutex.
  const Weight* find(std::string_view name) const {
    const auto found = std::ranges::find(weights, name, &Weight::name);
    return found == weights.end() ? nullptr : &*found;
  }

  std::string kind;
  Function function;
  Members members;
  uint64_t seed = 0;
  std::atomic<bool> isFrozen = false;

  std::mutex mutex;  ///< Guards the rest.
  std::vector<Weight> weights;
  bool isBuilt = false;                ///< Whether a call has succeeded.
  std::optional<NamedTensors> loaded;  ///< What `setWeights` left for the first call.
};

}  // namespace weft::layers
