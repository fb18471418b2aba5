#include <weft/arrange.h>
#include <weft/reduce.h>
#include <weft/statistics.h>

#include <cmath>

#include "base/shape.h"
#include "eager/recording/tape.h"
#include "ir/arguments.h"
#include "ops/floating.h"

namespace weft {
namespace {

/// Refuses bad axes in the name of `op`, before some reduction does so in its own.
void expectAxesOf(std::string_view op, const Tensor& x, const Axes& axes) {
  if (const auto& list = axes.list()) resolveAxes(op, *list, x.rank());
}

}  // namespace

Tensor logSumExp(const Tensor& x, const Axes& axes, bool keepDims) {
  const Tensor values = floatArgument("logSumExp", "x", x);
  expectAxesOf("logSumExp", x, axes);
  // The shift cancels out, so it has no gradient. An infinite one would cancel to NaN.
  const Tensor shift = [&] {
    const Tape::Pause pause;
    const Tensor largest = max(values, axes, true);
    return where(isFinite(largest), largest, 0);
  }();
  const Tensor total = sum(exp(values - shift), axes, keepDims);
  return log(total) + reshape(shift, total.shape());
}

Moments moments(const Tensor& x, const Axes& axes, bool keepDims) {
  const Tensor values = floatArgument("moments", "x", x);
  expectAxesOf("moments", x, axes);
  if (x.dtype() == DType::int64) {
    // As float32, large values would have lost the distances between them.
    const Moments precise = moments(cast(x, DType::float64), axes, keepDims);
    return {cast(precise.mean, values.dtype()), cast(precise.variance, values.dtype())};
  }
  const Tensor centre = mean(values, axes, true);
  const Tensor variance = mean(squaredDifference(values, centre), axes, keepDims);
  return {reshape(centre, variance.shape()), variance};
}

NormOrder::NormOrder(const char* name) : value(name) {}
NormOrder::NormOrder(std::string name) : value(std::move(name)) {}

Tensor norm(const Tensor& x, const NormOrder& ord, const Axes& axes, bool keepDims) {
  TensorAccess::node("norm", x);
  expectNumeric("norm", "x", x.dtype());
  expectAxesOf("norm", x, axes);
  const std::vector<int64_t> list = axes.list().value_or(std::vector<int64_t>());
  const bool isMatrix = list.size() == 2;
  const auto* name = std::get_if<std::string>(&ord.value);
  if (name != nullptr && *name == "euclidean") return euclideanNorm(x, axes, keepDims);
  if (list.size() > 2) fail("norm", "it takes one axis or two, but was given {}", list.size());

  const std::string_view kind = isMatrix ? "matrix" : "vector";
  if (name != nullptr) {
    if (*name != "fro" || !isMatrix) fail("norm", "a {} has no norm of order '{}'", kind, *name);
    return euclideanNorm(x, axes, keepDims);
  }
  const double power = std::get<double>(ord.value);
  if (power == 2 && !isMatrix) return euclideanNorm(x, axes, keepDims);
  if (power != 1 && !std::isinf(power)) fail("norm", "a {} has no norm of order {}", kind, power);

  if ((x.size() == 0 && power > 0) || (power == 1 && !isMatrix)) return sum(abs(x), axes, keepDims);
  // For a matrix, order 1 compares the sums of its columns, and the infinities those of its rows.
  const Tensor sizes = isMatrix ? sum(abs(x), {list[power == 1 ? 0 : 1]}, true) : abs(x);
  return power > 0 ? max(sizes, axes, keepDims) : min(sizes, axes, keepDims);
}

Tensor euclideanNorm(const Tensor& x, const Axes& axes, bool keepDims) {
  const Tensor terms =
      x.dtype() == DType::complex64 ? abs(x) : floatArgument("euclideanNorm", "x", x);
  expectAxesOf("euclideanNorm", x, axes);
  return sqrt(sum(square(terms), axes, keepDims));
}

Tensor movingAverage(const Tensor& v, const Tensor& x, const Tensor& decay, const Tensor& step,
                     bool zeroDebias) {
  constexpr std::string_view kOp = "movingAverage";
  const Tensor average = floatArgument(kOp, "v", v);
  expectDType(kOp, "x", x.dtype(), v.dtype());
  expectShape(kOp, "x", x.shape(), v.shape());
  const Tensor given = floatArgument(kOp, "decay", decay, v.shape());
  const Tensor kept = cast(given, promote(given.dtype(), average.dtype()));
  Tensor share = 1 - kept;
  if (zeroDebias) {
    if (!step.defined()) fail(kOp, "zeroDebias needs the argument 'step'");
    share /= 1 - pow(kept, floatArgument(kOp, "step", step, v.shape()));
  }
  return average + (floatArgument(kOp, "x", x) - average) * share;
}

}  // namespace weft
