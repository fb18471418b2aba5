#pragma once

#include <weft/create.h>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/threads/pool.h"

namespace weft {

/// A float32 or int32 tensor whose element at each flat index is the double `valueAt(index)`.
template <class ValueAt>
Tensor generate(std::string_view op, const Shape& shape, DType dtype, const ValueAt& valueAt) {
  if (dtype != DType::float32 && dtype != DType::int32) {
    fail(op, "the dtype must be float32 or int32, but is {}", dtype);
  }
  HostBuffer buffer(dtype, checkedSize(op, shape));
  const auto write = [&]<class T>(T* out) {
    parallelFor(buffer.size(), 2, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) out[i] = fromDouble<T>(valueAt(i));
    });
  };
  if (dtype == DType::int32) {
    write(buffer.data<int32_t>());
  } else {
    write(buffer.data<float>());
  }
  return tensor(std::move(buffer), shape);
}

}  // namespace weft
