// Non-max suppression of boxes [count, 4] by scores [count], both of any real dtype. The values
// decide how long its results are.
#pragma once

#include <cmath>

#include "ir/op.h"

namespace weft::ir {

struct SuppressionPlan {
  ResultTypes results;
  int64_t limit;  ///< The most boxes to choose; no more than there are.
  DType working;  ///< The float in which overlaps and scores are worked out.
  double iouThreshold;
  double scoreThreshold;  ///< Rounded like the scores, so that a score of 0.6 isn't above a
                          ///< threshold of 0.6.
  double sigma = 0;
};

struct Suppression {
  double maxOutputSize = 0;  ///< It may be infinite.
  double iouThreshold = 0.5;
  double scoreThreshold = -HUGE_VAL;
  WEFT_FIELDS(required(maxOutputSize), iouThreshold, scoreThreshold)

  SuppressionPlan plan(std::string_view op, Types inputs) const;
};

/// It gives the indices.
struct PlainSuppression : Suppression {
  static constexpr Schema kSchema{"NonMaxSuppressionV3", "nonMaxSuppression", "boxes scores"};
  SuppressionPlan infer(Types inputs) const { return plan(kSchema.function, inputs); }
};

/// It gives the indices and their number.
struct PaddedSuppression : Suppression {
  static constexpr Schema kSchema{"NonMaxSuppressionV4", "nonMaxSuppressionPadded", "boxes scores"};
  bool padToMaxOutputSize = false;
  WEFT_FIELDS(required(maxOutputSize), iouThreshold, scoreThreshold, padToMaxOutputSize)
  SuppressionPlan infer(Types inputs) const;
};

/// It gives the indices and their scores.
struct SoftSuppression : Suppression {
  static constexpr Schema kSchema{"NonMaxSuppressionV5", "nonMaxSuppressionWithScore",
                                  "boxes scores"};
  double softNmsSigma = 0;
  WEFT_FIELDS(required(maxOutputSize), iouThreshold, scoreThreshold, softNmsSigma)
  SuppressionPlan infer(Types inputs) const;
};

}  // namespace weft::ir
