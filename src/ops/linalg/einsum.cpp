// An equation becomes sums, transposes and at most one batched matrix product.
#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>
#include <weft/matmul.h>
#include <weft/reduce.h>
#include <weft/scan.h>

#include <algorithm>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/apply.h"
#include "ir/linalg/matmul.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/linalg/einsum_equation.h"
#include "ops/linalg/matmul.h"

namespace weft {
namespace {

using ops::hasLabel;

/// Integers wrap here as they do in a matrix product, where `sum` would refuse them. The axes
/// ascend.
Tensor wrappingSum(Tensor x, std::vector<int64_t> axes) {
  if (!isInteger(x.dtype()) || x.size() == 0) return sum(x, axes);
  for (; !axes.empty(); axes.pop_back()) {
    const auto axis = static_cast<int>(axes.back());
    x = gather(cumsum(x, axis, {.reverse = true}), 0, axis);
  }
  return x;
}

/// Those of `labels` that are, or are not, among `others`.
std::string labelsWhere(std::string labels, std::string_view others, bool areAmong) {
  std::erase_if(labels, [&](char label) { return hasLabel(others, label) != areAmong; });
  return labels;
}

/// Each label once, where it first stands.
std::string distinctLabels(std::string_view labels) {
  std::string distinct;
  for (const char label : labels) {
    if (!hasLabel(distinct, label)) distinct += label;
  }
  return distinct;
}

/// A tensor with a letter for each axis.
struct LabelledTensor {
  Shape lengthsOf(std::string_view some) const {
    Shape lengths;
    for (const char label : some)
      lengths.append(value.shape()[static_cast<int>(labels.find(label))]);
    return lengths;
  }

  std::vector<int64_t> axesOf(std::string_view some) const {
    std::vector<int64_t> axes;
    axes.reserve(some.size());
    for (const char label : some) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return axes;
  }

  LabelledTensor summedTo(std::string_view kept) const {
    const std::string dropped = labelsWhere(labels, kept, false);
    return {dropped.empty() ? value : wrappingSum(value, axesOf(dropped)),
            labelsWhere(labels, kept, true)};
  }

  Tensor inOrder(std::string_view order) const {
    return order == labels ? value : transpose(value, axesOf(order));
  }

  /// The rows' axes become one, and so do the columns'. A batch of two axes stays as it is, so that
  /// attention's products need no reshapes; any other becomes one.
  Tensor asMatrices(const std::string& batch, const std::string& rows,
                    const std::string& columns) const {
    Shape shape = batch.size() == 2 ? lengthsOf(batch) : Shape{lengthsOf(batch).elements()};
    shape.append(lengthsOf(rows).elements());
    shape.append(lengthsOf(columns).elements());
    return reshape(inOrder(batch + rows + columns), shape);
  }

  Tensor value;
  std::string labels;
};

/// Each label that only one of them has must be in `result`.
LabelledTensor multiplyLabelled(const LabelledTensor& a, const LabelledTensor& b,
                                std::string_view result) {
  const std::string shared = labelsWhere(a.labels, b.labels, true);
  const std::string batch = labelsWhere(shared, result, true);
  const std::string inner = labelsWhere(shared, result, false);
  const std::string rows = labelsWhere(a.labels, shared, false);
  const std::string columns = labelsWhere(b.labels, shared, false);

  // Without an inner axis, or with nothing else, element-wise ops are quicker than tiny matrices.
  Tensor product;
  if (inner.empty()) {
    product = a.asMatrices(batch, rows, "") * b.asMatrices(batch, "", columns);
  } else if (rows.empty() && columns.empty()) {
    product = wrappingSum(a.asMatrices(batch, "", inner) * b.asMatrices(batch, "", inner), {-1});
  } else {
    const bool flipA = a.labels == batch + inner + rows;
    const bool flipB = b.labels == batch + columns + inner;
    product =
        matMul(flipA ? a.asMatrices(batch, inner, rows) : a.asMatrices(batch, rows, inner),
               flipB ? b.asMatrices(batch, columns, inner) : b.asMatrices(batch, inner, columns),
               flipA, flipB);
  }
  Shape shape = a.lengthsOf(batch + rows);
  for (const int64_t length : b.lengthsOf(columns)) shape.append(length);
  return {reshape(product, shape), batch + rows + columns};
}

/// For a tensor with an axis for each of `labels`, some of which repeat: the flat indices of the
/// elements whose places agree on the axes of one label. Each distinct label has an axis.
Tensor diagonalIndices(const std::string& labels, const Shape& shape) {
  if (shape.elements() > kMaxInt32) fail("einsum", "shape {} is too large for a diagonal", shape);
  const std::string distinct = distinctLabels(labels);
  Tensor indices = zeros({}, DType::int32);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    Shape along{shape[axis]};
    while (along.size() < distinct.size() - distinct.find(labels[axis])) along.append(1);
    const auto stride = static_cast<double>(shape.elements(axis + 1, shape.rank()));
    indices += reshape(indicesBelow(shape[axis]), along) * constant(stride, DType::int32);
  }
  return indices;
}

/// An input with each label once. An axis that is to be broadcast is left out: the other has it.
LabelledTensor labelledInput(const Tensor& x, const std::string& given, const Shape& broadcast) {
  std::string labels;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] != broadcast[axis]) continue;
    labels += given[axis];
    shape.append(broadcast[axis]);
  }
  const std::string distinct = distinctLabels(labels);
  if (distinct == labels) return {reshape(x, shape), labels};
  return {gather(reshape(x, {x.size()}), diagonalIndices(labels, shape)), distinct};
}

/// Where `labels` repeat, x goes on the diagonal, with zeros around it.
Tensor labelledResult(const LabelledTensor& x, const std::string& labels) {
  const std::string distinct = distinctLabels(labels);
  Tensor values = x.inOrder(distinct);
  if (distinct == labels) return values;
  const Shape shape = x.lengthsOf(labels);
  const int64_t size = checkedSize("einsum", shape);
  return reshape(unsortedSegmentSum(values, diagonalIndices(labels, shape), size), shape);
}

Tensor composedEinsum(const ir::Einsum& op, TensorSpan inputs) {
  const ops::EinsumEquation equation(op.equation, inputs);
  const auto factors = ops::promotedFactors("einsum", inputs.front(), inputs.back());
  const std::string& result = equation.result;
  const LabelledTensor a = labelledInput(factors[0], equation.inputs[0], equation.shapes[0]);
  if (inputs.size() == 1) return labelledResult(a.summedTo(result), result);
  const LabelledTensor b = labelledInput(factors[1], equation.inputs[1], equation.shapes[1]);
  return labelledResult(
      multiplyLabelled(a.summedTo(b.labels + result), b.summedTo(a.labels + result), result),
      result);
}

}  // namespace

Tensor einsum(std::string_view equation, const Tensor& a) {
  return apply(ir::Einsum{std::string(equation)}, {a});
}

Tensor einsum(std::string_view equation, const Tensor& a, const Tensor& b) {
  return apply(ir::Einsum{std::string(equation)}, {a, b});
}

void registerEinsumOps() { addComposed<ir::Einsum>(composedEinsum); }

}  // namespace weft
