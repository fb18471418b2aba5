// What the gradients of max pooling and dilation share.
#pragma once

#include <weft/tensor.h>

namespace weft::ops {

/// Zeros of `shape`, with each element of dy added at its flat index, unless that is -1. All three
/// are cut into `groups` equal parts, and an index counts from the start of its own.
Tensor addAtMaxima(std::string_view op, const Tensor& dy, const Tensor& indexes, const Shape& shape,
                   int64_t groups);

}  // namespace weft::ops
