// A number that stands for a tensor, as in `x % 10`. It is float32, but remembers what it was.
#pragma once

#include <weft/tensor.h>

#include <optional>

namespace weft {

/// The number that this tensor was made from, before it was rounded; or nothing for any other.
std::optional<ExactNumber> bareNumberOf(const Tensor& x);

}  // namespace weft
