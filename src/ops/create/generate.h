#pragma once

#include <weft/create.h>

#include "base/fail.h"
#include "base/generate.h"

namespace weft {

/// A tensor whose element at each flat index is `valueAt(index)`, converted as by `cast`.
template <class ValueAt>
Tensor generate(std::string_view op, const Shape& shape, DType dtype, const ValueAt& valueAt) {
  if (dtype == DType::boolean || dtype == DType::string) {
    fail(op, "the dtype must be one of numbers, but is {}", dtype);
  }
  HostBuffer buffer(dtype, checkedSize(op, shape));
  generate(buffer, valueAt);
  return tensor(std::move(buffer), shape);
}

}  // namespace weft
