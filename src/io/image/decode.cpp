#include <weft/create.h>

#include "base/fail.h"
#include "io/image/codecs.h"

namespace weft {
namespace {

constexpr std::string_view kPngMagic = "\x89PNG";
constexpr std::string_view kJpegMagic = "\xFF\xD8\xFF";

}  // namespace

image::Pixels::Pixels(int64_t height, int64_t width, int channels, std::string_view source)
    : shape_{height, width, channels} {
  if (height * width > kMaxPixels) {
    fail(source, "{} x {} pixels are past the limit of {}", width, height, kMaxPixels);
  }
  bytes_.reset(new uint8_t[shape_.elements()]);
}

Tensor image::Pixels::toTensor() const {
  return tensor(std::span(bytes_.get(), shape_.elements()), shape_);
}

bool isImage(std::string_view bytes) {
  return bytes.starts_with(kPngMagic) || bytes.starts_with(kJpegMagic);
}

Tensor decodeImage(std::string_view bytes, std::string_view source) {
  if (bytes.starts_with(kPngMagic)) return image::decodePng(bytes, source);
  if (bytes.starts_with(kJpegMagic)) return image::decodeJpeg(bytes, source);
  fail(source, "it is not a PNG or JPEG image");
}

}  // namespace weft
