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
#include "ir/create/range.h"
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

/// Throws unless an integer dtype holds this value, and a double is sure not to have rounded it.
void expectHeld(std::string_view op, DType dtype, double value) {
  if (!isInteger(dtype)) return;
  const auto [lowest, highest] = limitsOf(dtype);
  const auto whole = fromDouble<int64_t>(value);
  if (std::isnan(value) || whole < lowest || whole > highest)
    fail(op, "{} doesn't fit in {}", value, dtype);
  if (std::abs(value) >= 0x1p53) {
    fail(op, "{} is too large to be exact among fractions; add it as an int64 afterwards", value);
  }
}

int64_t checkedLength(double steps) {
  if (steps > kMaxElements) fail("range", "{} elements are past the limit of 2^48", steps);
  return static_cast<int64_t>(steps);
}

Tensor rangeOfInt64s(int64_t start, int64_t stop, int64_t step) {
  if (step == 1 && stop < start) step = -1;
  return generate("range", {checkedLength(ir::stepsOfRange(start, stop, step))}, DType::int64,
                  [=](int64_t i) { return ir::valueOfRange(start, step, i); });
}

Tensor rangeOfDoubles(double start, double stop, double step, DType dtype) {
  if (step == 1 && stop < start) step = -1;
  const int64_t length =
      checkedLength(isWide(dtype) ? ir::stepsOfRange(start, stop, step)
                                  : std::max(std::ceil(stepsBetween(start, stop, step)), 0.0));
  const auto valueAt = [=](int64_t i) { return ir::valueOfRange(start, step, i); };
  if (length > 0) {
    expectHeld("range", dtype, start);
    expectHeld("range", dtype, valueAt(length - 1));
  }
  return generate("range", {length}, dtype, valueAt);
}

Tensor composeLinSpace(const ir::LinSpace& op, TensorSpan /*inputs*/) {
  if (op.num < 1) fail("linspace", "num must be positive, but is {}", op.num);
  const double step = (op.stop - op.start) / static_cast<double>(std::max<int64_t>(op.num - 1, 1));
  const bool isWhole = isInteger(op.dtype);
  expectHeld("linspace", op.dtype, std::floor(op.start));
  expectHeld("linspace", op.dtype, std::floor(op.stop));
  return generate("linspace", {op.num}, op.dtype, [=](int64_t i) {
    const double value = i == 0            ? op.start
                         : i == op.num - 1 ? op.stop
                                           : ir::valueOfRange(op.start, step, i);
    return isWhole ? std::floor(value) : value;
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
  const Tensor matrix = where(isDiagonal, reshape(x, {x.size()}), constant(0, x.dtype()));
  return reshape(cast(matrix, x.dtype()), shape);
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

Tensor range(ExactNumber start, ExactNumber stop, ExactNumber step, Choice<DType> dtype) {
  const auto [from, to, by] = std::array{start.nearest(), stop.nearest(), step.nearest()};
  if (!std::isfinite(from) || !std::isfinite(to) || !std::isfinite(by) || by == 0) {
    fail("range", "start {}, stop {} and step {} must be finite, and the step not 0", from, to, by);
  }
  if (dtype == DType::int64 && start.isInt64() && stop.isInt64() && step.isInt64()) {
    return rangeOfInt64s(start.toInt64(), stop.toInt64(), step.toInt64());
  }
  return rangeOfDoubles(from, to, by, dtype);
}

Tensor linspace(double start, double stop, int64_t num, Choice<DType> dtype) {
  return apply(ir::LinSpace{start, stop, num, dtype}, {});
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
