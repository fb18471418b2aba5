// An allocator for small objects that come and go all the time.
#pragma once

#include <array>
#include <cstddef>
#include <new>

#include "base/memory/poison.h"
#include "base/threads/per_thread.h"

namespace weft {

/// Allocates one object at a time. Each thread keeps the last few that it freed, since malloc and
/// free would be a third of a small op's time.
template <class T>
class Recycler {
 public:
  using value_type = T;

  Recycler() = default;
  template <class Other>
  explicit Recycler(const Recycler<Other>& /*other*/) {}

  T* allocate(size_t /*count*/) {
    auto* spares = ofThisThread<Spares>();
    if (spares == nullptr || spares->count == 0) [[unlikely]]
      return static_cast<T*>(::operator new(sizeof(T)));
    T* memory = spares->blocks[--spares->count];
    ASAN_UNPOISON_MEMORY_REGION(memory, sizeof(T));
    return memory;
  }

  void deallocate(T* memory, size_t /*count*/) {
    auto* spares = ofThisThread<Spares>();
    if (spares == nullptr || spares->count == kMostSpares) [[unlikely]]
      return ::operator delete(memory);
    ASAN_POISON_MEMORY_REGION(memory, sizeof(T));
    spares->blocks[spares->count++] = memory;
  }

  bool operator==(const Recycler&) const = default;

 private:
  /// Enough for the temporaries of a long expression.
  static constexpr size_t kMostSpares = 16;

  struct Spares {
    ~Spares() {
      for (size_t i = 0; i < count; ++i) ::operator delete(blocks[i]);
    }

    size_t count = 0;
    std::array<T*, kMostSpares> blocks{};
  };
};

}  // namespace weft
