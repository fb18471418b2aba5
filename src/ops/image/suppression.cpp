#include "ir/image/suppression.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/image_ops.h>
#include <weft/indexing.h>
#include <weft/reduce.h>

#include "eager/apply.h"
#include "ops/backward.h"
#include "ops/indexing/gather.h"

namespace weft {
namespace {

template <class Options>
ir::Suppression suppressionOf(int64_t maxOutputSize, const Options& options) {
  return {static_cast<double>(maxOutputSize), options.iouThreshold, options.scoreThreshold};
}

/// The intersection over the union, for each pair of boxes.
Tensor overlapsOf(const Tensor& boxes) {
  const Tensors corners = split(boxes, 2, 1);
  const Tensor low = minimum(corners[0], corners[1]);
  const Tensor high = maximum(corners[0], corners[1]);
  const Tensor areas = prod(high - low, 1);
  const Tensor common =
      prod(relu(minimum(expandDims(high, 1), high) - maximum(expandDims(low, 1), low)), 2);
  return divNoNan(common, expandDims(areas, 1) + areas - common);
}

/// A chosen box keeps its own score, less a share for its overlap with each box chosen before it.
Tensors softSuppressionGradient(const ir::SoftSuppression& op, const Backward& call) {
  const Tensor& chosen = call.outputs[0];
  const DType dtype = call.outputs[1].dtype();
  const auto inOps = [&](const Tensors& inputs) {
    const Tensor scores = cast(gather(inputs[1], chosen), dtype);
    if (op.softNmsSigma == 0) return Tensors{chosen, scores};
    const Tensor turns = indicesBelow(chosen.size());
    const Tensor overlaps =
        where(turns < expandDims(turns, 1), overlapsOf(cast(gather(inputs[0], chosen), dtype)), 0);
    return Tensors{chosen, scores * exp(sum(square(overlaps), 1) / (-2 * op.softNmsSigma))};
  };
  return ops::gradientsThrough(inOps, call);
}

}  // namespace

Tensor image::nonMaxSuppression(const Tensor& boxes, const Tensor& scores, int64_t maxOutputSize,
                                const SuppressionOptions& options) {
  return apply(ir::PlainSuppression{suppressionOf(maxOutputSize, options)}, {boxes, scores});
}

image::PaddedSelection image::nonMaxSuppressionPadded(const Tensor& boxes, const Tensor& scores,
                                                      int64_t maxOutputSize,
                                                      const PaddedSuppressionOptions& options) {
  const ir::PaddedSuppression op{suppressionOf(maxOutputSize, options), options.padToMaxOutputSize};
  const Tensors outputs = TensorSpan(applyAll(op, {boxes, scores})).toList();
  return {outputs.at(0), outputs.at(1)};
}

image::ScoredSelection image::nonMaxSuppressionWithScore(const Tensor& boxes, const Tensor& scores,
                                                         int64_t maxOutputSize,
                                                         const SoftSuppressionOptions& options) {
  const ir::SoftSuppression op{suppressionOf(maxOutputSize, options), options.softNmsSigma};
  const Tensors outputs = TensorSpan(applyAll(op, {boxes, scores})).toList();
  return {outputs.at(0), outputs.at(1)};
}

void registerSuppressionOps() {
  // A small change to a box or a score leaves the choice as it is.
  const auto none = [](const ir::Suppression& /*op*/, const Backward& /*call*/) {
    return Tensors(2);
  };
  addGradient<ir::PlainSuppression>(none);
  addGradient<ir::PaddedSuppression>(none);
  addGradient<ir::SoftSuppression>(softSuppressionGradient);
}

}  // namespace weft
