#include "ir/reduce/scan.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

Scan::Scan(std::string_view op, const Arrays& inputs, size_t inputCount, const Attrs& attrs)
    : shape(expectInputs(op, inputs, inputCount)[0].shape),
      exclusive(attrs.flag("exclusive")),
      reverse(attrs.flag("reverse")) {
  expectReal(op, "x", inputs[0].dtype());
  const int axis = resolveAxis(op, attrs.integer("axis", 0), shape.rank());
  outer = shape.elements(0, axis);
  length = shape[axis];
  inner = shape.elements(axis + 1, shape.rank());
}

LinearScan::LinearScan(const Arrays& inputs, const Attrs& attrs) : Scan(kName, inputs, 2, attrs) {
  expectDType(kName, "a", inputs[0].dtype(), DType::float32);
  expectDType(kName, "b", inputs[1].dtype(), DType::float32);
  expectShape(kName, "b", inputs[1].shape, shape);
  exclusive = true;
}

}  // namespace weft::ir
