// Reading and making the splits and indices of ragged and sparse tensors.
#pragma once

#include <weft/kernel.h>

#include <utility>

#include "base/fail.h"
#include "base/shape.h"

namespace weft::cpu {

/// An input's indices or splits. Those of the results are int32, so an int64 one has to fit.
class Int32s : public std::span<const int32_t> {
 public:
  Int32s() = default;
  Int32s(std::string_view op, const Array& input) {
    const HostBuffer* numbers = &input.host();
    if (numbers->dtype() == DType::int64) {
      copy_ = std::make_unique<HostBuffer>(DType::int32, numbers->size());
      auto* out = copy_->data<int32_t>();
      for (const int64_t number : std::span(numbers->data<int64_t>(), numbers->size())) {
        if (!std::in_range<int32_t>(number))
          fail(op, "index or length {} is out of int32's range", number);
        *out++ = static_cast<int32_t>(number);
      }
      numbers = copy_.get();
    }
    span::operator=({numbers->data<int32_t>(), static_cast<size_t>(numbers->size())});
  }

 private:
  std::unique_ptr<HostBuffer> copy_;
};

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
