#include "ir/image/suppression.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

double numberFromZeroTo(double most, std::string_view op, std::string_view name, double number) {
  if (number >= 0 && number <= most) return number;
  fail(op, "{} must be from 0 to {}, but is {}", name, most, number);
}

}  // namespace

SuppressionPlan Suppression::plan(std::string_view op, Types inputs) const {
  const TensorType& boxes = inputs[0];
  const TensorType& scores = inputs[1];
  if (!isReal(boxes.dtype) || !isReal(scores.dtype)) {
    fail(op, "boxes and scores must be real, but are {} and {}", boxes.dtype, scores.dtype);
  }
  expectRank(op, "boxes", boxes.shape, 2);
  const int64_t count = boxes.shape[0];
  expectShape(op, "boxes", boxes.shape, {count, 4});
  expectShape(op, "scores", scores.shape, {count});
  if (count > kMaxInt32) fail(op, "{} boxes are too many for int32 indices", count);
  const double most = numberFromZeroTo(HUGE_VAL, op, "maxOutputSize", maxOutputSize);
  return {{TensorType{DType::int32, {kUnknownLength}}},
          static_cast<int64_t>(std::min(most, static_cast<double>(count))),
          promote(promote(boxes.dtype, scores.dtype), DType::float32),
          numberFromZeroTo(1, op, "iouThreshold", iouThreshold),
          scores.dtype != DType::float64 ? static_cast<float>(scoreThreshold) : scoreThreshold};
}

SuppressionPlan PaddedSuppression::infer(Types inputs) const {
  SuppressionPlan rules = plan(kSchema.function, inputs);
  if (padToMaxOutputSize) rules.results[0].shape = {rules.limit};
  rules.results.push_back({DType::int32, {}});
  return rules;
}

SuppressionPlan SoftSuppression::infer(Types inputs) const {
  SuppressionPlan rules = plan(kSchema.function, inputs);
  rules.sigma = numberFromZeroTo(1, kSchema.function, "softNmsSigma", softNmsSigma);
  rules.results.push_back({rules.working, {kUnknownLength}});
  return rules;
}

}  // namespace weft::ir
