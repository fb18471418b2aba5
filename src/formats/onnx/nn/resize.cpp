// Resize and Upsample. Each axis is resized on its own, by a weighted sum of gathers, unless one
// of Weft's two image kernels does the same.
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

/// Coordinates are float32, as the scales are. More digits would round some ties the other way.
struct ResizedAxis {
  int64_t input;
  int64_t output;
  float scale;
  float roiStart = 0;
  float roiEnd = 1;
};

/// For each tap, the index and the weight of each output.
struct Taps {
  std::vector<Ints> indices;
  std::vector<std::vector<double>> weights;
};

class Resize {
 public:
  Resize(OpNode& node, bool isUpsample)
      : mode_(static_cast<Mode>(node.choice("mode", {"nearest", "linear", "cubic"}))),
        hasRoi_(node.opset >= 11 && !isUpsample) {
    if (isUpsample && node.opset < 9) givenScales_ = node.reals("scales");
    if (!hasRoi_) return;
    transform_ = static_cast<Transform>(
        node.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
    rounding_ = static_cast<Nearest>(
        node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
    policy_ = static_cast<Policy>(
        node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}));
    cubicA_ = node.real("cubic_coeff_a", -0.75);
    outside_ = node.real("extrapolation_value", 0);
    excludesOutside_ = node.flag("exclude_outside");
    antialiases_ = node.flag("antialias");
    axes_ = node.integers("axes");
    // From opset 19 on the specification speaks of fractional lengths, and its reference aligns
    // the corners of those. ONNX Runtime and PyTorch align the corners of whole ones.
    isDisputed_ = transform_ == Transform::corners && node.opset >= 19;
  }

  Tensor operator()(Tensors& in) const {
    const Tensor& x = in[0];
    const std::vector<ResizedAxis> axes = axesFor(in);
    Shape shape;
    for (const ResizedAxis& axis : axes) shape.append(axis.output);
    if (checkedSize("sizes", shape) == 0) return zeros(shape, x.dtype());
    if (x.size() == 0) fail("X", "its shape {} has no elements to resize", x.shape());

    Tensor y = byImageKernel(x, axes);
    if (!y.defined()) {
      y = x;
      for (int axis = 0; axis < x.rank(); ++axis) y = resizeAxis(y, axis, axes[axis]);
    }
    for (int axis = 0; axis < x.rank() && transform_ == Transform::crop; ++axis) {
      std::vector<bool> isInside;
      for (int64_t i = 0; i < axes[axis].output; ++i) {
        const float place = sourceOf(axes[axis], i);
        isInside.push_back(place >= 0 && place <= static_cast<float>(axes[axis].input - 1));
      }
      y = where(alongAxis(tensor(isInside), axis, x.rank()), y, outside_);
    }
    return cast(isInteger(x.dtype()) && isFloating(y.dtype()) ? round(y) : y, x.dtype());
  }

 private:
  enum class Mode : uint8_t { nearest, linear, cubic };
  enum class Transform : uint8_t {
    halfPixel,
    symmetric,
    pytorch,
    corners,
    asymmetric,
    forNearest,
    crop
  };
  enum class Nearest : uint8_t { preferFloor, preferCeil, floor, ceil };
  enum class Policy : uint8_t { stretch, notLarger, notSmaller };

  static int64_t scaledLength(float length) {
    if (length >= 0 && length <= static_cast<float>(kMaxInt32)) return static_cast<int64_t>(length);
    fail("scales", "they give an axis the length {}", length);
  }

  std::vector<ResizedAxis> axesFor(const Tensors& in) const {
    const Tensor& x = in[0];
    const auto given = [&](size_t i) {
      return i < in.size() && in[i].defined() && in[i].size() > 0;
    };
    const size_t scalesAt = hasRoi_ ? 2 : 1;
    const Ints chosen = orderedAxes(axes_.value_or(axesBetween(0, x.rank())), x.rank());
    const size_t count = chosen.size();
    std::vector<float> scales = givenScales_.value_or(std::vector<float>());
    if (given(scalesAt)) scales = in[scalesAt].toVector<float>();
    const Ints sizes = given(3) ? integersIn("sizes", in[3]) : Ints();
    if (scales.size() + sizes.size() != count || (!scales.empty() && !sizes.empty())) {
      fail("inputs", "either scales or sizes must have a number for each of {} axes", count);
    }

    std::vector<ResizedAxis> axes;
    for (const int64_t length : x.shape()) axes.push_back({length, length, 1});
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] > kMaxInt32) fail("sizes", "{} is past the limit of 2^31 - 1", sizes[i]);
      scales.push_back(static_cast<float>(sizes[i]) / static_cast<float>(axes[chosen[i]].input));
    }
    const bool keepsAspect = !sizes.empty() && policy_ != Policy::stretch;
    if (keepsAspect) {
      const auto [least, most] = std::ranges::minmax(scales);
      scales.assign(count, policy_ == Policy::notLarger ? least : most);
    }
    std::vector<float> roi;
    if (transform_ == Transform::crop && given(1)) {
      expectShapeOf("roi", in[1], {2 * std::ssize(chosen)});
      roi = in[1].toVector<float>();
    }
    for (size_t i = 0; i < count; ++i) {
      ResizedAxis& axis = axes[chosen[i]];
      axis.scale = scales[i];
      const float exact = axis.scale * static_cast<float>(axis.input);
      axis.output = keepsAspect     ? scaledLength(exact + 0.5F)
                    : sizes.empty() ? scaledLength(exact)
                                    : sizes[i];
      if (isDisputed_ && sizes.empty() && exact != static_cast<float>(axis.output) &&
          axis.output > 1) {
        fail("scales",
             "align_corners with a length of {} is not supported, since ONNX and its runtimes read "
             "that differently; give sizes",
             exact);
      }
      if (!roi.empty()) std::tie(axis.roiStart, axis.roiEnd) = std::pair(roi[i], roi[count + i]);
    }
    return axes;
  }

  /// Where in the input an output lies.
  float sourceOf(const ResizedAxis& axis, int64_t index) const {
    const auto i = static_cast<float>(index);
    const auto input = static_cast<float>(axis.input);
    const auto output = static_cast<float>(axis.output);
    const float centered = (i + 0.5F) / axis.scale - 0.5F;
    switch (transform_) {
      case Transform::halfPixel: return centered;
      case Transform::symmetric: return input / 2 * (1 - output / (axis.scale * input)) + centered;
      case Transform::pytorch: return axis.output > 1 ? centered : 0;
      case Transform::corners: return axis.output > 1 ? i * (input - 1) / (output - 1) : 0;
      case Transform::asymmetric: return i / axis.scale;
      case Transform::forNearest: return centered + 0.5F;
      default:
        if (axis.output == 1) return (axis.roiStart + axis.roiEnd) * (input - 1) / 2;
        return axis.roiStart * (input - 1) +
               i * (axis.roiEnd - axis.roiStart) * (input - 1) / (output - 1);
    }
  }

  /// The same, but a number not far outside the input, whatever the region of interest is.
  double boundedSourceOf(const ResizedAxis& axis, int64_t index) const {
    return std::fmin(std::fmax(sourceOf(axis, index), -1.0), static_cast<double>(axis.input));
  }

  Ints nearestIndices(const ResizedAxis& axis) const {
    // Before opset 11, shrinking rounded up.
    const Nearest rounding = !hasRoi_ && axis.scale < 1 ? Nearest::ceil : rounding_;
    Ints indices;
    for (int64_t i = 0; i < axis.output; ++i) {
      const double place = boundedSourceOf(axis, i);
      const double rounded = rounding == Nearest::floor        ? std::floor(place)
                             : rounding == Nearest::ceil       ? std::ceil(place)
                             : rounding == Nearest::preferCeil ? std::floor(place + 0.5)
                                                               : std::ceil(place - 0.5);
      indices.push_back(std::clamp<int64_t>(static_cast<int64_t>(rounded), 0, axis.input - 1));
    }
    return indices;
  }

  double weightAt(double distance) const {
    const double d = std::abs(distance);
    if (mode_ == Mode::linear) return std::max(1 - d, 0.0);
    if (d <= 1) return ((cubicA_ + 2) * d - (cubicA_ + 3)) * d * d + 1;
    return d < 2 ? cubicA_ * (((d - 5) * d + 8) * d - 4) : 0;
  }

  Taps tapsOf(const ResizedAxis& axis) const {
    const double narrowing = antialiases_ ? std::min<double>(axis.scale, 1) : 1;
    const auto reach = static_cast<int64_t>(std::ceil((mode_ == Mode::cubic ? 2 : 1) / narrowing));
    Taps taps{std::vector<Ints>(2 * reach), std::vector<std::vector<double>>(2 * reach)};
    for (int64_t i = 0; i < axis.output; ++i) {
      const double place = boundedSourceOf(axis, i);
      double total = 0;
      for (int64_t tap = 0; tap < 2 * reach; ++tap) {
        const int64_t index = static_cast<int64_t>(std::floor(place)) - reach + 1 + tap;
        const int64_t inside = std::clamp<int64_t>(index, 0, axis.input - 1);
        const double weight = weightAt((static_cast<double>(index) - place) * narrowing);
        taps.indices[tap].push_back(inside);
        total += taps.weights[tap].emplace_back(excludesOutside_ && inside != index ? 0 : weight);
      }
      for (auto& weights : taps.weights) weights.back() /= total != 0 ? total : 1;
    }
    return taps;
  }

  static bool isUnchanged(const ResizedAxis& axis) {
    return axis.input == axis.output && axis.scale == 1 && axis.roiStart == 0 && axis.roiEnd == 1;
  }

  Tensor resizeAxis(const Tensor& x, int place, const ResizedAxis& axis) const {
    if (isUnchanged(axis)) return x;
    if (mode_ == Mode::nearest) return gather(x, int64Vector(nearestIndices(axis)), place);
    const Taps taps = tapsOf(axis);
    const DType dtype = promote(x.dtype(), DType::float32);
    Tensor total;
    for (size_t tap = 0; tap < taps.indices.size(); ++tap) {
      const Tensor term = gather(x, int64Vector(taps.indices[tap]), place) *
                          alongAxis(tensor(taps.weights[tap], dtype), place, x.rank());
      total = total.defined() ? total + term : term;
    }
    return total;
  }

  bool repeatsEach(const ResizedAxis& axis) const {
    if (axis.output % axis.input != 0) return false;
    const Ints indices = nearestIndices(axis);
    for (int64_t i = 0; i < axis.output; ++i) {
      if (indices[i] != i / (axis.output / axis.input)) return false;
    }
    return true;
  }

  bool isPlainBilinear(const ResizedAxis& axis) const {
    const bool isCentered = transform_ <= Transform::pytorch && axis.output > 1;
    return (isCentered || transform_ == Transform::corners ||
            transform_ == Transform::asymmetric) &&
           axis.scale == static_cast<float>(axis.output) / static_cast<float>(axis.input) &&
           (!antialiases_ || axis.scale >= 1);
  }

  /// Undefined if neither kernel serves.
  Tensor byImageKernel(const Tensor& x, const std::vector<ResizedAxis>& axes) const {
    if (x.rank() != 4 || !isFloating(x.dtype()) || !isUnchanged(axes[0])) return {};
    const bool isChannelsFirst = isUnchanged(axes[1]);
    if (!isChannelsFirst && !isUnchanged(axes[3])) return {};
    const ResizedAxis& height = axes[isChannelsFirst ? 2 : 1];
    const ResizedAxis& width = axes[isChannelsFirst ? 3 : 2];
    const bool repeats = mode_ == Mode::nearest && repeatsEach(height) && repeatsEach(width);
    if (!repeats &&
        (mode_ != Mode::linear || !isPlainBilinear(height) || !isPlainBilinear(width))) {
      return {};
    }
    const Tensor images = isChannelsFirst ? channelsLast(x) : x;
    const PerAxis size{height.output, width.output};
    const Tensor y = repeats ? image::resizeNearestNeighbor(images, size, {false, true})
                             : image::resizeBilinear(images, size,
                                                     {transform_ == Transform::corners,
                                                      transform_ <= Transform::pytorch});
    return isChannelsFirst ? channelsFirst(y) : y;
  }

  Mode mode_;
  bool hasRoi_;
  Transform transform_ = Transform::asymmetric;
  Nearest rounding_ = Nearest::floor;
  Policy policy_ = Policy::stretch;
  double cubicA_ = -0.75;
  double outside_ = 0;
  bool excludesOutside_ = false;
  bool antialiases_ = false;
  bool isDisputed_ = false;
  std::optional<Ints> axes_;
  std::optional<std::vector<float>> givenScales_;
};

}  // namespace

OpRows resizeOps() {
  return {
      {"Resize", "xSSS", kPerShape, [](OpNode& node) { return Run(Resize(node, false)); }},
      {"Upsample", "xS", kPerShape, [](OpNode& node) { return Run(Resize(node, true)); }},
  };
}

}  // namespace weft::onnx
