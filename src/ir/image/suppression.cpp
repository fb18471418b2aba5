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

Suppression::Suppression(std::string_view op, const Arrays& inputs, const Attrs& attrs) {
  const Array& boxes = expectInputs(op, inputs, 2)[0];
  const Array& scores = inputs[1];
  if (!isReal(boxes.dtype()) || !isReal(scores.dtype())) {
    fail(op, "boxes and scores must be real, but are {} and {}", boxes.dtype(), scores.dtype());
  }
  expectRank(op, "boxes", boxes.shape, 2);
  count = boxes.shape[0];
  expectShape(op, "boxes", boxes.shape, {count, 4});
  expectShape(op, "scores", scores.shape, {count});
  if (count > kMaxInt32) fail(op, "{} boxes are too many for int32 indices", count);
  const double most =
      numberFromZeroTo(HUGE_VAL, op, "maxOutputSize", attrs.number("maxOutputSize"));
  limit = static_cast<int64_t>(std::min(most, static_cast<double>(count)));
  iouThreshold = static_cast<float>(
      numberFromZeroTo(1, op, "iouThreshold", attrs.number("iouThreshold", 0.5)));
  scoreThreshold = static_cast<float>(attrs.number("scoreThreshold", -HUGE_VAL));
}

PlainSuppression::PlainSuppression(const Arrays& inputs, const Attrs& attrs)
    : Suppression("nonMaxSuppression", inputs, attrs) {}

PaddedSuppression::PaddedSuppression(const Arrays& inputs, const Attrs& attrs)
    : Suppression("nonMaxSuppressionPadded", inputs, attrs),
      pads(attrs.flag("padToMaxOutputSize")) {}

SoftSuppression::SoftSuppression(const Arrays& inputs, const Attrs& attrs)
    : Suppression("nonMaxSuppressionWithScore", inputs, attrs) {
  sigma = static_cast<float>(numberFromZeroTo(1, "nonMaxSuppressionWithScore", "softNmsSigma",
                                              attrs.number("softNmsSigma", 0)));
}

}  // namespace weft::ir
