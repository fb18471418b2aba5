// What is known of a value once a call's shapes are.
#pragma once

#include <unordered_map>

#include "backends/constant.h"
#include "runtime/graph.h"

namespace weft::runtime {

struct BoundValue : std::enable_shared_from_this<BoundValue> {
  ir::TensorType type;
  Tensor elements;  ///< If they are known. The next two are then set as well.
  Constant constant;
  Weight::Elements buffer;  ///< Null for a weight.
};

using BoundValuePtr = std::shared_ptr<const BoundValue>;

/// Gives equal values one address, so that comparing them takes no time. Only values with many
/// known elements, or with strings, are always told apart.
class BoundValues {
 public:
  BoundValuePtr of(const ir::TensorType& type, const Tensor& elements = {});

 private:
  std::unordered_multimap<size_t, BoundValuePtr> byHash_;
  size_t sweepAt_ = 64;
};

/// A hash of one more number after others.
constexpr size_t mixedHash(size_t hash, uint64_t next) {
  const uint64_t product = (hash ^ next) * 0x9E3779B97F4A7C15;
  return static_cast<size_t>(product ^ product >> 32);
}

}  // namespace weft::runtime
