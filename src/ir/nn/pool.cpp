#include "ir/nn/pool.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

Pooling poolingBehind(std::string_view op, int rank, const Arrays& inputs, const Attrs& attrs) {
  const Array& dy = expectInputs(op, inputs, 2)[0];
  expectDType(op, "dy", dy.dtype(), DType::float32);
  const Shape& x = inputs[1].shape;
  return {op, rank, x, attrsOfPooling(op, rank, x, dy.shape, attrs)};
}

}  // namespace

Pooling::Pooling(std::string_view op, int rank, const Shape& x, const Attrs& attrs)
    : window(op, rank, x, attrs.integers("filterSize"), attrs),
      shape(window.outputShape(op, window.channels)) {
  if (window.channelsFirst) fail(op, "dataFormat must put the channels last");
  for (const WindowAxis& axis : window.axes) {
    if (axis.stride > 1 && axis.dilation > 1) {
      fail(op, "an axis can't have both stride {} and dilation {}", axis.stride, axis.dilation);
    }
  }
}

Attrs attrsOfPooling(std::string_view op, int rank, const Shape& x, const Shape& dy, Attrs attrs) {
  const auto pooled = [&] { return Pooling(op, rank, x, attrs).shape; };
  const Shape asGiven = pooled();
  if (asGiven != dy && !attrs.has("dimRoundingMode") && !attrs.isText("pad")) {
    for (const std::string_view mode : {"round", "ceil"}) {
      attrs.add({"dimRoundingMode", mode});
      if (pooled() == dy) return attrs;
    }
  }
  expectShape(op, "dy", dy, asGiven);
  return attrs;
}

void expectNumberable(std::string_view op, const Shape& shape, int64_t elements) {
  if (elements > kMaxInt32) {
    fail(op, "shape {} is too large for int32 indices", shape);
  }
}

template <int Rank>
AvgPool<Rank>::AvgPool(const Arrays& inputs, const Attrs& attrs)
    : Pooling(kOp, Rank, expectInputs(kOp, inputs, 1)[0].shape, attrs) {
  expectDType(kOp, "x", inputs[0].dtype(), DType::float32);
}

template <int Rank>
AvgPoolGrad<Rank>::AvgPoolGrad(const Arrays& inputs, const Attrs& attrs)
    : Pooling(poolingBehind(kOp, Rank, inputs, attrs)) {
  shape = inputs[1].shape;
}

template <int Rank>
MaxPool<Rank>::MaxPool(const Arrays& inputs, const Attrs& attrs)
    : Pooling(kOp, Rank, expectInputs(kOp, inputs, 1)[0].shape, attrs) {
  expectReal(kOp, "x", inputs[0].dtype());
}

template <int Rank>
MaxPoolWithArgmax<Rank>::MaxPoolWithArgmax(const Arrays& inputs, const Attrs& attrs)
    : MaxPool<Rank>(inputs, attrs) {
  const bool withBatch = attrs.flag("includeBatchInIndex");
  const Shape& x = inputs[0].shape;
  this->numbering = withBatch ? Numbering::inBatch : Numbering::inImage;
  expectNumberable(this->kOp, x, x.elements(withBatch ? 0 : 1, x.rank()));
}

template struct AvgPool<2>;
template struct AvgPool<3>;
template struct AvgPoolGrad<2>;
template struct AvgPoolGrad<3>;
template struct MaxPool<2>;
template struct MaxPool<3>;
template struct MaxPoolWithArgmax<2>;
template struct MaxPoolWithArgmax<3>;

}  // namespace weft::ir
