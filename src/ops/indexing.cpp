#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>

#include <limits>

#include "engine/run_kernel.h"
#include "engine/tape.h"
#include "kernel/arguments.h"
#include "ops/elementwise.h"
#include "ops/families.h"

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

/// As a comparison it needs no kernel, and fuses with what follows.
Tensors oneHotKernel(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& indices = expectInputs("oneHot", inputs, 1)[0];
  expectDType("oneHot", "indices", indices.dtype(), DType::int32);
  const int64_t depth = attrs.integer("depth");
  if (depth < 1 || depth > std::numeric_limits<int32_t>::max()) {
    fail("oneHot", "depth {} is not from 1 to 2^31 - 1", depth);
  }
  const DType dtype = attrs.dtype("dtype");
  if (dtype == DType::string) fail("oneHot", "the dtype must be numeric, but is string");
  const Tensor hits =
      expandDims(indices, -1) == range(0, static_cast<double>(depth), 1, DType::int32);
  return {where(hits, constant(attrs.number("onValue"), dtype),
                constant(attrs.number("offValue"), dtype))};
}

}  // namespace

Tensor gather(const Tensor& x, const Tensor& indices, int axis, int batchDims) {
  return runKernel1("GatherV2", {x, indices}, {{"axis", axis}, {"batchDims", batchDims}});
}

Tensor oneHot(const Tensor& indices, int64_t depth, double on, double off, DType dtype) {
  return runKernel1("OneHot", {indices},
                    {{"depth", depth}, {"onValue", on}, {"offValue", off}, {"dtype", dtype}});
}

void ops::registerIndexing() {
  addGradient("GatherV2", gatherGradient);
  addGradient("GatherV2Grad", [](const GradientCall& call) {
    return Tensors{runKernel1("GatherV2", {call.dys[0], call.inputs[1]}, call.attrs), Tensor()};
  });
  addComposedKernel("OneHot", oneHotKernel);
}

}  // namespace weft
