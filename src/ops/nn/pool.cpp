#include "ops/nn/pool.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/pool.h>

#include "backends/kernel_registry.h"
#include "eager/backends.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ir/nn/max_pool_gradient.h"
#include "ir/nn/pool.h"
#include "ops/floating.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

Attrs poolingAttrs(const Spatial& filterSize, const Padding& pad, const PoolOptions& options) {
  Attrs attrs = ops::windowAttrs(options.strides, pad, options.dilations, options.dimRoundingMode);
  attrs.add({"filterSize", filterSize});
  return attrs;
}

template <template <int> class Kernel, int Rank>
Tensor runPooling(const Tensor& x, const Attrs& attrs) {
  return ops::onBatch(Kernel<Rank>::kOp, x, Rank, [&](const Tensor& batch) {
    return runKernel1(Kernel<Rank>::kName, {batch}, attrs);
  });
}

template <int Rank>
Tensors avgPoolGradGradient(const GradientCall& call) {
  using Backward = ir::AvgPoolGrad<Rank>;
  const Attrs attrs = ir::attrsOfPooling(Backward::kOp, Rank, call.inputs[1].shape(),
                                         call.inputs[0].shape(), call.attrs);
  return {runKernel1(ir::AvgPool<Rank>::kName, call.dys, attrs), Tensor()};
}

/// Inputs: dy, x, and the pooled x, which is of no use in telling ties apart.
template <int Rank>
Tensors maxPoolGradKernel(const Tensors& inputs, const Attrs& given) {
  using Search = ir::MaxPoolWithArgmax<Rank>;
  const Tensor& dy = expectInputs(Search::kOp, inputs, 3)[0];
  const Tensor& x = inputs[1];
  Attrs attrs = ir::attrsOfPooling(Search::kOp, Rank, x.shape(), dy.shape(), given);
  // The short cut has no gradient of its own.
  using Spread = ir::MaxPoolScatter;
  if (x.dtype() == DType::float32 && !Tape::watches(dy) &&
      hasKernel(Spread::kName, currentBackend().name()) &&
      Spread::isAccurateFor(ir::Pooling(Search::kOp, Rank, x.shape(), attrs).window)) {
    const Tape::Pause pause;
    return runKernel(Spread::kName, {floatArgument(Search::kOp, "dy", dy), x}, attrs);
  }
  attrs.add({"includeBatchInIndex", false});
  const Tensor indexes = runKernel(Search::kName, {x}, attrs).at(1);
  return {ops::addAtMaxima(Search::kOp, dy, indexes, x.shape(), x.shape()[0])};
}

template <int Rank>
void registerPoolGradients(std::string_view maxPoolGrad) {
  addGradient(ir::AvgPool<Rank>::kName, [](const GradientCall& call) {
    return runKernel(ir::AvgPoolGrad<Rank>::kName, {call.dys[0], call.inputs[0]}, call.attrs);
  });
  addGradient(ir::AvgPoolGrad<Rank>::kName, avgPoolGradGradient<Rank>);

  addComposedKernel(maxPoolGrad, maxPoolGradKernel<Rank>);
  for (const auto name : {ir::MaxPool<Rank>::kName, ir::MaxPoolWithArgmax<Rank>::kName}) {
    addGradient(name, [=](const GradientCall& call) {
      return runKernel(maxPoolGrad, {call.dys[0], call.inputs[0], call.outputs[0]}, call.attrs);
    });
  }
}

}  // namespace

Tensor ops::addAtMaxima(std::string_view op, const Tensor& dy, const Tensor& indexes,
                        const Shape& shape, int64_t groups) {
  const Tensor values = floatArgument(op, "dy", dy);
  expectShape(op, "dy", dy.shape(), indexes.shape());
  if (dy.size() == 0 || shape.elements() == 0) return zeros(shape);
  const Tensor zero = scalar(0, DType::int32);
  const Tensor sums = runKernel1(
      "GatherV2Grad",
      {reshape(where(indexes < zero, 0, values), {groups, -1}),
       reshape(maximum(indexes, zero), {groups, -1})},
      {{"axis", 1}, {"batchDims", 1}, {"shape", Shape{groups, shape.elements() / groups}}});
  return reshape(sums, shape);
}

Tensor avgPool(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
               const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return pool(x, filterSize, PoolingType::avg, pad, {1, strides, dimRoundingMode});
}

Tensor avgPool3d(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
                 const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return runPooling<ir::AvgPool, 3>(x,
                                    poolingAttrs(filterSize, pad, {1, strides, dimRoundingMode}));
}

Tensor maxPool(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
               const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return pool(x, filterSize, PoolingType::max, pad, {1, strides, dimRoundingMode});
}

Tensor maxPool3d(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
                 const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return runPooling<ir::MaxPool, 3>(x,
                                    poolingAttrs(filterSize, pad, {1, strides, dimRoundingMode}));
}

PooledMaxima maxPoolWithArgmax(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
                               const Padding& pad, bool includeBatchInIndex) {
  Attrs attrs = poolingAttrs(filterSize, pad, {.strides = strides});
  attrs.add({"includeBatchInIndex", includeBatchInIndex});
  const Tensors outputs = runKernel("MaxPoolWithArgmax", {x}, attrs);
  return {outputs.at(0), outputs.at(1)};
}

Tensor pool(const Tensor& x, const Spatial& windowShape, Choice<PoolingType> poolingType,
            const Padding& pad, const PoolOptions& options) {
  const Attrs attrs = poolingAttrs(windowShape, pad, options);
  return poolingType == PoolingType::avg ? runPooling<ir::AvgPool, 2>(x, attrs)
                                         : runPooling<ir::MaxPool, 2>(x, attrs);
}

void registerPoolOps() {
  registerPoolGradients<2>("MaxPoolGrad");
  registerPoolGradients<3>("MaxPool3DGrad");
}

}  // namespace weft
