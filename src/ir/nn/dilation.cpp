#include "ir/nn/dilation.h"

#include "ir/arguments.h"

namespace weft::ir {

PoolingPlan GrayscaleDilation::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const TensorType& x = inputs[0];
  const TensorType& filter = inputs[1];
  expectRank(op, "filter", filter.shape, 3);
  const Window window(op, 2, x.shape, std::span(filter.shape.begin(), 2), *this);
  PoolingPlan plan{{TensorType{x.dtype, window.outputShape(op, window.channels)}}, window};
  if (channelsFirst()) fail(op, "dataFormat must put the channels last");
  if (filter.shape[2] != window.channels) {
    fail(op, "x {} and the filter {} must have the same channels", x.shape, filter.shape);
  }
  if (!isInteger(x.dtype)) expectFloating(op, "x", x.dtype);
  expectDType(op, "filter", filter.dtype, x.dtype);
  if (indexesIn == "x") {
    plan.number(op, Numbering::inImage, x.shape);
  } else if (indexesIn == "filter") {
    plan.number(op, Numbering::inFilter, filter.shape);
  } else if (indexesIn) {
    fail(op, "indexesIn must be 'x' or 'filter', but is '{}'", *indexesIn);
  }
  return plan;
}

}  // namespace weft::ir
