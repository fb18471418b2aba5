#include "ops/nn/window.h"

#include <weft/arrange.h>

#include "base/fail.h"
#include "eager/node.h"
#include "ir/arrange/concat_pad.h"

namespace weft::ops {
namespace {

Attr padAttr(const Padding& pad) {
  if (const auto* kind = std::get_if<std::string>(&pad.value())) return {"pad", *kind};
  if (const auto* amount = std::get_if<int64_t>(&pad.value())) return {"pad", *amount};
  return ir::marginsAttr("pad", std::get<Padding::Pairs>(pad.value()));
}

}  // namespace

Attrs windowAttrs(const Spatial& strides, const Padding& pad, const Spatial& dilations,
                  Choice<RoundingMode> rounding, Choice<DataFormat> format) {
  Attrs attrs{{"strides", strides}, padAttr(pad), {"dilations", dilations}};
  if (rounding != RoundingMode::floor) attrs.add({"dimRoundingMode", rounding.name()});
  if (format != DataFormat::channelsLast) attrs.add({"dataFormat", format.name()});
  return attrs;
}

Tensor onBatch(std::string_view name, const Tensor& x, int spatialRank,
               const std::function<Tensor(const Tensor& batch)>& op) {
  TensorAccess::node(name, x);
  if (x.rank() == spatialRank + 2) return op(x);
  if (x.rank() != spatialRank + 1) {
    fail(name, "the input must have rank {} or {}, but has shape {}", spatialRank + 1,
         spatialRank + 2, x.shape());
  }
  return squeeze(op(expandDims(x)), 0);
}

}  // namespace weft::ops
