#include "ops/indexing/gather.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>

#include "base/shape.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ir/indexing/gather.h"
#include "ops/elementwise/elementwise.h"

namespace weft {
namespace {

Tensors gatherGradient(const GradientCall& call) {
  Attrs attrs = call.attrs;
  attrs.add({"shape", call.inputs[0].shape()});
  const auto scatter = [&](const Tensor& dy) {
    return runKernel1("GatherV2Grad", {dy, call.inputs[1]}, attrs);
  };
  const Tensor& dy = call.dys[0];
  const bool isComplex = dy.dtype() == DType::complex64;
  return {isComplex ? complex(scatter(real(dy)), scatter(imag(dy))) : scatter(dy), Tensor()};
}

Tensors gatherNdKernel(const Tensors& inputs, const Attrs& /*attrs*/) {
  const Tensor& x = expectInputs("gatherND", inputs, 2)[0];
  const Tensor& indices = inputs[1];
  const ir::Coordinates at("gatherND", x.shape(), indices.shape(), indices.dtype());
  const Tensor rows = flattenIndices("gatherND", indices, x.shape());
  return {reshape(gather(reshape(x, {at.rows, at.inner}), rows), at.slices)};
}

/// As a comparison it needs no kernel, and fuses with what follows.
Tensors oneHotKernel(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& indices = expectInputs("oneHot", inputs, 1)[0];
  expectDType("oneHot", "indices", indices.dtype(), DType::int32);
  const int64_t depth = attrs.integer("depth");
  if (depth < 1 || depth > kMaxInt32) {
    fail("oneHot", "depth {} is not from 1 to 2^31 - 1", depth);
  }
  const DType dtype = attrs.dtype("dtype");
  if (dtype == DType::string) fail("oneHot", "the dtype must be numeric, but is string");
  Shape shape = indices.shape();
  shape.append(depth);
  if (checkedSize("oneHot", shape) == 0) return {zeros(shape, dtype)};
  const Tensor hits = expandDims(indices, -1) == indicesBelow(depth);
  return {where(hits, constant(attrs.number("onValue"), dtype),
                constant(attrs.number("offValue"), dtype))};
}

}  // namespace

Tensor gather(const Tensor& x, const IndexTensor& indices, int axis, int batchDims) {
  return runKernel1("GatherV2", {x, indices}, {{"axis", axis}, {"batchDims", batchDims}});
}

Tensor flattenIndices(std::string_view op, const Tensor& indices, const Shape& table) {
  return runKernel1("FlattenIndices", {indices}, {{"op", op}, {"shape", table}});
}

Tensor gatherND(const Tensor& x, const IndexTensor& indices) {
  return runKernel1("GatherNd", {x, indices});
}

Tensor where(const MaskTensor& condition) { return runKernel1("TrueIndices", {condition}); }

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

Tensor oneHot(const IndexTensor& indices, int64_t depth, double on, double off,
              Choice<DType> dtype) {
  return runKernel1("OneHot", {indices},
                    {{"depth", depth}, {"onValue", on}, {"offValue", off}, {"dtype", dtype}});
}

void registerIndexingOps() {
  addGradient("GatherV2", gatherGradient);
  addGradient("GatherV2Grad", [](const GradientCall& call) {
    return Tensors{runKernel1("GatherV2", {call.dys[0], call.inputs[1]}, call.attrs), Tensor()};
  });
  addComposedKernel("GatherNd", gatherNdKernel);
  addComposedKernel("OneHot", oneHotKernel);
}

}  // namespace weft
