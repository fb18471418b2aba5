#include "ir/indexing/sort.h"

#include <algorithm>

#include "ir/arguments.h"
#include "ir/indexing/gather.h"

namespace weft::ir {
namespace {

/// The last axis of an argument, once it can be ranked or searched along it.
int orderedAxis(std::string_view op, std::string_view argument, const Array& x) {
  expectReal(op, argument, x.dtype());
  if (x.shape.empty()) fail(op, "argument '{}' must have an axis, but is a scalar", argument);
  expectIndexable(op, x.shape, x.shape.rank() - 1);
  return x.shape.rank() - 1;
}

}  // namespace

TopK::TopK(const Arrays& inputs, const Attrs& attrs)
    : shape(expectInputs("topk", inputs, 1)[0].shape),
      k(attrs.integer("k", 1)),
      sorted(attrs.number("sorted", 1) != 0) {
  const int last = orderedAxis("topk", "x", inputs[0]);
  rows = shape.elements(0, last);
  length = shape[last];
  if (k < 0 || k > length) {
    fail("topk", "k {} is not from 0 to the length of the last axis of shape {}", k, shape);
  }
  shape[last] = k;
}

SearchSorted::SearchSorted(const Arrays& inputs, const Attrs& attrs)
    : shape(expectInputs("searchSorted", inputs, 2)[1].shape) {
  const Shape& sequence = inputs[0].shape;
  const int last = orderedAxis("searchSorted", "sortedSequence", inputs[0]);
  expectReal("searchSorted", "values", inputs[1].dtype());
  const bool isLoneRow = sequence.elements(0, last) == 1;
  const bool isPaired = shape.rank() == sequence.rank() &&
                        std::equal(shape.begin(), shape.begin() + last, sequence.begin());
  if (!isLoneRow && !isPaired) {
    fail("searchSorted", "shapes {} and {} must be equal except on the last axis", sequence, shape);
  }
  length = sequence[last];
  count = isLoneRow ? shape.elements() : shape[last];
  const std::string_view side = attrs.text("side", "left");
  right = side == "right";
  if (!right && side != "left") fail("searchSorted", "side '{}' is not 'left' or 'right'", side);
}

}  // namespace weft::ir
