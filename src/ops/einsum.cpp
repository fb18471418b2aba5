// An equation becomes sums, transposes and at most one batched matrix product.
#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/matmul.h>
#include <weft/reduce.h>

#include <algorithm>

#include "base/fail.h"
#include "engine/run_kernel.h"
#include "ops/families.h"
#include "ops/matmul.h"

namespace weft {
namespace {

bool hasLabel(std::string_view labels, char label) {
  return labels.find(label) != std::string_view::npos;
}

/// Those of `labels` that are, or are not, among `others`.
std::string labelsWhere(std::string labels, std::string_view others, bool areAmong) {
  std::erase_if(labels, [&](char label) { return hasLabel(others, label) != areAmong; });
  return labels;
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
    return {dropped.empty() ? value : sum(value, axesOf(dropped)), labelsWhere(labels, kept, true)};
  }

  Tensor inOrder(std::string_view order) const {
    return order == labels ? value : transpose(value, axesOf(order));
  }

  /// With three axes, each of which joins some of its own.
  Tensor asMatrices(const std::string& batch, const std::string& rows,
                    const std::string& columns) const {
    return reshape(
        inOrder(batch + rows + columns),
        {lengthsOf(batch).elements(), lengthsOf(rows).elements(), lengthsOf(columns).elements()});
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
    product = sum(a.asMatrices(batch, "", inner) * b.asMatrices(batch, "", inner), -1);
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

/// The labels of each input, and then those of the result.
std::vector<std::string> parseEinsum(std::string equation) {
  std::erase_if(equation, [](char c) { return hasLabel(" \t\r\n", c); });
  const size_t arrow = equation.find("->");
  if (arrow == std::string::npos || arrow != equation.rfind("->")) {
    fail("einsum", "Expecting exactly one '->' in the equation '{}'", equation);
  }
  std::vector<std::string> terms(1);
  for (const char c : equation.substr(0, arrow)) {
    if (c == ',') {
      terms.emplace_back();
    } else {
      terms.back() += c;
    }
  }
  terms.push_back(equation.substr(arrow + 2));
  for (const std::string& term : terms) {
    for (const char label : term) {
      if ((label < 'a' || label > 'z') && (label < 'A' || label > 'Z')) {
        fail("einsum", "labels must be letters, but the equation is '{}'", equation);
      }
      if (term.find(label) != term.rfind(label)) {
        fail("einsum", "'{}' repeats the label {}, and diagonals are not implemented yet", term,
             label);
      }
    }
  }
  return terms;
}

// The wording of these errors is pinned by tfjs's tests.
void checkEinsumInputs(const std::vector<std::string>& terms, const Tensors& inputs) {
  if (terms.size() - 1 != inputs.size()) {
    fail("einsum", "Expected {} input tensors, received {}", terms.size() - 1, inputs.size());
  }
  if (inputs.size() > 2) fail("einsum", "it doesn't take more than 2 input tensors");
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs[i].shape();
    if (terms[i].size() != shape.size()) {
      fail("einsum", "'{}' must have a label for each axis of shape {}", terms[i], shape);
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const size_t first = terms[0].find(terms[i][axis]);
      if (first == std::string::npos) continue;
      const int64_t length = inputs[0].shape()[static_cast<int>(first)];
      if (length == shape[axis]) continue;
      fail("einsum", "label {} needs dimension {} at axis {} of the input shaped {}",
           terms[i][axis], length, axis, shape);
    }
  }
  const std::string unknown = labelsWhere(terms.back(), terms[0] + terms[inputs.size() - 1], false);
  if (!unknown.empty()) {
    fail("einsum", "Output subscripts contain the label {} not present in the input subscripts.",
         unknown[0]);
  }
}

Tensors einsumKernel(const Tensors& inputs, const Attrs& attrs) {
  const std::vector<std::string> terms = parseEinsum(attrs.text("equation"));
  checkEinsumInputs(terms, inputs);
  const Tensors factors = ops::promotedFactors("einsum", inputs.front(), inputs.back());
  const std::string& result = terms.back();
  const LabelledTensor a{factors[0], terms[0]};
  if (inputs.size() == 1) return {a.summedTo(result).inOrder(result)};
  const LabelledTensor b{factors[1], terms[1]};
  return {multiplyLabelled(a.summedTo(b.labels + result), b.summedTo(a.labels + result), result)
              .inOrder(result)};
}

}  // namespace

Tensor einsum(std::string_view equation, const Tensor& a) {
  return runKernel1("Einsum", {a}, {{"equation", equation}});
}

Tensor einsum(std::string_view equation, const Tensor& a, const Tensor& b) {
  return runKernel1("Einsum", {a, b}, {{"equation", equation}});
}

void ops::registerEinsum() { addComposedKernel("Einsum", einsumKernel); }

}  // namespace weft
