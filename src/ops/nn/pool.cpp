#include "ops/nn/pool.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/pool.h>

#include "eager/apply.h"
#include "eager/recording/tape.h"
#include "ir/indexing/gather.h"
#include "ir/nn/pool.h"
#include "ops/floating.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

template <template <int> class Def, int Rank>
Tensor pooled(const Tensor& x, const Spatial& filterSize, const ir::Sliding& sliding) {
  const Def<Rank> op{{sliding, filterSize}};
  return ops::onBatch(op.kSchema.function, x, Rank,
                      [&](const Tensor& batch) { return apply(op, {batch}); });
}

template <int Rank>
Tensors avgPoolGradGradient(const ir::AvgPoolGrad<Rank>& op, const Backward& call) {
  const ir::AvgPool<Rank> forward{
      op.fittedTo(op.kSchema.function, Rank, call.inputs[1].shape(), call.inputs[0].shape())};
  return {apply(forward, call.dys), Tensor()};
}

template <int Rank>
Tensor composeMaxPoolGrad(const ir::MaxPoolGrad<Rank>& op, TensorSpan inputs) {
  const std::string_view name = op.kSchema.function;
  const Tensor& dy = inputs[0];
  const Tensor& x = inputs[1];
  const ir::Pooling pooling = op.fittedTo(name, Rank, x.shape(), dy.shape());
  // The short cut has no gradient of its own.
  const ir::MaxPoolScatter scatter{pooling};
  if (x.dtype() == DType::float32 && dy.dtype() != DType::float64 && !Tape::watches(dy) &&
      hasKernelFor(scatter) &&
      ir::MaxPoolScatter::isAccurateFor(pooling.plan(name, Rank, typeOf(x)).window)) {
    const Tape::Pause pause;
    return apply(scatter, {floatArgument(name, "dy", dy), x});
  }
  const Results found = applyAll(ir::MaxPoolWithArgmax<Rank>{pooling}, {x});
  return ops::addAtMaxima(name, dy, TensorSpan(found).toList().at(1), x.shape(), x.shape()[0]);
}

template <int Rank>
void addPoolGradients() {
  addGradient<ir::AvgPool<Rank>>([](const ir::Pooling& op, const Backward& call) {
    return Tensors{apply(ir::AvgPoolGrad<Rank>{op}, {call.dys[0], call.inputs[0]})};
  });
  addGradient<ir::AvgPoolGrad<Rank>>(avgPoolGradGradient<Rank>);

  const auto toMaxima = [](const ir::Pooling& op, const Backward& call) {
    return Tensors{
        apply(ir::MaxPoolGrad<Rank>{op}, {call.dys[0], call.inputs[0], call.outputs[0]})};
  };
  addGradient<ir::MaxPool<Rank>>(toMaxima);
  addGradient<ir::MaxPoolWithArgmax<Rank>>(toMaxima);
  addComposed<ir::MaxPoolGrad<Rank>>(composeMaxPoolGrad<Rank>);
}

}  // namespace

Tensor ops::addAtMaxima(std::string_view op, const Tensor& dy, const Tensor& indexes,
                        const Shape& shape, int64_t groups) {
  const Tensor values = floatArgument(op, "dy", dy);
  expectShape(op, "dy", dy.shape(), indexes.shape());
  if (dy.size() == 0 || shape.elements() == 0) return zeros(shape, values.dtype());
  const Tensor zero = scalar(0, DType::int32);
  const ir::GatherV2Grad scatter{{.axis = 1, .batchDims = 1}, {groups, shape.elements() / groups}};
  const Tensor sums = apply(scatter, {reshape(where(indexes < zero, 0, values), {groups, -1}),
                                      reshape(maximum(indexes, zero), {groups, -1})});
  return reshape(sums, shape);
}

Tensor avgPool(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
               const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return pool(x, filterSize, PoolingType::avg, pad, {1, strides, dimRoundingMode});
}

Tensor avgPool3d(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
                 const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return pooled<ir::AvgPool, 3>(x, filterSize,
                                ops::slidingOf(strides, pad, ir::Ints{1}, dimRoundingMode));
}

Tensor maxPool(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
               const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return pool(x, filterSize, PoolingType::max, pad, {1, strides, dimRoundingMode});
}

Tensor maxPool3d(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
                 const Padding& pad, Choice<RoundingMode> dimRoundingMode) {
  return pooled<ir::MaxPool, 3>(x, filterSize,
                                ops::slidingOf(strides, pad, ir::Ints{1}, dimRoundingMode));
}

PooledMaxima maxPoolWithArgmax(const Tensor& x, const Spatial& filterSize, const Spatial& strides,
                               const Padding& pad, bool includeBatchInIndex) {
  const ir::MaxPoolWithArgmax<2> op{{ops::slidingOf(strides, pad, ir::Ints{1}), filterSize},
                                    includeBatchInIndex};
  const Tensors outputs = TensorSpan(applyAll(op, {x})).toList();
  return {outputs.at(0), outputs.at(1)};
}

Tensor pool(const Tensor& x, const Spatial& windowShape, Choice<PoolingType> poolingType,
            const Padding& pad, const PoolOptions& options) {
  const ir::Sliding sliding =
      ops::slidingOf(options.strides, pad, options.dilations, options.dimRoundingMode);
  return poolingType == PoolingType::avg ? pooled<ir::AvgPool, 2>(x, windowShape, sliding)
                                         : pooled<ir::MaxPool, 2>(x, windowShape, sliding);
}

void registerPoolOps() {
  addPoolGradients<2>();
  addPoolGradients<3>();
}

}  // namespace weft
