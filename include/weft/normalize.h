// Ops that rescale a tensor by statistics of its own, or by given ones. The result is float32.
#pragma once

#include <weft/tensor.h>

namespace weft {

/// exp(logits), scaled to sum to 1 along an axis. It doesn't overflow, and takes only float32.
Tensor softmax(const Tensor& logits, int axis = -1);

/// log(softmax(logits)), without underflow.
Tensor logSoftmax(const Tensor& logits, int axis = -1);

struct BatchNormOptions {
  Tensor offset = {};  ///< 0 if it is left out.
  Tensor scale = {};   ///< 1 if it is left out.
  double varianceEpsilon = 0.001;
};

/// (x - mean) / sqrt(variance + varianceEpsilon) * scale + offset. The others broadcast to x.
Tensor batchNorm(const Tensor& x, const Tensor& mean, const Tensor& variance,
                 const BatchNormOptions& options = {});

struct LocalResponseNormalizationOptions {
  int64_t depthRadius = 5;
  double bias = 1;
  double alpha = 1;
  double beta = 0.5;
};

/// x / (bias + alpha * s)^beta, where s is the sum of x² over the channels within `depthRadius`.
/// x is [batch, height, width, channels], with or without the batch.
Tensor localResponseNormalization(const Tensor& x,
                                  const LocalResponseNormalizationOptions& options = {});

}  // namespace weft
