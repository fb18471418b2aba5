#include <weft/fit.h>
#include <weft/indexing.h>
#include <weft/normalize.h>
#include <weft/reduce.h>

#include "ops/floating.h"

namespace weft::losses {

Tensor sparseSoftmaxCrossEntropy(const Tensor& labels, const Tensor& logits,
                                 const CrossEntropyOptions& options) {
  constexpr std::string_view kOp = "sparseSoftmaxCrossEntropy";
  Tensor scores = floatArgument(kOp, "logits", logits);
  if (!isInteger(TensorAccess::node(kOp, labels)->dtype())) {
    fail(kOp, "the labels must be integers, but are {}", labels.dtype());
  }
  const int64_t classes = logits.rank() == 0 ? 0 : logits.shape()[-1];
  Shape expected = labels.shape();
  expected.append(classes);
  if (classes == 0 || logits.shape() != expected) {
    fail(kOp, "labels of shape {} need logits with one axis more, but those have shape {}",
         labels.shape(), logits.shape());
  }
  const double smoothing = options.labelSmoothing;
  const bool isShare = smoothing >= 0 && smoothing <= 1;
  if (!isShare) fail(kOp, "labelSmoothing must be 0 to 1, but is {}", smoothing);

  Tensor chosen = labels.cast(labels.dtype() == DType::int64 ? DType::int64 : DType::int32);
  if (options.weights.defined() && broadcastsTo(options.weights.shape(), labels.shape())) {
    const Tensor isHidden = options.weights == 0;
    chosen = where(isHidden, chosen - chosen, chosen);
    scores = where(isHidden.expandDims(-1), 0, scores);
  }
  const Tensor logs = logSoftmax(scores.reshape({labels.size(), classes}));
  Tensor each = -gather(logs, chosen.reshape({labels.size()}), 1, 1);
  if (smoothing > 0) each = (1 - smoothing) * each - smoothing * mean(logs, 1);
  return computeWeightedLoss(each.reshape(labels.shape()),
                             LossOptions{options.weights, options.reduction});
}

}  // namespace weft::losses
