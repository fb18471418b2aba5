#include "models/image_input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/image.h>
#include <weft/weft.h>

#include <charconv>
#include <cmath>

#include "precision.h"

namespace weft::cli {
namespace {

/// What a model takes, with -1 where any length will do.
struct ImageShape {
  int64_t height = -1;
  int64_t width = -1;
  int64_t channels = -1;

  bool hasImageChannels() const {
    return channels == -1 || channels == 1 || channels == 3 || channels == 4;
  }
};

ImageShape imageShapeOf(const Shape& shape, bool isChannelsFirst) {
  return isChannelsFirst ? ImageShape{shape[-2], shape[-1], shape[-3]}
                         : ImageShape{shape[-3], shape[-2], shape[-1]};
}

template <class T>
std::optional<T> numberIn(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool isWhole = error == std::errc() && end == text.data() + text.size();
  return isWhole ? std::optional(number) : std::nullopt;
}

Tensor resized(const Tensor& image, std::string_view size) {
  const size_t cross = std::min(size.find('x'), size.size());
  const int64_t width = numberIn<int32_t>(size.substr(0, cross)).value_or(0);
  const int64_t height =
      cross < size.size() ? numberIn<int32_t>(size.substr(cross + 1)).value_or(0) : width;
  if (width < 1 || height < 1 || width * height > kMaxPixels) {
    throw Error("--size", fmt::format("expected WIDTHxHEIGHT of 1 to {} pixels, but got '{}'",
                                      kMaxPixels, size));
  }
  return image::resizeBilinear(image, {height, width}, {.halfPixelCenters = true});
}

Tensor perChannel(std::string_view option, const std::vector<double>& numbers, int64_t channels) {
  if (numbers.size() != 1 && std::ssize(numbers) != channels) {
    throw Error(option, fmt::format("it has {} numbers, but the image has {} channels",
                                    numbers.size(), channels));
  }
  return tensor(numbers);
}

}  // namespace

double factorIn(std::string_view option, const std::string& text) {
  const size_t slash = std::min(text.find('/'), text.size());
  const double below =
      slash < text.size() ? numberIn<double>(text.substr(slash + 1)).value_or(0) : 1;
  const double factor = numberIn<double>(text.substr(0, slash)).value_or(NAN) / below;
  if (!std::isfinite(factor)) {
    throw Error(option,
                fmt::format("expected a number or a fraction such as 1/255, but got '{}'", text));
  }
  return factor;
}

Tensor imageFor(const ValueInfo& input, std::string_view bytes, const std::string& path,
                const ImageInputOptions& options) {
  const Shape taken = input.shape.value_or(Shape{-1, -1, -1, -1});
  const auto refuse = [&](std::string_view remedy) {
    throw Error(path,
                fmt::format("input '{}' takes shape {}, {}", input.name, toString(taken), remedy));
  };
  if (taken.rank() != 3 && taken.rank() != 4) refuse("which is not that of an image");
  bool isChannelsFirst = options.layout == "nchw";
  // A batch of grey images with no axis for channels, as in [-1, 28, 28].
  const bool isGrey = taken.rank() == 3 && std::abs(taken[0]) == 1 && taken[2] > 4;
  isChannelsFirst |= isGrey;

  std::vector<std::string> remedies;
  ImageShape wanted = imageShapeOf(taken, isChannelsFirst);
  const ImageShape other = imageShapeOf(taken, !isChannelsFirst);
  if (!wanted.hasImageChannels() ||
      (wanted.channels == -1 && other.channels != -1 && other.hasImageChannels())) {
    if (!other.hasImageChannels()) refuse("which has no axis of 1, 3 or 4 channels");
    remedies.emplace_back(isChannelsFirst ? "--layout nhwc" : "--layout nchw");
    wanted = other;
  }
  if (wanted.channels == -1 && isGrey) wanted.channels = 1;
  const int usual = wanted.channels != -1 ? static_cast<int>(wanted.channels) : 3;
  const int channels = options.channels != 0 ? options.channels : usual;
  if (wanted.channels != -1 && channels != usual)
    remedies.push_back(fmt::format("--channels {}", usual));

  Tensor image = decodeImage(bytes,
                             {.channels = channels,
                              .expandAnimations = false,
                              .ignoreExif = options.ignoreExif,
                              .eightBits = true,
                              .dtype = DType::uint8},
                             path)
                     .cast(DType::float32);
  if (!options.size.empty()) image = resized(image, options.size);
  const Shape own = image.shape();
  const int64_t height = wanted.height != -1 ? wanted.height : own[0];
  const int64_t width = wanted.width != -1 ? wanted.width : own[1];
  if (height != own[0] || width != own[1])
    remedies.push_back(fmt::format("--size {}x{}", width, height));
  if (!remedies.empty()) {
    refuse(fmt::format("but the image is {}x{} as {}; use {}", own[1], own[0], options.layout,
                       fmt::join(remedies, " ")));
  }

  if (std::ranges::count(options.deviation, 0) > 0) throw Error("--std", "it can't be 0");
  if (input.dtype && !isFloat(*input.dtype)) image = round(image);
  image =
      (image * factorIn("--scale", options.scale) - perChannel("--mean", options.mean, channels)) /
      perChannel("--std", options.deviation, channels);
  if (isChannelsFirst) image = transpose(image, {2, 0, 1});
  return input.shape ? image : expandDims(image, 0);
}

}  // namespace weft::cli
