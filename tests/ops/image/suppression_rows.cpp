#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

Outputs outputsOfSelection(const image::ScoredSelection& chosen) {
  return {chosen.selectedIndices, chosen.selectedScores};
}

Outputs outputsOfSelection(const image::PaddedSelection& chosen) {
  return {chosen.selectedIndices, chosen.validOutputs};
}

struct Detections {
  Tensors inputs;
  int64_t most;
  double iou;
  double score;

  /// A call of tfjs's kernel. That drops a box whose overlap only equals the threshold, and does so
  /// in soft suppression too, so it is given a higher one.
  std::string inTfjs(int version, double sigma = 0) const {
    return fmt::format(
        "tf.engine().runKernel('NonMaxSuppressionV{}', {{boxes: x[0], scores: x[1]}}, "
        "{{maxOutputSize: {}, iouThreshold: {}, scoreThreshold: {}, softNmsSigma: {}, "
        "padToMaxOutputSize: true}})",
        version, std::min(most, inputs[1].size()), sigma > 0 ? 2 : iou + 1e-9, score, sigma);
  }
};

Tensors randomDetections(int64_t count) { return {floats({count, 4}), floats({count})}; }

std::vector<Detections> detectionSweep() {
  std::vector<Detections> sweep{
      {randomDetections(0), 3, 0.5, -9}, {randomDetections(5), 0, 0.5, -9},
      {randomDetections(9), 9, 0, -9},   {randomDetections(9), 99, 1, -9},
      {randomDetections(9), 9, 0.5, 9},  {randomDetections(500), 90, 0.3, 0}};
  for (int i = 0; i < 8; ++i) {
    sweep.push_back({randomDetections(30), dice().between(1, 40), dice().inside({0.05, 0.8}),
                     dice().inside({-4, 1})});
    // On a small grid there are tied scores, empty and equal boxes, and values right on a
    // threshold.
    const Tensors coarse{integers({30, 4}, 0, 4).cast(DType::float32),
                         integers({30}, 0, 5).cast(DType::float32)};
    sweep.push_back({coarse, dice().between(1, 40), i % 2 == 0 ? 0.5 : 0.25, 1});
  }
  return sweep;
}

Calls plainSuppressionCalls() {
  Calls calls{{randomDetections(40), WEFT_CALL(image::nonMaxSuppression(x[0], x[1], 40)),
               "tf.image.nonMaxSuppression(x[0], x[1], 40)"}};
  for (const Detections& each : detectionSweep()) {
    calls.push_back(
        {each.inputs,
         WEFT_CALL(image::nonMaxSuppression(x[0], x[1], each.most, {each.iou, each.score})),
         each.inTfjs(3)});
  }
  return calls;
}

Calls softSuppressionCalls() {
  Calls calls{{{integers({20, 4}, 0, 9), integers({20}, -5, 5)},
               WEFT_CALL(outputsOfSelection(image::nonMaxSuppressionWithScore(x[0], x[1], 20))),
               "tf.image.nonMaxSuppressionWithScore(x[0], x[1], 20, 0.5000001)"}};
  for (const Detections& each : detectionSweep()) {
    const double sigma = dice().inside({0.05, 1});
    calls.push_back({each.inputs,
                     WEFT_CALL(outputsOfSelection(image::nonMaxSuppressionWithScore(
                         x[0], x[1], each.most, {each.iou, each.score, sigma}))),
                     each.inTfjs(5, sigma)});
  }
  return calls;
}

Calls paddedSuppressionCalls() {
  Calls calls{{{bools({9, 4}), bools({9})},
               WEFT_CALL(outputsOfSelection(image::nonMaxSuppressionPadded(x[0], x[1], 9))),
               "tf.image.nonMaxSuppressionPadded(x[0], x[1], 9, 0.5000001)"}};
  for (const Detections& each : detectionSweep()) {
    calls.push_back({each.inputs,
                     WEFT_CALL(outputsOfSelection(image::nonMaxSuppressionPadded(
                         x[0], x[1], each.most, {each.iou, each.score, true}))),
                     each.inTfjs(4)});
  }
  return calls;
}

std::vector<OpRow> suppressionRows() {
  using image::nonMaxSuppression;
  return {
      {.name = "image.nonMaxSuppression",
       .calls = plainSuppressionCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(nonMaxSuppression(ones({2, 3}), ones({2}), 1), "boxes", "[2,3]"),
                    WEFT_REFUSAL(nonMaxSuppression(ones({2, 4}), ones({3}), 1), "scores", "[3]"),
                    WEFT_REFUSAL(nonMaxSuppression(ones({2, 4}), ones({2}), -1), "maxOutputSize"),
                    WEFT_REFUSAL(nonMaxSuppression(ones({2, 4}), ones({2}), 1, {1.5}),
                                 "nonMaxSuppression", "iouThreshold", "1.5")}},
      {.name = "image.nonMaxSuppressionWithScore",
       .calls = softSuppressionCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(
           image::nonMaxSuppressionWithScore(ones({2, 4}), ones({2}), 1, {.softNmsSigma = -1}),
           "nonMaxSuppressionWithScore", "softNmsSigma", "-1")}},
      {.name = "image.nonMaxSuppressionPadded",
       .calls = paddedSuppressionCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(image::nonMaxSuppressionPadded(ones({1, 4}), fill({1}, "a"), 1),
                                 "nonMaxSuppressionPadded", "string")}},
  };
}

const OpRows kSuppressionRows([] { return alsoInFloat64(suppressionRows()); });

}  // namespace
}  // namespace weft::test
