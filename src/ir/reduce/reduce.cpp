#include "ir/reduce/reduce.h"

#include <cmath>

namespace weft::ir {
namespace {

std::vector<Fold> planFolds(const Shape& input, AxisSet axes) {
  // Runs of adjacent axes that are all folded, or all kept.
  Shape runs;
  AxisSet folded;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input[axis] == 1) continue;
    if (runs.empty() || folded[runs.rank() - 1] != axes[axis]) runs.append(1);
    runs[runs.rank() - 1] *= input[axis];
    folded[runs.rank() - 1] = axes[axis];
  }
  if (folded.none()) return {{1, 1, input.elements()}};

  // The longest goes first, so that what is stored between folds is as small as it can be.
  std::vector<Fold> folds;
  while (folded.any()) {
    int longest = -1;
    for (int run = 0; run < runs.rank(); ++run) {
      if (folded[run] && (longest < 0 || runs[run] >= runs[longest])) longest = run;
    }
    folds.push_back(
        {runs.elements(0, longest), runs[longest], runs.elements(longest + 1, runs.rank())});
    runs[longest] = 1;
    folded[longest] = false;
  }
  return folds;
}

}  // namespace

double ReducePlan::resultOfNothing() const {
  if (reduction.kind == Reduction::Kind::min) return HUGE_VAL;
  if (reduction.kind == Reduction::Kind::max) return result.dtype == DType::boolean ? 0 : -HUGE_VAL;
  return reduction.kind == Reduction::Kind::prod ? 1 : 0;
}

ReducePlan Reduce::plan(std::string_view op, Reduction::Kind kind, const TensorType& x) const {
  const bool counts = kind == Reduction::Kind::sum || kind == Reduction::Kind::prod;
  expectNumeric(op, "x", x.dtype);
  if (!counts) expectReal(op, "x", x.dtype);
  const std::optional<Ints>& given = axis ? axis : reductionIndices;
  const AxisSet axes = given ? resolveAxes(op, *given, x.shape.rank()) : AxisSet().set();
  ReducePlan made{{counts ? promote(x.dtype, DType::int32) : x.dtype, {}},
                  axes,
                  x.shape,
                  1,
                  {kind, planFolds(x.shape, axes)}};
  for (int i = 0; i < x.shape.rank(); ++i) {
    if (axes[i]) made.count *= std::exchange(made.keptShape[i], 1);
    if (!axes[i] || keepDims) made.result.shape.append(made.keptShape[i]);
  }
  if (!made.reduction.givesIndices()) return made;

  if (made.reduction.folds.size() > 1 || made.count > kMaxInt32) {
    fail(op, "it takes one axis, of at most 2^31 - 1 elements");
  }
  if (made.count == 0) fail(op, "there is no result along an empty axis of shape {}", x.shape);
  made.result.dtype = DType::int32;
  return made;
}

}  // namespace weft::ir
