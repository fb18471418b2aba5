// The process's one store of large blocks, which gives what it has cached back to the system when
// the work stops or memory runs short. Any thread may call it.
#pragma once

#include <cstddef>

namespace weft::heap {

/// A block that starts on a page, for `size` bytes and a page more. Null if there is no memory.
std::byte* take(size_t size);

/// Takes back what `take` gave for the same size.
void keep(std::byte* base, size_t size) noexcept;

/// Gives all that is cached back to the system.
void release();

size_t cachedBytes();

}  // namespace weft::heap
