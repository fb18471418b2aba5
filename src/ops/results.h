#pragma once

#include <utility>

#include "base/fail.h"
#include "eager/apply.h"

namespace weft {

/// `apply` for an op of `kCount` outputs, which it gives as the members of a struct.
template <class Struct, size_t kCount>
Struct applyAs(ir::OpRef op, TensorSpan inputs) {
  Results results = applyAll(op, inputs);
  if (results.size() != kCount) {
    fail(op.schema().name, "the kernel returned {} outputs, not {}", results.size(), kCount);
  }
  return [&]<size_t... kPlaces>(std::index_sequence<kPlaces...>) {
    return Struct{std::move(results[kPlaces])...};
  }(std::make_index_sequence<kCount>());
}

}  // namespace weft
