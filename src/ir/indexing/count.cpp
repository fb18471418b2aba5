#include "ir/indexing/count.h"

#include "base/shape.h"
#include "ir/arguments.h"
#include "ir/indexing/gather.h"

namespace weft::ir {

DistinctSlices::DistinctSlices(const Arrays& inputs, const Attrs& attrs) {
  const Shape& shape = expectInputs("unique", inputs, 1)[0].shape;
  if (inputs[0].dtype() == DType::complex64) {
    fail("unique", "argument 'x' must be real or string, but is complex64");
  }
  const int axis = resolveAxis("unique", attrs.integer("axis", 0), shape.rank());
  expectIndexable("unique", shape, axis);
  length = shape[axis];
  inner = shape.elements(axis + 1, shape.rank());
  outer = inner == 0 ? 0 : shape.elements(0, axis);  // So that no loop runs over nothing.
}

}  // namespace weft::ir
