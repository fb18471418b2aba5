// Reading and making the splits and indices of ragged and sparse tensors.
#pragma once

#include <weft/kernel.h>

#include "base/fail.h"
#include "base/shape.h"

namespace weft::cpu {

using Int32Span = std::span<const int32_t>;

inline Int32Span int32sOf(const Array& input) {
  return {input.host().data<int32_t>(), static_cast<size_t>(input.host().size())};
}

/// The `rows + 1` splits of rows whose lengths are `lengthOf(row)`.
template <class LengthOf>
HostBuffer splitsOfLengths(std::string_view op, int64_t rows, const LengthOf& lengthOf) {
  HostBuffer result(DType::int32, rows + 1);
  auto* splits = result.data<int32_t>();
  splits[0] = 0;
  for (int64_t row = 0, total = 0; row < rows; ++row) {
    total += lengthOf(row);
    if (total > kMaxInt32) {
      fail(op, "the result has {} entries or more, past the limit of 2^31 - 1", total);
    }
    splits[row + 1] = static_cast<int32_t>(total);
  }
  return result;
}

}  // namespace weft::cpu
