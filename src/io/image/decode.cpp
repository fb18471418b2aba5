// Telling a file's format, and the checks that come before any format's own.
#include "base/fail.h"
#include "io/image/codecs.h"

namespace weft {
namespace {

struct ImageFormat {
  std::string_view name;
  size_t offset;  ///< Of `magic`.
  std::string_view magic;
  Tensor (*decode)(const image::Encoded&);
};

constexpr ImageFormat kImageFormats[] = {
    {"JPEG", 0, "\xFF\xD8\xFF", image::decodeJpeg}, {"PNG", 0, "\x89PNG", image::decodePng},
    {"GIF", 0, "GIF8", image::decodeGif},           {"BMP", 0, "BM", image::decodeBmp},
    {"WebP", 8, "WEBPVP8", image::decodeWebp},
};

const ImageFormat* imageFormatOf(std::string_view bytes) {
  for (const ImageFormat& format : kImageFormats) {
    if (bytes.substr(std::min(format.offset, bytes.size())).starts_with(format.magic)) {
      return &format;
    }
  }
  return nullptr;
}

void checkDecodeOptions(const DecodeImageOptions& options, std::string_view source) {
  if (options.channels < 0 || options.channels == 2 || options.channels > 4) {
    fail(source, "channels must be 0, 1, 3 or 4, but is {}", options.channels);
  }
  if (options.maxPixels < 1 || options.maxPixels > kMaxPixels) {
    fail(source, "maxPixels must be from 1 to {}, but is {}", kMaxPixels, options.maxPixels);
  }
  if (options.ratio != 1 && options.ratio != 2 && options.ratio != 4 && options.ratio != 8) {
    fail(source, "ratio must be 1, 2, 4 or 8, but is {}", options.ratio);
  }
  const bool isFraction = options.acceptableFraction >= 0 && options.acceptableFraction <= 1;
  if (!isFraction) {
    fail(source, "acceptableFraction must be from 0 to 1, but is {}", options.acceptableFraction);
  }
}

}  // namespace

uint32_t image::Encoded::littleEndian(int64_t offset, int count) const {
  checkLength(offset + count);
  uint32_t value = 0;
  while (count-- > 0) value = value << 8 | data()[offset + count];
  return value;
}

void image::Encoded::failDamaged(std::string_view cause) const {
  fail(source, "the {} is damaged: {}", format, cause);
}

void image::Encoded::failUnsupported(std::string_view cause) const {
  fail(source, "this kind of {} is not supported: {}", format, cause);
}

void image::Encoded::checkSize(int64_t height, int64_t width, int64_t frames) const {
  if (height <= 0 || width <= 0 || frames <= 0) failDamaged("it has no pixels");
  if (height > options.maxPixels / width) {
    fail(source, "{} x {} pixels are past the limit of {}", width, height, options.maxPixels);
  }
  if (frames > kMaxFrames) fail(source, "{} frames are past the limit of {}", frames, kMaxFrames);
  if (frames * height * width > options.maxPixels) {
    fail(source, "{} frames of {} x {} pixels are past the limit of {} pixels", frames, width,
         height, options.maxPixels);
  }
}

void image::Encoded::checkLength(int64_t least) const {
  if (std::ssize(bytes) < least) failDamaged(kCutShort);
}

bool isImage(std::string_view bytes) { return imageFormatOf(bytes) != nullptr; }

Tensor decodeImage(std::string_view bytes, const DecodeImageOptions& options,
                   std::string_view source) try {
  checkDecodeOptions(options, source);
  if (bytes.empty()) fail(source, "the file is empty");
  const ImageFormat* format = imageFormatOf(bytes);
  if (format == nullptr) fail(source, "it is not a JPEG, PNG, GIF, WebP or BMP image");
  return format->decode({bytes, source, format->name, options});
} catch (const std::bad_alloc&) {
  fail(source, "out of memory");
}

Tensor decodeImage(std::string_view bytes, std::string_view source) {
  return decodeImage(bytes, DecodeImageOptions{}, source);
}

}  // namespace weft
