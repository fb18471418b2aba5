// Seeds that follow from other seeds.
#pragma once

#include <cstdint>
#include <random>

namespace weft::layers {

/// The standard fixes `seed_seq`'s results, so they are the same everywhere.
inline uint64_t derivedSeed(uint64_t seed, uint64_t index) {
  std::seed_seq sequence{seed & 0xFFFFFFFF, seed >> 32, index & 0xFFFFFFFF, index >> 32};
  uint32_t halves[2];
  sequence.generate(halves, halves + 2);
  return uint64_t{halves[0]} << 32 | halves[1];
}

}  // namespace weft::layers
