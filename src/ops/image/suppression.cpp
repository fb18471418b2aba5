#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/image_ops.h>
#include <weft/indexing.h>
#include <weft/reduce.h>

#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ops/backward.h"
#include "ops/indexing/gather.h"

namespace weft {
namespace {

template <class Options>
Attrs suppressionAttrs(int64_t maxOutputSize, const Options& options) {
  return {{"maxOutputSize", maxOutputSize},
          {"iouThreshold", options.iouThreshold},
          {"scoreThreshold", options.scoreThreshold}};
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
Tensors softSuppressionGradient(const GradientCall& call) {
  const Tensor& chosen = call.outputs[0];
  const auto inOps = [&, attrs = call.attrs](const Tensors& inputs) {
    const Tensor scores = gather(inputs[1], chosen);
    const double sigma = attrs.number("softNmsSigma", 0);
    if (sigma == 0) return Tensors{chosen, scores};
    const Tensor turns = indicesBelow(chosen.size());
    const Tensor overlaps =
        where(turns < expandDims(turns, 1), overlapsOf(gather(inputs[0], chosen)), 0);
    return Tensors{chosen, scores * exp(sum(square(overlaps), 1) / (-2 * sigma))};
  };
  return ops::gradientsThrough(inOps, {call.inputs, call.outputs, call.dys, call.needed});
}

}  // namespace

Tensor image::nonMaxSuppression(const Tensor& boxes, const Tensor& scores, int64_t maxOutputSize,
                                const SuppressionOptions& options) {
  return runKernel1("NonMaxSuppressionV3", {boxes, scores},
                    suppressionAttrs(maxOutputSize, options));
}

image::PaddedSelection image::nonMaxSuppressionPadded(const Tensor& boxes, const Tensor& scores,
                                                      int64_t maxOutputSize,
                                                      const PaddedSuppressionOptions& options) {
  Attrs attrs = suppressionAttrs(maxOutputSize, options);
  attrs.add({"padToMaxOutputSize", options.padToMaxOutputSize});
  const Tensors outputs = runKernel("NonMaxSuppressionV4", {boxes, scores}, attrs);
  return {outputs.at(0), outputs.at(1)};
}

image::ScoredSelection image::nonMaxSuppressionWithScore(const Tensor& boxes, const Tensor& scores,
                                                         int64_t maxOutputSize,
                                                         const SoftSuppressionOptions& options) {
  Attrs attrs = suppressionAttrs(maxOutputSize, options);
  attrs.add({"softNmsSigma", options.softNmsSigma});
  const Tensors outputs = runKernel("NonMaxSuppressionV5", {boxes, scores}, attrs);
  return {outputs.at(0), outputs.at(1)};
}

void registerSuppressionOps() {
  // A small change to a box or a score leaves the choice as it is.
  for (const auto* kernel : {"NonMaxSuppressionV3", "NonMaxSuppressionV4"}) {
    addGradient(kernel, [](const GradientCall& /*call*/) { return Tensors(2); });
  }
  addGradient("NonMaxSuppressionV5", softSuppressionGradient);
}

}  // namespace weft
