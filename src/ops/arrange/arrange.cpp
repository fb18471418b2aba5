#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

#include <algorithm>
#include <numeric>

#include "base/dtype.h"
#include "base/shape.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arrange/concat_pad.h"
#include "ir/arrange/view.h"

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
  ir::Margins paddings(whole.size());
  for (int axis = 0; axis < whole.rank(); ++axis) {
    paddings[axis] = {begin[axis], whole[axis] - begin[axis] - call.dys[0].shape()[axis]};
  }
  return {pad(call.dys[0], paddings)};
}

/// x with `gap` zeros between neighbours along an axis.
Tensor spaceOut(const Tensor& x, int axis, int64_t gap) {
  Shape shape = x.shape();
  const int64_t outer = shape.elements(0, axis);
  const int64_t inner = shape.elements(axis + 1, shape.rank());
  const Tensor rows = pad(reshape(x, {-1, inner}), {{0, 0}, {0, gap * inner}});
  shape[axis] += (shape[axis] - 1) * gap;
  return reshape(slice(reshape(rows, {outer, -1}), 0, {outer, shape[axis] * inner}), shape);
}

Tensors stridedSliceGradient(const GradientCall& call) {
  if (call.dys[0].size() == 0) return {Tensor()};
  const Shape& whole = call.inputs[0].shape();
  const auto runs = ir::StridedSlice(whole, call.attrs).runs;
  Shape taken;
  std::vector<int64_t> backwards;
  ir::Margins paddings(runs.size());
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const auto [first, count, step] = runs[axis];
    const int64_t last = first + (count - 1) * step;
    taken.append(count);
    if (step < 0) backwards.push_back(axis);
    paddings[axis] = {std::min(first, last), whole[axis] - 1 - std::max(first, last)};
  }
  Tensor dx = reverse(reshape(call.dys[0], taken), backwards);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t gap = std::abs(runs[axis].step) - 1;
    if (gap > 0) dx = spaceOut(dx, axis, gap);
  }
  return {pad(dx, paddings)};
}

/// Adds up the tiles an axis at a time, because all at once would take twice the rank.
Tensor sumOfTiles(Tensor tiled, const Shape& one) {
  const Shape all = tiled.shape();
  for (int axis = 0; axis < one.rank(); ++axis) {
    if (all[axis] == one[axis]) continue;
    tiled = sum(reshape(tiled, {one.elements(0, axis), all[axis] / one[axis], -1}), 1);
  }
  return reshape(tiled, one);
}

Tensors tileGradient(const GradientCall& call) {
  const Tensor& dy = call.dys[0];
  return {dy.size() == 0 ? Tensor() : sumOfTiles(dy, call.inputs[0].shape())};
}

Tensors padGradient(const GradientCall& call) {
  const Shape& inner = call.inputs[0].shape();
  const auto paddings = call.attrs.integers("paddings");
  std::vector<int64_t> begin(inner.size());
  for (size_t axis = 0; axis < begin.size(); ++axis) begin[axis] = paddings[2 * axis];
  return {slice(call.dys[0], begin, inner)};
}

/// Numbers that can't become strings are left for the kernel to refuse.
Tensors joinableAs(Tensors tensors, DType dtype) {
  for (Tensor& x : tensors) {
    if (TensorAccess::node("concat", x)->dtype() == dtype) continue;
    if (x.size() == 0) {
      x = zeros(x.shape(), dtype);
    } else if (dtype != DType::string) {
      x = cast(x, dtype);
    }
  }
  return tensors;
}

/// An empty input has no say in the dtype, since tfjs programs gather anything onto `tensor([])`.
Tensors concatKernel(const Tensors& inputs, const Attrs& attrs) {
  const bool allEmpty = std::ranges::all_of(inputs, [](const Tensor& x) { return x.size() == 0; });
  DType highest = DType::boolean;
  for (const Tensor& x : inputs) {
    if (allEmpty || x.size() > 0) highest = promote(highest, x.dtype());
  }
  return runKernel("ConcatV2", joinableAs(inputs, highest), {{"axis", attrs.integer("axis", 0)}});
}

Tensors concatGradient(const GradientCall& call) {
  const int axis = resolveAxis("concat", call.attrs.integer("axis", 0), call.dys[0].rank());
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

Tensor stridedSlice(const Tensor& x, const PerAxis& begin, const PerAxis& end,
                    const PerAxis& strides, const StridedSliceOptions& options) {
  // No axis is longer than this, and an attribute can't hold INT64_MAX, the usual "to the end".
  const auto bounded = [](PerAxis numbers) {
    for (int64_t& each : numbers) each = std::clamp(each, -2 * kMaxElements, 2 * kMaxElements);
    return numbers;
  };
  Attrs attrs{{"begin", bounded(begin)},
              {"end", bounded(end)},
              {"beginMask", options.beginMask},
              {"endMask", options.endMask},
              {"ellipsisMask", options.ellipsisMask},
              {"newAxisMask", options.newAxisMask},
              {"shrinkAxisMask", options.shrinkAxisMask}};
  if (!strides.empty()) attrs.add({"strides", bounded(strides)});
  return runKernel1("StridedSlice", {x}, attrs);
}

Tensor reverse(const Tensor& x, const Axes& axes) {
  return runKernel1("Reverse", {x}, axes.list() ? Attrs{{"dims", *axes.list()}} : Attrs());
}

Tensor tile(const Tensor& x, const PerAxis& reps) {
  return runKernel1("Tile", {x}, {{"reps", reps}});
}

Tensor pad(const Tensor& x, const std::vector<std::array<int64_t, 2>>& paddings, double value) {
  return runKernel1("PadV2", {x},
                    {ir::marginsAttr("paddings", paddings), {"constantValue", value}});
}

Tensor concat(const Tensors& tensors, int axis) {
  DType highest = DType::boolean;
  for (const Tensor& x : tensors) highest = promote(highest, x.dtype());
  return runKernel1("Concat", joinableAs(tensors, highest), {{"axis", axis}});
}

void registerArrangeOps() {
  addGradient("Transpose", transposeGradient);
  addGradient("Slice", sliceGradient);
  addGradient("StridedSlice", stridedSliceGradient);
  addGradient("Reverse",
              [](const GradientCall& call) { return runKernel("Reverse", call.dys, call.attrs); });
  addGradient("Tile", tileGradient);
  addGradient("PadV2", padGradient);
  addComposedKernel("Concat", concatKernel);
  addGradient("Concat", concatGradient);
}

}  // namespace weft
