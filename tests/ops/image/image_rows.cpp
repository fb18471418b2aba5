// Ops that resize, warp and recolour images.
#include <fmt/format.h>

#include <numbers>

#include "ops/row.h"

namespace weft::test {
namespace {

constexpr double kFarAway = std::numeric_limits<double>::infinity();

Shape someImages() {
  static constexpr std::array kChannels{1, 2, 3, 4, 5, 8, 19};
  return {dice().between(1, 3), dice().between(1, 7), dice().between(1, 7),
          kChannels[dice().between(0, kChannels.size() - 1)]};
}

using ResizeOp = Tensor (*)(const Tensor&, const PerAxis&, const image::ResizeOptions&);

Calls resizeCalls(std::string_view name, ResizeOp resize) {
  Calls calls;
  const auto add = [&](const Tensor& images, int64_t height, int64_t width, int mode) {
    const image::ResizeOptions options{.alignCorners = mode == 1, .halfPixelCenters = mode == 2};
    calls.push_back({{images},
                     WEFT_CALL(resize(x[0], {height, width}, options)),
                     fmt::format("tf.image.{}(x[0], [{}, {}], {}, {})", name, height, width,
                                 options.alignCorners, options.halfPixelCenters),
                     images.size() < 1000});
  };
  for (int i = 0; i < 18; ++i) {
    const Tensor images = floats(someImages());
    const int64_t height = dice().between(1, 9);
    add(images, height, dice().between(1, 9), i % 3);
  }
  for (int mode = 0; mode < 3; ++mode) {
    add(floats({4, 6, 3}), 8, 3, mode);
    add(floats({1, 3, 3, 2}), 1, 1, mode);
    add(integers({2, 3, 5, 3}, -2'000'000'000, 2'000'000'000), 4, 7, mode);
  }
  add(integers({2, 3, 5, 3}, 0, 255, DType::uint8), 4, 7, 2);
  add(integers({2, 3, 5, 5}, 0, 65535, DType::uint16), 4, 7, 1);
  add(floats({0, 3, 3, 2}), 2, 2, 0);
  add(floats({1, 3, 3, 2}), 0, 2, 0);
  add(floats({3, 21, 40, 3}), 61, 67, 2);
  return calls;
}

Calls cropCalls() {
  Calls calls;
  const auto add = [&](const Tensor& images, const Tensor& boxes, int64_t height, int64_t width) {
    const Tensor indices = integers({boxes.shape()[0]}, 0, images.shape()[0] - 1);
    for (const char* method : {"bilinear", "nearest"}) {
      calls.push_back(
          {{images, boxes, indices},
           WEFT_CALL(image::cropAndResize(x[0], x[1], x[2], {height, width},
                                          {.method = method, .extrapolationValue = -2})),
           fmt::format("tf.image.cropAndResize(x[0], x[1], x[2], [{}, {}], '{}', -2)", height,
                       width, method)});
    }
  };
  for (int i = 0; i < 12; ++i) {
    const Tensor images = floats(someImages());
    const Tensor boxes = floats({4, 4}, {-0.4, 1.4});
    add(images, boxes, 1 + i % 6, dice().between(1, 6));
  }
  const Tensor plain = tensor({{0, 0, 1, 1}, {1, 1, 0, 0}, {0.5, 0.5, 0.5, 0.5}, {2, 2, 3, 3}});
  add(integers({2, 3, 5, 3}, 0, 255), plain, 5, 9);
  add(bools({2, 3, 5, 3}), plain, 3, 3);
  add(floats({1, 2, 2, 1}), zeros({0, 4}), 3, 3);
  const Tensor many = floats({7, 4}, {-0.1, 1.1});
  add(floats({2, 20, 30, 3}), many, 29, 31);
  calls.push_back({{floats({1, 3, 3, 1}), tensor({{-0.5, 0.25, 0.75, 1.5}}), integers({1}, 0, 0)},
                   WEFT_CALL(image::cropAndResize(x[0], x[1], x[2], {3, 3})),
                   "tf.image.cropAndResize(x[0], x[1], x[2], [3, 3])"});
  return calls;
}

Calls rotateCalls() {
  Calls calls{
      {{floats({2, 4, 6, 3})},
       WEFT_CALL(image::rotateWithOffset(x[0], std::numbers::pi / 2)),
       "tf.image.rotateWithOffset(x[0], Math.PI / 2)"},
      {{floats({1, 5, 4, 4})},
       WEFT_CALL(image::rotateWithOffset(x[0], 1, {.fillValue = {1, 2, 3}, .center = {0.2, 0.7}})),
       "tf.image.rotateWithOffset(x[0], 1, [1, 2, 3], [0.2, 0.7])"},
      {{floats({2, 41, 50, 3})},
       WEFT_CALL(image::rotateWithOffset(x[0], -0.4, {.fillValue = {1, 2, 3}})),
       "tf.image.rotateWithOffset(x[0], -0.4, [1, 2, 3])"},
      {{floats({1, 2, 2, 1})},
       WEFT_CALL(image::rotateWithOffset(x[0], kFarAway, {.fillValue = 7})),
       "tf.image.rotateWithOffset(x[0], Infinity, 7)"},
      {{floats({1, 0, 2, 1})},
       WEFT_CALL(image::rotateWithOffset(x[0], 1)),
       "tf.image.rotateWithOffset(x[0], 1)"},
  };
  for (int i = 0; i < 10; ++i) {
    const double radians = dice().inside({-7, 7});
    const double center = dice().inside({0, 1});
    calls.push_back(
        {{floats(someImages())},
         WEFT_CALL(image::rotateWithOffset(x[0], radians, {.fillValue = 9, .center = center})),
         fmt::format("tf.image.rotateWithOffset(x[0], {}, 9, {})", radians, center)});
  }
  return calls;
}

/// tfjs's wrapping drifts by a pixel for each lap, so this is a plain loop.
constexpr std::string_view kWrappedInJavaScript = R"js((isNearest, height, width) => {
  const [count, rows, columns, channels] = x[0].shape;
  const [images, maps, out] = [x[0].arraySync(), x[1].arraySync(), []];
  const wrap = (i, length) => ((i % length) + length) % length;
  const read = (p, at) => {
    const low = Math.floor(isNearest ? p + 0.5 : p);
    return isNearest ? at(low) : at(low) + (p - low) * (at(low + 1) - at(low));
  };
  for (let n = 0; n < count * height * width * channels; n++) {
    const pixel = Math.floor(n / channels);
    const [k, i, j] = [Math.floor(pixel / width / height), Math.floor(pixel / width) % height, pixel % width];
    const [a, b, c, d, e, f, g, h] = maps[k % maps.length];
    const depth = g * j + h * i + 1;
    out.push(depth === 0 ? 1.5 : read((d * j + e * i + f) / depth, (row) =>
      read((a * j + b * i + c) / depth, (column) =>
        images[k][wrap(row, rows)][wrap(column, columns)][n % channels])));
  }
  return tf.tensor(out, [count, height, width, channels]);
})js";

Calls transformCalls() {
  Calls calls{{{floats({1, 4, 4, 2}), tensor({{1, 0.5, -1, 0, 1, 0.5, 0, 0}})},
               WEFT_CALL(image::transform(x[0], x[1])),
               "tf.image.transform(x[0], x[1])"}};
  const auto add = [&](const Tensor& images, const Tensor& maps, const char* interpolation,
                       const char* mode, int64_t height, int64_t width) {
    // tfjs stops after the first image of a batch.
    calls.push_back(
        {{images, maps},
         WEFT_CALL(image::transform(x[0], x[1], {interpolation, mode, 1.5, {height, width}})),
         fmt::format("tf.concat(tf.split(x[0], x[0].shape[0]).map((one, i) => tf.image.transform("
                     "one, tf.slice(x[1], i % x[1].shape[0], 1), '{}', '{}', 1.5, [{}, {}])))",
                     interpolation, mode, height, width)});
    if (mode != std::string_view("wrap")) return;
    calls.back().oracle = fmt::format("({})('{}' === 'nearest', {}, {})", kWrappedInJavaScript,
                                      interpolation, height, width);
  };
  const Tensor spread = tensor({0.5, 0.5, 2, 0.5, 0.5, 2, 0.02, 0.02});
  for (const char* interpolation : {"nearest", "bilinear"}) {
    for (const char* mode : {"constant", "reflect", "wrap", "nearest"}) {
      for (int i = 0; i < 4; ++i) {
        const Tensor images = floats(someImages());
        add(images, floats({i % 2 == 0 ? images.shape()[0] : 1, 8}) * spread, interpolation, mode,
            6, 5);
      }
      // Half pixels, several laps, and in the second the horizon.
      add(floats({2, 3, 4, 1}),
          tensor({{1.5, 0, -9, 0, 2.5, -7, 0, 0}, {1, 0, 0, 0, 1, 0, -0.5, 0}}), interpolation,
          mode, 8, 15);
    }
  }
  add(floats({1, 0, 3, 2}), floats({1, 8}), "bilinear", "reflect", 2, 2);
  add(floats({2, 30, 30, 3}), tensor({{0.8, 0.3, -2, -0.2, 0.7, 4, 0.003, 0.001}}), "bilinear",
      "constant", 41, 50);
  return calls;
}

/// One call of an op that takes only an image, for each of these.
Calls imageCalls(std::string_view name, Tensor (*op)(const Tensor&), const Tensors& images) {
  Calls calls;
  for (const Tensor& each : images) {
    calls.push_back({{each}, WEFT_CALL(op(x[0])), fmt::format("tf.image.{}(x[0])", name)});
  }
  return calls;
}

Calls thresholdCalls() {
  Calls calls{{{integers({4, 5, 3}, 0, 255)},
               WEFT_CALL(image::threshold(x[0])),
               "tf.image.threshold(x[0])"}};
  const auto add = [&](const Tensor& picture, const char* method, bool inverted) {
    calls.push_back({{picture},
                     WEFT_CALL(image::threshold(x[0], {method, inverted, 0.2})),
                     fmt::format("tf.image.threshold(x[0], '{}', {}, 0.2)", method, inverted)});
  };
  add(integers({6, 6, 1}, 49, 53), "binary", false);
  add(integers({6, 6, 1}, 49, 53), "binary", true);
  add(floats({9, 8, 3}, {0, 255}), "otsu", false);
  add(integers({20, 20, 1}, 0, 255), "otsu", true);
  add(fill({2, 2, 1}, 0), "otsu", false);
  return calls;
}

std::vector<OpRow> imageRows() {
  using image::cropAndResize, image::resizeBilinear, image::resizeNearestNeighbor;
  using image::rotateWithOffset, image::threshold, image::transform;
  static constexpr auto kPicture = [] { return ones({1, 2, 2, 3}); };
  static constexpr auto kFirst = [] { return zeros({1}, DType::int32); };
  return {
      {.name = "image.resizeBilinear",
       .calls =
           [] {
             Calls calls = resizeCalls("resizeBilinear", resizeBilinear);
             calls.push_back({{bools({1, 3, 4, 5})},
                              WEFT_CALL(resizeBilinear(x[0], {5, 5})),
                              "tf.image.resizeBilinear(x[0], [5, 5])"});
             return calls;
           },
       .refusals =
           {WEFT_REFUSAL(resizeBilinear(ones({2, 2}), {1, 1}), "resizeBilinear", "3 or 4", "[2,2]"),
            WEFT_REFUSAL(resizeBilinear(kPicture(), {1, 2, 3}), "resizeBilinear", "size", "3"),
            WEFT_REFUSAL(resizeBilinear(kPicture(), {-1, 2}), "resizeBilinear", "-1"),
            WEFT_REFUSAL(resizeBilinear(ones({1, 0, 2, 1}), {1, 1}), "[1,0,2,1]", "no pixels"),
            WEFT_REFUSAL(resizeBilinear(kPicture(), {1, 1}, {true, true}), "alignCorners"),
            WEFT_REFUSAL(resizeBilinear(fill({1, 1, 1}, "a"), {1, 1}), "images", "string")}},
      {.name = "image.resizeNearestNeighbor",
       .calls = [] { return resizeCalls("resizeNearestNeighbor", resizeNearestNeighbor); },
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(resizeNearestNeighbor(ones({1, 1, 1}, DType::boolean), {1, 1}),
                                 "resizeNearestNeighbor", "bool")}},
      {.name = "image.cropAndResize",
       .calls = cropCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(cropAndResize(kPicture(), ones({1, 3}), kFirst(), {1, 1}),
                                 "cropAndResize", "boxes", "[1,3]"),
                    WEFT_REFUSAL(cropAndResize(kPicture(), ones({2, 4}), kFirst(), {1, 1}),
                                 "boxInd", "[2]", "[1]"),
                    WEFT_REFUSAL(
                        cropAndResize(kPicture(), ones({1, 4}), onesLike(kFirst()), {1, 1}),
                        "boxInd 1", "batch of 1"),
                    WEFT_REFUSAL(
                        cropAndResize(kPicture(), ones({1, 4}), kFirst(), {1, 1}, {"cubic"}),
                        "method", "cubic")}},
      {.name = "image.flipLeftRight",
       .calls =
           [] {
             return imageCalls("flipLeftRight", image::flipLeftRight,
                               {floats({2, 3, 5, 3}), floats({1, 2, 4, 1}), floats({1, 2, 0, 3})});
           },
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(image::flipLeftRight(ones({2, 2, 3})), "flipLeftRight",
                                 "[2,2,3]")}},
      {.name = "image.rotateWithOffset",
       .calls = rotateCalls,
       .derivatives = 0,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(rotateWithOffset(cast(kPicture(), DType::complex64), 1),
                                 "rotateWithOffset", "complex64"),
                    WEFT_REFUSAL(rotateWithOffset(kPicture(), 1, {.fillValue = {1, 2}}),
                                 "fillValue", "3 channels"),
                    WEFT_REFUSAL(rotateWithOffset(kPicture(), 1, {.center = {1, 2, 3}}),
                                 "center")}},
      {.name = "image.transform",
       .calls = transformCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(transform(kPicture(), ones({2, 8})), "transforms", "[2,8]"),
                    WEFT_REFUSAL(transform(kPicture(), ones({1, 8}), {.fillMode = "tile"}),
                                 "transform", "fillMode", "tile"),
                    WEFT_REFUSAL(transform(kPicture(), ones({1, 8}), {.outputShape = {4}}),
                                 "outputShape")}},
      {.name = "image.grayscaleToRGB",
       .calls =
           [] {
             return imageCalls("grayscaleToRGB", image::grayscaleToRGB,
                               {floats({4, 1}), floats({2, 3, 2, 1}), integers({3, 2, 1}, 0, 255)});
           },
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(image::grayscaleToRGB(kPicture()), "grayscaleToRGB",
                                 "[1,2,2,3]")}},
      {.name = "image.rgbToGrayscale",
       .calls =
           [] {
             return imageCalls("rgbToGrayscale", image::rgbToGrayscale,
                               {floats({4, 3}), floats({2, 3, 2, 3}), integers({5, 6, 3}, 0, 255)});
           },
       .refusals = {WEFT_REFUSAL(image::rgbToGrayscale(ones({3})), "rgbToGrayscale", "[3]"),
                    WEFT_REFUSAL(image::rgbToGrayscale(fill({1, 3}, "a")), "rgbToGrayscale",
                                 "string")}},
      {.name = "image.threshold",
       .calls = thresholdCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(threshold(kPicture()), "threshold", "[1,2,2,3]"),
                    WEFT_REFUSAL(threshold(ones({2, 2, 2})), "threshold", "[2,2,2]"),
                    WEFT_REFUSAL(threshold(ones({2, 2, 1}), {"mean"}), "method", "mean")}},
  };
}

const OpRows kImageRows([] { return alsoInFloat64(imageRows()); });

}  // namespace
}  // namespace weft::test
