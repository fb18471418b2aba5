// Ops on images, which are [batch, height, width, channels] unless an op says otherwise.
#pragma once

#include <weft/tensor.h>

namespace weft::image {

/// Which points of the old and the new image line up. By default, the top left corners of both.
struct ResizeOptions {
  bool alignCorners = false;      ///< The centres of the four corner pixels.
  bool halfPixelCenters = false;  ///< The outer edges. It excludes `alignCorners`.
};

/// Images, or one of rank 3, at a new {height, width}, blended from four pixels each. As float32.
Tensor resizeBilinear(const Tensor& images, const PerAxis& size, const ResizeOptions& options = {});

/// Images, or one of rank 3, at a new {height, width}, by dropping and repeating pixels.
/// They must be float32 or int32, and stay so.
Tensor resizeNearestNeighbor(const Tensor& images, const PerAxis& size,
                             const ResizeOptions& options = {});

struct CropOptions {
  std::string method = "bilinear";  ///< Or "nearest".
  double extrapolationValue = 0;    ///< What lies outside the image.
};

/// Each box cut from the image that the int32 `boxInd` names, as float32 of size {height, width}.
/// A box is {y1, x1, y2, x2}, where 0 and 1 are the centres of the first and the last pixel.
Tensor cropAndResize(const Tensor& image, const Tensor& boxes, const IndexTensor& boxInd,
                     const PerAxis& cropSize, const CropOptions& options = {});

/// Images, mirrored.
Tensor flipLeftRight(const Tensor& image);

/// One number that stands for all, or several in braces.
class Numbers : public std::vector<double> {
 public:
  Numbers(double all) : vector{all} {}
  Numbers(std::initializer_list<double> each) : vector(each) {}
};

struct RotateOptions {
  Numbers fillValue = 0;  ///< What lies outside: a number, or {r, g, b}, whose alpha is 255.
  Numbers center = 0.5;   ///< The pivot {x, y}, as shares of the width and the height.
};

/// float32 images, turned counterclockwise. Each pixel is the nearest one of the original.
Tensor rotateWithOffset(const Tensor& image, double radians, const RotateOptions& options = {});

struct TransformOptions {
  std::string interpolation = "nearest";  ///< Or "bilinear".
  std::string fillMode = "constant";      ///< What lies outside; or "reflect", "wrap", "nearest".
  double fillValue = 0;                   ///< The constant.
  PerAxis outputShape = {};               ///< {height, width}; by default the image's.
};

/// float32 images under projective maps, one for all or one each. With a row {a, b, c, d, e, f, g,
/// h}, the pixel (x, y) comes from (ax + by + c, dx + ey + f) / (gx + hy + 1).
Tensor transform(const Tensor& image, const Tensor& transforms,
                 const TransformOptions& options = {});

/// A last axis of one channel, repeated to make three. The rank may be 2 or more.
Tensor grayscaleToRGB(const Tensor& image);

/// A last axis of three channels, reduced to their luma in the same dtype. The rank may be 2 or
/// more.
Tensor rgbToGrayscale(const Tensor& image);

struct ThresholdOptions {
  std::string method = "binary";  ///< Or "otsu", which finds the level from the histogram.
  bool inverted = false;          ///< Whether it is the dark pixels that give 255.
  double threshValue = 0.5;       ///< The level for "binary", as a share of 255.
};

/// One grey or RGB image of rank 3, from 0 to 255, as one int32 channel: 255 where it is brighter
/// than a level, and 0 elsewhere.
Tensor threshold(const Tensor& image, const ThresholdOptions& options = {});

struct SuppressionOptions {
  double iouThreshold = 0.5;  ///< The intersection over union above which a box is dropped.
  double scoreThreshold = -std::numeric_limits<double>::infinity();  ///< A score must be higher.
};

/// The int32 indices of the best boxes, best first, without those that overlap a better one.
/// `boxes` is [count, 4], with two opposite corners {y1, x1, y2, x2} in each row.
Tensor nonMaxSuppression(const Tensor& boxes, const Tensor& scores, int64_t maxOutputSize,
                         const SuppressionOptions& options = {});

struct SoftSuppressionOptions {
  double iouThreshold = 0.5;
  double scoreThreshold = -std::numeric_limits<double>::infinity();
  double softNmsSigma = 0;  ///< Unless it is 0, each overlap scales a score by exp(-iou² / 2σ).
};

struct ScoredSelection {
  Tensor selectedIndices;
  Tensor selectedScores;
};

/// As `nonMaxSuppression`, with the scores. With a sigma, an overlap only lowers a score.
ScoredSelection nonMaxSuppressionWithScore(const Tensor& boxes, const Tensor& scores,
                                           int64_t maxOutputSize,
                                           const SoftSuppressionOptions& options = {});

struct PaddedSuppressionOptions {
  double iouThreshold = 0.5;
  double scoreThreshold = -std::numeric_limits<double>::infinity();
  bool padToMaxOutputSize = false;  ///< With zeros, and to no more than the number of boxes.
};

struct PaddedSelection {
  Tensor selectedIndices;
  Tensor validOutputs;
};

/// As `nonMaxSuppression`, with the number of boxes chosen, so that the indices can be padded.
PaddedSelection nonMaxSuppressionPadded(const Tensor& boxes, const Tensor& scores,
                                        int64_t maxOutputSize,
                                        const PaddedSuppressionOptions& options = {});

}  // namespace weft::image
