#include "ir/reduce/reduce.h"

namespace weft::ir {
namespace {

AxisSet foldedAxes(std::string_view op, const Shape& input, const Attrs& attrs) {
  // tfjs's Max alone has the second name.
  for (const std::string_view name : {"axis", "reductionIndices"}) {
    if (attrs.has(name)) return resolveAxes(op, attrs.integers(name), input.rank());
  }
  return AxisSet().set();
}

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

Reduce::Reduce(std::string_view op, const Shape& input, const Attrs& attrs)
    : axes(foldedAxes(op, input, attrs)), keptShape(input), folds(planFolds(input, axes)) {
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axes[axis]) {
      count *= input[axis];
      keptShape[axis] = 1;
    } else {
      shape.append(input[axis]);
    }
  }
  if (attrs.flag("keepDims")) shape = keptShape;
}

}  // namespace weft::ir
