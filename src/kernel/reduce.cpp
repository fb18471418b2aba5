#include "kernel/reduce.h"

namespace weft::kernel {
namespace {

std::vector<Fold> planFolds(const Shape& input, AxisSet axes) {
  std::vector<Fold> folds;
  int64_t columns = 1;
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    if (input[axis] == 1) continue;
    if (!axes[axis]) {
      columns *= input[axis];
      continue;
    }
    if (folds.empty() || folds.back().columns != columns) folds.push_back({1, 1, columns});
    folds.back().rows *= input[axis];
    folds.back().outer = input.elements(0, axis);
  }
  if (folds.empty()) folds.push_back({1, 1, columns});
  return folds;
}

}  // namespace

Reduce::Reduce(std::string_view op, const Shape& input, const Attrs& attrs)
    : axes(attrs.has("axis") ? resolveAxes(op, attrs.integers("axis"), input.rank())
                             : AxisSet().set()),
      keptShape(input),
      folds(planFolds(input, axes)) {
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

}  // namespace weft::kernel
