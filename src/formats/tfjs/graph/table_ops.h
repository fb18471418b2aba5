#pragma once

#include <weft/tensor.h>

namespace weft::tfjs {

/// The handle of a new hash table, which is empty until an op fills it.
Tensor newHashTable();

}  // namespace weft::tfjs
