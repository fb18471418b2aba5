#include "ir/nn/dilation.h"

#include "ir/arguments.h"

namespace weft::ir {
namespace {

Window dilationWindow(const Arrays& inputs, const Attrs& attrs) {
  const Shape& filter = expectInputs(GrayscaleDilation::kOp, inputs, 2)[1].shape;
  expectRank(GrayscaleDilation::kOp, "filter", filter, 3);
  return {GrayscaleDilation::kOp, 2, inputs[0].shape, std::span(filter.begin(), 2), attrs};
}

}  // namespace

GrayscaleDilation::GrayscaleDilation(const Arrays& inputs, const Attrs& attrs)
    : window(dilationWindow(inputs, attrs)), shape(window.outputShape(kOp, window.channels)) {
  const Array& x = inputs[0];
  const Array& filter = inputs[1];
  if (window.channelsFirst) fail(kOp, "dataFormat must put the channels last");
  if (filter.shape[2] != window.channels) {
    fail(kOp, "x {} and the filter {} must have the same channels", x.shape, filter.shape);
  }
  if (x.dtype() != DType::int32) expectDType(kOp, "x", x.dtype(), DType::float32);
  expectDType(kOp, "filter", filter.dtype(), x.dtype());
  if (!attrs.has("indexesIn")) return;

  const std::string& indexed = attrs.text("indexesIn");
  if (indexed == "x") {
    numbering = Numbering::inImage;
    expectNumberable(kOp, x.shape, x.shape.elements(1, 4));
  } else if (indexed == "filter") {
    numbering = Numbering::inFilter;
    expectNumberable(kOp, filter.shape, filter.shape.elements());
  } else {
    fail(kOp, "indexesIn must be 'x' or 'filter', but is '{}'", indexed);
  }
}

}  // namespace weft::ir
