#include "ir/indexing/count.h"

#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/order.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/memory/allocator.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// What two elements have in common if they count as equal.
template <class T>
auto identityOf(const T& element) {
  if constexpr (std::same_as<T, std::string>) {
    return std::string_view(element);
  } else {
    return sortKey(element);
  }
}

/// Spreads every bit over all the others, so that regular data doesn't crowd one part of a table.
uint32_t stirredIn(uint32_t hash, uint64_t value) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const uint64_t product = (value + (uint64_t{hash} << 32) + 1) * kGoldenRatio;
  return static_cast<uint32_t>((product ^ product >> 32) * kGoldenRatio >> 32);
}

/// A hash set of slices, each known by its index. It grows with them, so that it stays in cache
/// while they are few.
class SliceSet {
 public:
  SliceSet() { resize(256); }

  void prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  /// The earlier slice that `isSame` as this one, or else this one, which is added.
  template <class IsSame>
  int32_t findOrAdd(uint32_t hash, int32_t slice, const IsSame& isSame) {
    Slot& slot = probe(hash, isSame);
    if (slot.slice != kVacant) return slot.slice;
    slot = {hash, slice};
    if (++size_ > slots_.size() / 2) resize(4 * slots_.size());
    return slice;
  }

 private:
  static constexpr int32_t kVacant = -1;

  struct Slot {
    uint32_t hash = 0;
    int32_t slice = kVacant;
  };

  template <class IsSame>
  Slot& probe(uint32_t hash, const IsSame& isSame) {
    for (size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.slice == kVacant || (slot.hash == hash && isSame(slot.slice))) return slot;
    }
  }

  void resize(size_t count) {
    const Scratch oldMemory = std::exchange(memory_, Scratch(count * sizeof(Slot)));
    const std::span<Slot> old = std::exchange(slots_, {memory_.as<Slot>(), count});
    std::ranges::fill(slots_, Slot());
    for (const Slot& slot : old) {
      if (slot.slice != kVacant) probe(slot.hash, [](int32_t) { return false; }) = slot;
    }
  }

  Scratch memory_{0};
  std::span<Slot> slots_;
  size_t size_ = 0;
};

/// Gives each slice the number of its kind, and returns the first slice of each kind.
template <class T>
std::vector<int32_t> numberSlices(const ir::DistinctSlices::Plan& layout, const T* x,
                                  int32_t* numbers) {
  const int64_t outer = layout.outer;
  const int64_t length = layout.length;
  const int64_t inner = layout.inner;
  const auto identityAt = [=](int64_t block, int64_t slice, int64_t i) {
    return identityOf(x[(block * length + slice) * inner + i]);
  };
  // Until a slice has its number, its hash is kept in that place.
  auto* hashes = reinterpret_cast<uint32_t*>(numbers);
  parallelFor(length, outer * inner, [=](int64_t begin, int64_t end) {
    const std::hash<decltype(identityOf(*x))> hashOf;
    std::fill(hashes + begin, hashes + end, 0);
    for (int64_t block = 0; block < outer; ++block) {
      for (int64_t slice = begin; slice < end; ++slice) {
        uint32_t hash = hashes[slice];
        for (int64_t i = 0; i < inner; ++i)
          hash = stirredIn(hash, hashOf(identityAt(block, slice, i)));
        hashes[slice] = hash;
      }
    }
  });

  constexpr int32_t kLookAhead = 16;
  SliceSet seen;
  std::vector<int32_t> firsts;
  for (int32_t slice = 0; slice < length; ++slice) {
    if (length - slice > kLookAhead) seen.prefetch(hashes[slice + kLookAhead]);
    const int32_t first = seen.findOrAdd(hashes[slice], slice, [&](int32_t other) {
      for (int64_t block = 0; block < outer; ++block) {
        for (int64_t i = 0; i < inner; ++i) {
          if (identityAt(block, slice, i) != identityAt(block, other, i)) return false;
        }
      }
      return true;
    });
    numbers[slice] = first == slice ? static_cast<int32_t>(firsts.size()) : numbers[first];
    if (first == slice) firsts.push_back(slice);
  }
  return firsts;
}

Arrays distinctSlices(const ir::DistinctSlices::Plan& layout, Inputs inputs) {
  const HostBuffer& x = inputs[0].host();
  HostBuffer numbers(DType::int32, layout.length);
  const std::vector<int32_t> found =
      withElementType<std::string, bool, int32_t, int64_t, float, double>(
          x.dtype(), [&]<class T>(const T&) {
            return numberSlices(layout, x.data<T>(), numbers.data<int32_t>());
          });
  HostBuffer firsts(DType::int32, std::ssize(found));
  std::ranges::copy(found, firsts.data<int32_t>());
  return {{{std::ssize(found)}, std::move(firsts)}, {{layout.length}, std::move(numbers)}};
}

}  // namespace

void registerCountKernels() { addKernel<ir::DistinctSlices, distinctSlices>(kName); }

}  // namespace weft::cpu
