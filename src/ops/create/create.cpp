#include "ir/create/create.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>

#include <cmath>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/apply.h"
#include "eager/node.h"
#include "ir/arguments.h"
#include "ops/create/generate.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"

namespace weft {
namespace {

/// As a broadcast it is deferred, and takes no memory until it is read.
Tensor filled(std::string_view op, const Shape& shape, const Tensor& value) {
  checkedSize(op, shape);
  return broadcastTo(value, shape);
}

Tensor composeFill(const ir::Fill& op, TensorSpan /*inputs*/) {
  const auto* text = std::get_if<std::string>(&op.value);
  return fill(op.shape, text != nullptr ? Literal(*text) : Literal(std::get<double>(op.value)),
              op.dtype);
}

/// Fractions are counted in float32, as TensorFlow does: 1 + 3 * 0.1 then doesn't fall short
/// of 1.3. That is, unless float32 is too coarse to count them to the nearest step.
double stepsBetween(double start, double stop, double step) {
  const double exact = (stop - start) / step;
  const auto isWhole = [](double x) { return x == std::trunc(x); };
  if (isWhole(start) && isWhole(stop) && isWhole(step)) return exact;
  const float rounded =
      (static_cast<float>(stop) - static_cast<float>(start)) / static_cast<float>(step);
  return std::abs(rounded - exact) < 0.5 ? rounded : exact;
}

Tensor composeLinSpace(const ir::LinSpace& op, TensorSpan /*inputs*/) {
  if (op.num < 1) fail("linspace", "num must be positive, but is {}", op.num);
  const double step = (op.stop - op.start) / static_cast<double>(std::max<int64_t>(op.num - 1, 1));
  return generate("linspace", {op.num}, DType::float32, [=](int64_t i) {
    if (i == 0) return op.start;
    return i == op.num - 1 ? op.stop : op.start + static_cast<double>(i) * step;
  });
}

Tensor composeDiag(const ir::Diag& /*op*/, TensorSpan inputs) {
  const Tensor& x = inputs[0];
  expectNumeric("diag", "x", x.dtype());
  Shape shape = x.shape();
  for (const int64_t length : x.shape()) shape.append(length);
  checkedSize("diag", shape);
  // A product with the identity would spread NaN and infinities off the diagonal.
  const Tensor isDiagonal = eye(x.size(), {}, {}, DType::boolean);
  return reshape(where(isDiagonal, reshape(x, {x.size()}), constant(0, x.dtype())), shape);
}

}  // namespace

Tensor fill(const Shape& shape, const Literal& value, std::optional<Choice<DType>> dtype) {
  return filled("fill", shape, scalar(value, dtype));
}

Tensor zeros(const Shape& shape, Choice<DType> dtype) {
  return filled("zeros", shape, constant(0, dtype));
}

Tensor ones(const Shape& shape, Choice<DType> dtype) {
  if (dtype == DType::string) fail("ones", "the dtype must be numeric, but is string");
  return filled("ones", shape, constant(1, dtype));
}

Tensor zerosLike(const Tensor& x) {
  return zeros(x.shape(), TensorAccess::node("zerosLike", x)->dtype());
}

Tensor onesLike(const Tensor& x) {
  return ones(x.shape(), TensorAccess::node("onesLike", x)->dtype());
}

Tensor range(double start, double stop, double step, Choice<DType> dtype) {
  if (!std::isfinite(start) || !std::isfinite(stop) || !std::isfinite(step) || step == 0) {
    fail("range", "start {}, stop {} and step {} must be finite, and the step not 0", start, stop,
         step);
  }
  if (step == 1 && stop < start) step = -1;
  const double count = std::max(std::ceil(stepsBetween(start, stop, step)), 0.0);
  if (count > kMaxElements) fail("range", "{} elements are past the limit of 2^48", count);
  return generate("range", {static_cast<int64_t>(count)}, dtype,
                  [=](int64_t i) { return start + static_cast<double>(i) * step; });
}

Tensor linspace(double start, double stop, int64_t num) {
  return apply(ir::LinSpace{start, stop, num}, {});
}

Tensor eye(int64_t numRows, std::optional<int64_t> numColumns, const Shape& batchShape,
           Choice<DType> dtype) {
  if (dtype == DType::string) fail("eye", "the dtype must be numeric, but is string");
  Shape shape = batchShape;
  shape.append(numRows);
  shape.append(numColumns.value_or(numRows));
  if (checkedSize("eye", shape) == 0) return zeros(shape, dtype);
  const Tensor isDiagonal =
      expandDims(indicesBelow(numRows), 1) == indicesBelow(numColumns.value_or(numRows));
  return broadcastTo(cast(isDiagonal, dtype), shape);
}

Tensor diag(const Tensor& x) { return apply(ir::Diag{}, {x}); }

std::array<Tensor, 2> meshgrid(const Tensor& x, const Tensor& y, std::string_view indexing) {
  if (indexing != "xy" && indexing != "ij") {
    fail("meshgrid", "indexing must be 'xy' or 'ij', but is '{}'", indexing);
  }
  const bool isCartesian = indexing == "xy";
  const Tensor& down = isCartesian ? y : x;
  const Tensor& across = isCartesian ? x : y;
  const Shape grid{down.size(), across.size()};
  const Tensor rows = filled("meshgrid", grid, reshape(down, {grid[0], 1}));
  const Tensor columns = filled("meshgrid", grid, reshape(across, {grid[1]}));
  return isCartesian ? std::array{columns, rows} : std::array{rows, columns};
}

void registerCreateOps() {
  addComposed<ir::Fill>(composeFill);
  addComposed<ir::Range>([](const ir::Range& op, TensorSpan /*inputs*/) {
    return range(op.start, op.stop, op.step, op.dtype);
  });
  addComposed<ir::LinSpace>(composeLinSpace);
  addComposed<ir::Diag>(composeDiag);
  addComposed<ir::ZerosLike>([](ir::ZerosLike /*op*/, TensorSpan x) { return zerosLike(x[0]); });
  addComposed<ir::OnesLike>([](ir::OnesLike /*op*/, TensorSpan x) { return onesLike(x[0]); });
}

}  // namespace weft
