// libFuzzer's entry points.
#include "fuzz/target.h"

#include <cstdlib>
#include <new>
#include <stdexcept>

// An input may ask for gigabytes. That has to fail, and as an exception, which AddressSanitizer's
// own `new` can't throw.
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=32:alloc_dealloc_mismatch=0";
}

void* operator new(size_t bytes) {
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}

void weft::fuzz::require(bool isKept, std::string_view promise) {
  if (!isKept) throw std::logic_error("it is not true that " + std::string(promise));
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::setNumThreads(1);
  try {
    weft::fuzz::consume({reinterpret_cast<const char*>(data), size});
  } catch (const weft::Error&) {
    return 0;  // A refusal is as good as a result.
  }
  return 0;
}
