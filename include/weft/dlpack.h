// Sharing tensors with other libraries, with no copy. To look inside the struct, include DLPack's
// own <dlpack/dlpack.h>. See docs/memory.md.
#pragma once

#include <weft/tensor.h>

struct DLManagedTensor;

namespace weft {

/// Computes x, and lends it in main memory. The receiver must not change the elements, and must
/// call the deleter once. Strings are refused.
DLManagedTensor* toDLPack(const Tensor& x);

/// Takes over another library's tensor in main memory, whose elements must not change from here on.
/// Its deleter is called when nothing needs them. One that is refused is still the caller's.
Tensor fromDLPack(DLManagedTensor* managed);

}  // namespace weft
