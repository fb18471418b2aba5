#include <weft/arrange.h>
#include <weft/create.h>

#include <cmath>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "engine/node.h"
#include "ops/elementwise.h"
#include "ops/families.h"
#include "ops/generate.h"

namespace weft {
namespace {

/// As a broadcast scalar it is deferred, and takes no memory until it is read.
Tensor filled(std::string_view op, const Shape& shape, const Tensor& value) {
  checkedSize(op, shape);
  return broadcastTo(value, shape);
}

}  // namespace

Tensor fill(const Shape& shape, const Literal& value, std::optional<DType> dtype) {
  return filled("fill", shape, scalar(value, dtype));
}

Tensor zeros(const Shape& shape, DType dtype) { return filled("zeros", shape, constant(0, dtype)); }

Tensor ones(const Shape& shape, DType dtype) {
  if (dtype == DType::string) fail("ones", "the dtype must be numeric, but is string");
  return filled("ones", shape, constant(1, dtype));
}

Tensor zerosLike(const Tensor& x) {
  return zeros(x.shape(), TensorAccess::node("zerosLike", x)->dtype());
}

Tensor onesLike(const Tensor& x) {
  return ones(x.shape(), TensorAccess::node("onesLike", x)->dtype());
}

Tensor range(double start, double stop, double step, DType dtype) {
  if (!std::isfinite(start) || !std::isfinite(stop) || !std::isfinite(step) || step == 0) {
    fail("range", "start {}, stop {} and step {} must be finite, and the step not 0", start, stop,
         step);
  }
  if (step == 1 && stop < start) step = -1;
  const double count = std::max(std::ceil((stop - start) / step), 0.0);
  if (count > kMaxElements) fail("range", "{} elements are past the limit of 2^48", count);
  return generate("range", {static_cast<int64_t>(count)}, dtype,
                  [=](int64_t i) { return start + static_cast<double>(i) * step; });
}

void ops::registerCreate() {}

}  // namespace weft
