// Non-max suppression. The data decide how long its results are.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

/// Inputs: boxes [count, 4] and scores [count], of any real dtype.
/// Attributes: `maxOutputSize`, `iouThreshold` and `scoreThreshold`.
struct Suppression {
  Suppression(std::string_view op, const Arrays& inputs, const Attrs& attrs);

  int64_t count;
  int64_t limit;  ///< The most boxes to choose; no more than `count`.
  // In float32, like the scores, so that a score of 0.6 isn't above a threshold of 0.6.
  float iouThreshold;
  float scoreThreshold;
  float sigma = 0;
};

/// Output: the indices.
struct PlainSuppression : Suppression {
  static constexpr std::string_view kName = "NonMaxSuppressionV3";
  PlainSuppression(const Arrays& inputs, const Attrs& attrs);
};

/// Outputs: the indices and their number. A further attribute is `padToMaxOutputSize`.
struct PaddedSuppression : Suppression {
  static constexpr std::string_view kName = "NonMaxSuppressionV4";
  PaddedSuppression(const Arrays& inputs, const Attrs& attrs);

  bool pads;
};

/// Outputs: the indices and their scores. A further attribute is `softNmsSigma`.
struct SoftSuppression : Suppression {
  static constexpr std::string_view kName = "NonMaxSuppressionV5";
  SoftSuppression(const Arrays& inputs, const Attrs& attrs);
};

}  // namespace weft::ir
