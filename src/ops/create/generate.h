#pragma once

#include <weft/create.h>

#include "base/fail.h"
#include "base/generate.h"

namespace weft {

/// A float32 or int32 tensor whose element at each flat index is the double `valueAt(index)`.
template <class ValueAt>
Tensor generate(std::string_view op, const Shape& shape, DType dtype, const ValueAt& valueAt) {
  if (dtype != DType::float32 && dtype != DType::int32) {
    fail(op, "the dtype must be float32 or int32, but is {}", dtype);
  }
  HostBuffer buffer(dtype, checkedSize(op, shape));
  generate(buffer, valueAt);
  return tensor(std::move(buffer), shape);
}

}  // namespace weft
