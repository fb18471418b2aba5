#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

#include <algorithm>
#include <numeric>

#include "base/dtype.h"
#include "base/shape.h"
#include "eager/apply.h"
#include "eager/sharing/slices.h"
#include "ir/arrange/concat_pad.h"
#include "ir/arrange/view.h"

namespace weft {
namespace {

Tensors transposeGradient(const ir::Transpose& op, const Backward& call) {
  ir::Transpose inverse = op;
  for (int i = 0; i < std::ssize(op.perm); ++i) {
    inverse.perm[resolveAxis("transpose", op.perm[i], call.inputs[0].rank())] = i;
  }
  return {apply(inverse, call.dys)};
}

Tensors sliceGradient(const ir::Slice& op, const Backward& call) {
  const Shape& whole = call.inputs[0].shape();
  ir::Pad pad;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t before = axis < std::ssize(op.begin) ? op.begin[axis] : 0;
    pad.paddings.push_back(before);
    pad.paddings.push_back(whole[axis] - before - call.dys[0].shape()[axis]);
  }
  return {apply(pad, call.dys)};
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

Tensors stridedSliceGradient(const ir::StridedSlice& op, const Backward& call) {
  if (call.dys[0].size() == 0) return {Tensor()};
  const Shape& whole = call.inputs[0].shape();
  const auto runs = op.infer(std::array{typeOf(call.inputs[0])}).runs;
  Shape taken;
  std::vector<int64_t> backwards;
  Padding::Pairs paddings(runs.size());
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

Tensors tileGradient(const ir::Tile& /*op*/, const Backward& call) {
  const Tensor& dy = call.dys[0];
  return {dy.size() == 0 ? Tensor() : sumOfTiles(dy, call.inputs[0].shape())};
}

Tensors padGradient(const ir::Pad& op, const Backward& call) {
  ir::Slice inner{{}, call.inputs[0].shape()};
  for (size_t i = 0; i < op.paddings.size(); i += 2) inner.begin.push_back(op.paddings[i]);
  return {apply(inner, call.dys)};
}

template <class Def, class Gradient>
void addViewRules(Gradient gradient) {
  addView<Def>([](const Def& op, TensorSpan inputs) {
    return viewWithoutKernel(Def::kSchema.name, inputs[0], op.infer(std::array{typeOf(inputs[0])}));
  });
  addGradient<Def>(gradient);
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

/// The dtype that the tensors share, or else the highest.
DType joinedDType(TensorSpan tensors, bool countsEmpty) {
  std::optional<DType> joined;
  for (const Tensor& x : tensors) {
    if (joined == x.dtype() || (x.size() == 0 && !countsEmpty)) continue;
    joined = joined ? promote(*joined, x.dtype()) : x.dtype();
  }
  return joined.value_or(DType::boolean);
}

/// An empty input has no say in the dtype, since tfjs programs gather anything onto `tensor([])`.
Tensor concatInHighest(const ir::Concat& op, TensorSpan inputs) {
  const bool allEmpty = std::ranges::all_of(inputs, [](const Tensor& x) { return x.size() == 0; });
  return apply(ir::ConcatV2{op.axis}, joinableAs(inputs.toList(), joinedDType(inputs, allEmpty)));
}

Tensors concatGradient(const ir::Concat& op, const Backward& call) {
  const int axis = resolveAxis("concat", op.axis, call.dys[0].rank());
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
  ir::Transpose op{ir::Ints(x.rank(), 0)};
  std::iota(op.perm.begin(), op.perm.end(), 0);
  std::ranges::reverse(op.perm);
  if (order.list()) op.perm = *order.list();
  return apply(op, {x});
}

Tensor slice(const Tensor& x, const PerAxis& begin, const PerAxis& size) {
  return apply(ir::Slice{begin, size}, {x});
}

Tensor stridedSlice(const Tensor& x, const PerAxis& begin, const PerAxis& end,
                    const PerAxis& strides, const StridedSliceOptions& options) {
  const auto bounded = [](ir::Ints numbers) {
    for (int64_t& each : numbers) each = ir::boundedPosition(each);
    return numbers;
  };
  return apply(ir::StridedSlice{{bounded(begin)},
                                {bounded(end)},
                                strides.empty() ? std::nullopt : std::optional(bounded(strides)),
                                options.beginMask,
                                options.endMask,
                                options.ellipsisMask,
                                options.newAxisMask,
                                options.shrinkAxisMask},
               {x});
}

Tensor reverse(const Tensor& x, const Axes& axes) { return apply(ir::Reverse{axes.list()}, {x}); }

Tensor tile(const Tensor& x, const PerAxis& reps) { return apply(ir::Tile{reps}, {x}); }

Tensor pad(const Tensor& x, const Padding::Pairs& paddings, double value) {
  return apply(ir::Pad{ir::flatMargins(paddings), value}, {x});
}

Tensor concat(const Tensors& tensors, int axis) {
  return apply(ir::Concat{axis}, joinableAs(tensors, joinedDType(tensors, true)));
}

void registerArrangeOps() {
  addViewRules<ir::Transpose>(transposeGradient);
  addViewRules<ir::Slice>(sliceGradient);
  addViewRules<ir::StridedSlice>(stridedSliceGradient);
  addViewRules<ir::Reverse>(
      [](const ir::Reverse& op, const Backward& call) { return Tensors{apply(op, call.dys)}; });
  addViewRules<ir::Tile>(tileGradient);
  addGradient<ir::Pad>(padGradient);
  addComposed<ir::Concat>(concatInHighest);
  addGradient<ir::Concat>(concatGradient);
}

}  // namespace weft
