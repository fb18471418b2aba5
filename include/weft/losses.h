// Losses, which compare predictions with labels of the same shape. They take any real dtype, and
// give float32.
#pragma once

#include <weft/tensor.h>

namespace weft::losses {

/// How the weighted losses become one number. A mean over nothing is NaN, and over no weight 0.
enum class Reduction : uint8_t {
  none,                 ///< They are left apart.
  mean,                 ///< Their sum, over the sum of their weights.
  sum,                  ///< Their sum.
  sumByNonzeroWeights,  ///< Their sum, over the number of them whose weight isn't 0.
};

struct LossOptions {
  Tensor weights = {};  ///< They broadcast with the losses. By default they are 1.
  Reduction reduction = Reduction::sumByNonzeroWeights;
};

/// Any losses, weighted and reduced.
Tensor computeWeightedLoss(const Tensor& losses, const LossOptions& options = {});

/// The magnitude of each error.
Tensor absoluteDifference(const Tensor& labels, const Tensor& predictions,
                          const LossOptions& options = {});

/// The square of each error.
Tensor meanSquaredError(const Tensor& labels, const Tensor& predictions,
                        const LossOptions& options = {});

/// 1 minus the dot product of unit vectors that lie along `axis`, which is kept with length 1.
Tensor cosineDistance(const Tensor& labels, const Tensor& predictions, int axis,
                      const LossOptions& options = {});

/// How far each prediction falls short of 1 where the label is 1, and of -1 where it is 0.
Tensor hingeLoss(const Tensor& labels, const Tensor& predictions, const LossOptions& options = {});

struct HuberOptions {
  Tensor weights = {};
  double delta = 1;
  Reduction reduction = Reduction::sumByNonzeroWeights;
};

/// Half the square of each error up to `delta`, and a straight line from there.
Tensor huberLoss(const Tensor& labels, const Tensor& predictions, const HuberOptions& options = {});

struct LogLossOptions {
  Tensor weights = {};
  double epsilon = 1e-7;  ///< Added to a probability before its logarithm is taken.
  Reduction reduction = Reduction::sumByNonzeroWeights;
};

/// The cross-entropy of each probability with its label.
Tensor logLoss(const Tensor& labels, const Tensor& predictions, const LogLossOptions& options = {});

struct CrossEntropyOptions {
  Tensor weights = {};
  double labelSmoothing = 0;  ///< The share of each label that is spread evenly over the classes.
  Reduction reduction = Reduction::sumByNonzeroWeights;
};

/// The cross-entropy of each sigmoid(logit) with its label, without overflow.
Tensor sigmoidCrossEntropy(const Tensor& multiClassLabels, const Tensor& logits,
                           const CrossEntropyOptions& options = {});

/// The cross-entropy of softmax(logits) with the labels along the last axis, without overflow.
Tensor softmaxCrossEntropy(const Tensor& onehotLabels, const Tensor& logits,
                           const CrossEntropyOptions& options = {});

}  // namespace weft::losses
