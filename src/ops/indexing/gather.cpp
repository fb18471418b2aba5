#include "ops/indexing/gather.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>

#include "base/shape.h"
#include "eager/apply.h"
#include "ir/arguments.h"
#include "ir/indexing/gather.h"
#include "ops/elementwise/elementwise.h"

namespace weft {
namespace {

Tensors gatherGradient(const ir::GatherV2& op, const Backward& call) {
  return {apply(ir::GatherV2Grad{op, call.inputs[0].shape()}, {call.dys[0], call.inputs[1]}),
          Tensor()};
}

Tensor composeGatherNd(const ir::GatherNd& /*op*/, TensorSpan inputs) {
  const Tensor& x = inputs[0];
  const ir::Coordinates at("gatherND", x.shape(), typeOf(inputs[1]));
  const Tensor rows = apply(ir::FlattenIndices{"gatherND", x.shape()}, {inputs[1]});
  return reshape(gather(reshape(x, {at.rows, at.inner}), rows), at.slices);
}

/// As a comparison it needs no kernel, and fuses with what follows.
Tensor composeOneHot(const ir::OneHot& op, TensorSpan inputs) {
  const auto& [depth, on, off, dtype] = op;
  const Tensor& indices = inputs[0];
  expectIndices("oneHot", "indices", indices.dtype());
  if (depth < 1 || depth > kMaxInt32) {
    fail("oneHot", "depth {} is not from 1 to 2^31 - 1", depth);
  }
  if (dtype == DType::string) fail("oneHot", "the dtype must be numeric, but is string");
  Shape shape = indices.shape();
  shape.append(depth);
  if (checkedSize("oneHot", shape) == 0) return zeros(shape, dtype);
  const Tensor hits = expandDims(indices, -1) == indicesBelow(depth);
  return cast(where(hits, constant(on, dtype), constant(off, dtype)), dtype);
}

}  // namespace

Tensor gather(const Tensor& x, const IndexTensor& indices, int axis, int batchDims) {
  return apply(ir::GatherV2{axis, batchDims}, {x, indices});
}

Tensor gatherND(const Tensor& x, const IndexTensor& indices) {
  return apply(ir::GatherNd{}, {x, indices});
}

Tensor where(const MaskTensor& condition) { return apply(ir::TrueIndices{}, {condition}); }

Tensor booleanMask(const Tensor& tensor, const MaskTensor& mask, int axis) {
  expectDType("booleanMask", "mask", mask.dtype(), DType::boolean);
  const int first = resolveAxis("booleanMask", axis, tensor.rank());
  const int end = first + mask.rank();
  const Shape& shape = tensor.shape();
  if (end == first || end > shape.rank() ||
      !std::equal(shape.begin() + first, shape.begin() + end, mask.shape().begin())) {
    fail("booleanMask", "the mask's shape {} must be one or more axes of {}, from axis {} on",
         mask.shape(), shape, first);
  }
  Shape merged(std::span(shape.begin(), first));
  merged.append(mask.size());
  for (int i = end; i < shape.rank(); ++i) merged.append(shape[i]);
  ir::expectIndexable("booleanMask", merged, first);
  return gather(reshape(tensor, merged), squeeze(where(reshape(mask, {mask.size()})), 1), first);
}

Tensor oneHot(const IndexTensor& indices, int64_t depth, ExactNumber on, ExactNumber off,
              Choice<DType> dtype) {
  return apply(ir::OneHot{depth, on, off, dtype}, {indices});
}

void registerIndexingOps() {
  addGradient<ir::GatherV2>(gatherGradient);
  addGradient<ir::GatherV2Grad>([](const ir::GatherV2Grad& op, const Backward& call) {
    return Tensors{apply(op.gather, {call.dys[0], call.inputs[1]}), Tensor()};
  });
  addComposed<ir::GatherNd>(composeGatherNd);
  addComposed<ir::OneHot>(composeOneHot);
}

}  // namespace weft
