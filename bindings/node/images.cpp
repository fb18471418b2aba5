#include "images.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/image.h>
#include <weft/image_ops.h>
#include <weft/pool.h>
#include <weft/runtime.h>

#include <cmath>

#include "base/fail.h"
#include "task.h"

namespace weft::addon {
namespace {

/// The arguments of a function of `tf.node`, by name, as the caller gave them.
class ImageArguments {
 public:
  ImageArguments(const Js& js, napi_value object, std::string function)
      : js_(js), object_(object), function_(std::move(function)) {}

  const std::string& function() const { return function_; }

  /// Leaves `value` as it is if the argument is absent.
  template <class T>
  void read(const char* name, T& value) const {
    const auto given = js_.get<napi_value>(napi_get_named_property, object_, name);
    const auto type = js_.get<napi_valuetype>(napi_typeof, given);
    if (type == napi_undefined || type == napi_null) return;
    if constexpr (std::is_same_v<T, bool>) {
      if (type != napi_boolean) fail(function_, "{} must be true or false", name);
      value = js_.get<bool>(napi_get_value_bool, given);
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (type != napi_string) fail(function_, "{} must be a string", name);
      value = js_.text(given);
    } else {
      if (type != napi_number) fail(function_, "{} must be a number", name);
      const auto number = js_.get<double>(napi_get_value_double, given);
      // As in tfjs-node, a fraction is dropped: a quality of 0.29 * 100 is 28.
      if (std::is_integral_v<T> &&
          std::trunc(number) != js_.get<int32_t>(napi_get_value_int32, given)) {
        fail(function_, "{} must be a whole number of 32 bits, but is {}", name, number);
      }
      value = static_cast<T>(number);
    }
  }

 private:
  Js js_;
  napi_value object_;
  std::string function_;
};

DecodeImageOptions decodeOptionsIn(const ImageArguments& arguments) {
  DecodeImageOptions options{.eightBits = true};  // As in tfjs-node.
  arguments.read("channels", options.channels);
  arguments.read("expandAnimations", options.expandAnimations);
  arguments.read("maxPixels", options.maxPixels);
  arguments.read("ratio", options.ratio);
  arguments.read("fancyUpscaling", options.fancyUpscaling);
  arguments.read("tryRecoverTruncated", options.tryRecoverTruncated);
  arguments.read("acceptableFraction", options.acceptableFraction);
  arguments.read("fastDct", options.fastDct);
  arguments.read("ignoreExif", options.ignoreExif);
  arguments.read("height", options.leastHeight);
  arguments.read("width", options.leastWidth);
  return options;
}

napi_value describeImage(const Js& js, Handles& handles, Tensor image) {
  return js.object(
      {{"shape", js.numbers(image.shape())}, {"handle", js.from(handles.add(std::move(image)))}});
}

napi_value decodeAnyImage(const Call& call) {
  const Js& js = call.js;
  const ImageArguments arguments(js, call.args[1], js.text(call.args[2]));
  const DecodeImageOptions options = decodeOptionsIn(arguments);
  const auto bytes = js.elements<char>(call.args[0]);
  return describeImage(js, call.instance.handles,
                       decodeImage({bytes.data(), bytes.size()}, options, arguments.function()));
}

/// Blending four pixels would skip most of them, so blocks are averaged first where it shrinks
/// much.
Tensor resizedImage(const Tensor& image, int64_t height, int64_t width) {
  const image::ResizeOptions centers{.halfPixelCenters = true};
  const PerAxis block{std::max<int64_t>(image.shape()[-3] / height, 1),
                      std::max<int64_t>(image.shape()[-2] / width, 1)};
  const Tensor larger =
      image::resizeBilinear(image, {height * block[0], width * block[1]}, centers);
  return cast(round(avgPool(larger, block, block, "valid")), DType::int32);
}

napi_value decodeImageLater(const Call& call) {
  const Js& js = call.js;
  const std::string caller = js.text(call.args[2]);
  DecodeImageOptions options = decodeOptionsIn(ImageArguments(js, call.args[1], caller));
  const bool resizes = options.leastHeight > 0 && options.leastWidth > 0;
  if (resizes) options.dtype = DType::uint8;
  // A copy, since the caller may use the buffer again at once.
  const auto given = js.elements<char>(call.args[0]);
  return startTask(js, js.object({}),
                   [=, bytes = std::string(given.begin(), given.end()),
                    &handles = call.instance.handles]() -> Outcome {
                     Tensor image = decodeImage(bytes, options, caller);
                     if (resizes)
                       image = resizedImage(image, options.leastHeight, options.leastWidth);
                     eval({image});
                     return [&handles, image](const Js& later) mutable {
                       return describeImage(later, handles, std::move(image));
                     };
                   });
}

/// tfjs-node drops a float's fraction, where the encoders would round it.
Tensor imageToEncode(const Call& call) {
  const Js& js = call.js;
  std::vector<int64_t> sizes(js.get<uint32_t>(napi_get_array_length, call.args[1]));
  for (uint32_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = js.integer(js.get<napi_value>(napi_get_element, call.args[1], i));
  }
  const Tensor image = reshape(call.tensorAt(0), Shape(sizes));
  return image.dtype() == DType::float32 ? floor(image) : image;
}

napi_value encodeAsJpeg(const Call& call) {
  const ImageArguments arguments(call.js, call.args[2], "encodeJpeg");
  EncodeJpegOptions options;
  arguments.read("quality", options.quality);
  arguments.read("progressive", options.progressive);
  arguments.read("optimizeSize", options.optimizeSize);
  arguments.read("chromaDownsampling", options.chromaDownsampling);
  arguments.read("densityUnit", options.densityUnit);
  arguments.read("xDensity", options.xDensity);
  arguments.read("yDensity", options.yDensity);
  arguments.read("xmpMetadata", options.xmpMetadata);
  return call.js.byteArray(encodeJpeg(imageToEncode(call), options));
}

napi_value encodeAsPng(const Call& call) {
  int compression = -1;
  ImageArguments(call.js, call.args[2], "encodePng").read("compression", compression);
  return call.js.byteArray(encodePng(imageToEncode(call), compression));
}

constexpr Export kImageExports[] = {
    {"decodeImage", entry<decodeAnyImage>},
    {"decodeImageLater", entry<decodeImageLater>},
    {"encodeJpeg", entry<encodeAsJpeg>},
    {"encodePng", entry<encodeAsPng>},
};

}  // namespace

std::span<const Export> imageExports() { return kImageExports; }

}  // namespace weft::addon
