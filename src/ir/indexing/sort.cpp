#include "ir/indexing/sort.h"

#include <algorithm>

#include "ir/arguments.h"
#include "ir/indexing/gather.h"

namespace weft::ir {
namespace {

/// The last axis of an argument, once it can be ranked or searched along it.
int orderedAxis(std::string_view op, std::string_view argument, const TensorType& x) {
  expectReal(op, argument, x.dtype);
  if (x.shape.empty()) fail(op, "argument '{}' must have an axis, but is a scalar", argument);
  expectIndexable(op, x.shape, x.shape.rank() - 1);
  return x.shape.rank() - 1;
}

}  // namespace

TopK::Plan TopK::infer(Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  const int last = orderedAxis("topk", "x", inputs[0]);
  if (k < 0 || k > shape[last]) {
    fail("topk", "k {} is not from 0 to the length of the last axis of shape {}", k, shape);
  }
  Shape top = shape;
  top[last] = k;
  return {{{dtype, top}, {DType::int32, top}}, shape.elements(0, last), shape[last], k, sorted};
}

SearchSorted::Plan SearchSorted::infer(Types inputs) const {
  const Shape& sequence = inputs[0].shape;
  const Shape& shape = inputs[1].shape;
  const int last = orderedAxis("searchSorted", "sortedSequence", inputs[0]);
  expectReal("searchSorted", "values", inputs[1].dtype);
  const bool isLoneRow = sequence.elements(0, last) == 1;
  const bool isPaired = shape.rank() == sequence.rank() &&
                        std::equal(shape.begin(), shape.begin() + last, sequence.begin());
  if (!isLoneRow && !isPaired) {
    fail("searchSorted", "shapes {} and {} must be equal except on the last axis", sequence, shape);
  }
  const bool right = side == "right";
  if (!right && side != "left") fail("searchSorted", "side '{}' is not 'left' or 'right'", side);
  return {{DType::int32, shape}, sequence[last], isLoneRow ? shape.elements() : shape[last], right};
}

}  // namespace weft::ir
