#include "ir/reduce/scan.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

ScanPlan Scan::plan(std::string_view op, const TensorType& x) const {
  expectReal(op, "x", x.dtype);
  const int along = resolveAxis(op, axis, x.shape.rank());
  return {{promote(x.dtype, DType::int32), x.shape},
          x.shape.elements(0, along),
          x.shape[along],
          x.shape.elements(along + 1, x.shape.rank()),
          exclusive,
          reverse};
}

ScanPlan LinearScan::infer(Types inputs) const {
  const auto& [dtype, shape] = inputs[0];
  expectFloating(kSchema.function, "a", dtype);
  expectDType(kSchema.function, "b", inputs[1].dtype, dtype);
  expectShape(kSchema.function, "b", inputs[1].shape, shape);
  return Scan{axis, true, reverse}.plan(kSchema.function, inputs[0]);
}

}  // namespace weft::ir
