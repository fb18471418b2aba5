#include <weft/image_ops.h>

#include "engine/run_kernel.h"
#include "engine/tape.h"
#include "ops/families.h"

namespace weft {
namespace {

template <class Options>
Attrs suppressionAttrs(int64_t maxOutputSize, const Options& options) {
  return {{"maxOutputSize", maxOutputSize},
          {"iouThreshold", options.iouThreshold},
          {"scoreThreshold", options.scoreThreshold}};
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

void ops::registerSuppression() {
  // A small change to a box or a score leaves the choice as it is.
  for (const auto* kernel : {"NonMaxSuppressionV3", "NonMaxSuppressionV4"}) {
    addGradient(kernel, [](const GradientCall& /*call*/) { return Tensors(2); });
  }
}

}  // namespace weft
