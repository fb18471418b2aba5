#include "ir/indexing/count.h"

#include "base/shape.h"
#include "ir/arguments.h"
#include "ir/indexing/gather.h"

namespace weft::ir {

DistinctSlices::Plan DistinctSlices::infer(Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  if (dtype == DType::complex64) {
    fail("unique", "argument 'x' must be real or string, but is complex64");
  }
  const int along = resolveAxis("unique", axis, shape.rank());
  expectIndexable("unique", shape, along);
  const int64_t inner = shape.elements(along + 1, shape.rank());
  const int64_t outer = inner == 0 ? 0 : shape.elements(0, along);  // No loop runs over nothing.
  return {{{DType::int32, {kUnknownLength}}, {DType::int32, {shape[along]}}},
          outer,
          shape[along],
          inner};
}

}  // namespace weft::ir
