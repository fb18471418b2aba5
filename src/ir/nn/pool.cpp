#include "ir/nn/pool.h"

#include "ir/arguments.h"

namespace weft::ir {

void PoolingPlan::number(std::string_view op, Numbering how, const Shape& indexed) {
  if (indexed.elements(how == Numbering::inImage ? 1 : 0, indexed.rank()) > kMaxInt32) {
    fail(op, "shape {} is too large for int32 indices", indexed);
  }
  numbering = how;
  results.push_back({DType::int32, results[0].shape});
}

PoolingPlan Pooling::plan(std::string_view op, int rank, const TensorType& x) const {
  const Window window(op, rank, x.shape, filterSize, *this);
  const TensorType result{x.dtype, window.outputShape(op, window.channels)};
  if (channelsFirst()) fail(op, "dataFormat must put the channels last");
  for (const WindowAxis& axis : window.axes) {
    if (axis.stride > 1 && axis.dilation > 1) {
      fail(op, "an axis can't have both stride {} and dilation {}", axis.stride, axis.dilation);
    }
  }
  return {{result}, window};
}

Pooling Pooling::fittedTo(std::string_view op, int rank, const Shape& x, const Shape& dy) const {
  Pooling fitted = *this;
  const auto pooled = [&] { return fitted.plan(op, rank, {.shape = x}).results[0].shape; };
  const Shape asGiven = pooled();
  if (asGiven != dy && !dimRoundingMode && !pad.kind) {
    for (const RoundingMode mode : {RoundingMode::round, RoundingMode::ceil}) {
      fitted.dimRoundingMode = mode;
      if (pooled() == dy) return fitted;
    }
  }
  expectShape(op, "dy", dy, asGiven);
  return fitted;
}

template <int Rank>
PoolingPlan AvgPool<Rank>::infer(Types inputs) const {
  expectFloating(kSchema.function, "x", inputs[0].dtype);
  return plan(kSchema.function, Rank, inputs[0]);
}

template <int Rank>
PoolingPlan AvgPoolGrad<Rank>::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  expectFloating(op, "dy", inputs[0].dtype);
  const TensorType dx{inputs[0].dtype, inputs[1].shape};
  return {{dx}, fittedTo(op, Rank, dx.shape, inputs[0].shape).plan(op, Rank, dx).window};
}

template <int Rank>
PoolingPlan MaxPool<Rank>::infer(Types inputs) const {
  expectReal(kSchema.function, "x", inputs[0].dtype);
  return plan(kSchema.function, Rank, inputs[0]);
}

template <int Rank>
PoolingPlan MaxPoolWithArgmax<Rank>::infer(Types inputs) const {
  PoolingPlan search = MaxPool<Rank>{*this}.infer(inputs);
  search.number(kSchema.function, includeBatchInIndex ? Numbering::inBatch : Numbering::inImage,
                inputs[0].shape);
  return search;
}

template struct AvgPool<2>;
template struct AvgPool<3>;
template struct AvgPoolGrad<2>;
template struct AvgPoolGrad<3>;
template struct MaxPool<2>;
template struct MaxPool<3>;
template struct MaxPoolWithArgmax<2>;
template struct MaxPoolWithArgmax<3>;

PoolingPlan MaxPoolScatter::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const TensorType& x = inputs[1];
  expectDType(op, "x", x.dtype, DType::float32);
  expectDType(op, "dy", inputs[0].dtype, DType::float32);
  const PoolingPlan forward = plan(op, x.shape.rank() == 5 ? 3 : 2, x);
  expectShape(op, "dy", inputs[0].shape, forward.results[0].shape);
  return {{x}, forward.window};
}

bool MaxPoolScatter::isAccurateFor(const Window& window) {
  constexpr double kMostTerms = 16;
  double terms = 1;
  for (const WindowAxis& axis : window.axes) {
    terms *= static_cast<double>(std::min(ceilDiv(axis.size, axis.stride), axis.output));
  }
  return terms <= kMostTerms;
}

}  // namespace weft::ir
