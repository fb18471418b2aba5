#include <weft/arrange.h>
#include <weft/elementwise.h>

#include <numeric>

#include "base/dtype.h"
#include "base/shape.h"
#include "engine/run_kernel.h"
#include "engine/tape.h"
#include "ops/families.h"

namespace weft {
namespace {

Tensors transposeGradient(const GradientCall& call) {
  const auto order = call.attrs.integers("perm");
  std::vector<int64_t> inverse(order.size());
  for (int i = 0; i < std::ssize(order); ++i) {
    inverse[resolveAxis("transpose", order[i], call.inputs[0].rank())] = i;
  }
  return {transpose(call.dys[0], inverse)};
}

Tensors sliceGradient(const GradientCall& call) {
  const Shape& whole = call.inputs[0].shape();
  auto begin = call.attrs.integers("begin");
  begin.resize(whole.size(), 0);
  std::vector<std::array<int64_t, 2>> paddings(whole.size());
  for (int axis = 0; axis < whole.rank(); ++axis) {
    paddings[axis] = {begin[axis], whole[axis] - begin[axis] - call.dys[0].shape()[axis]};
  }
  return {pad(call.dys[0], paddings)};
}

Tensors padGradient(const GradientCall& call) {
  const Shape& inner = call.inputs[0].shape();
  const auto paddings = call.attrs.integers("paddings");
  std::vector<int64_t> begin(inner.size());
  for (size_t axis = 0; axis < begin.size(); ++axis) begin[axis] = paddings[2 * axis];
  return {slice(call.dys[0], begin, inner)};
}

Tensors concatGradient(const GradientCall& call) {
  const int axis = resolveAxis("concat", call.attrs.integer("axis"), call.dys[0].rank());
  std::vector<int64_t> begin(axis + 1, 0);
  Tensors gradients(call.inputs.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    const Shape& part = call.inputs[i].shape();
    if (call.needed[i]) gradients[i] = slice(call.dys[0], begin, part);
    begin[axis] += part[axis];
  }
  return gradients;
}

}  // namespace

Tensor transpose(const Tensor& x, const Axes& order) {
  std::vector<int64_t> reversed(x.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return runKernel1("Transpose", {x}, {{"perm", order.list().value_or(reversed)}});
}

Tensor slice(const Tensor& x, const PerAxis& begin, const PerAxis& size) {
  return runKernel1("Slice", {x}, {{"begin", begin}, {"size", size}});
}

Tensor pad(const Tensor& x, const std::vector<std::array<int64_t, 2>>& paddings, double value) {
  std::vector<int64_t> flat;
  for (const auto& pair : paddings) flat.insert(flat.end(), pair.begin(), pair.end());
  return runKernel1("PadV2", {x}, {{"paddings", flat}, {"constantValue", value}});
}

Tensor concat(const Tensors& tensors, int axis) {
  DType highest = DType::boolean;
  for (const Tensor& tensor : tensors) highest = promote(highest, tensor.dtype());
  Tensors promoted = tensors;
  if (highest != DType::string) {
    for (Tensor& tensor : promoted) tensor = cast(tensor, highest);
  }
  return runKernel1("Concat", promoted, {{"axis", axis}});
}

void ops::registerArrange() {
  addGradient("Transpose", transposeGradient);
  addGradient("Slice", sliceGradient);
  addGradient("PadV2", padGradient);
  addGradient("Concat", concatGradient);
}

}  // namespace weft
