// Choosing a file's decoder, and the checks that every format shares.
#include <algorithm>

#include "base/fail.h"
#include "formats/image/codecs.h"
#include "formats/image/rows.h"

namespace weft {
namespace {

/// A file of up to 1 KB may take so much memory that a copy of its tensor still fits in 256 MB.
constexpr int64_t kSmallFile = 1024;
constexpr int64_t kMemoryForASmallFile = int64_t{122} << 20;

/// It is more than deflate can give, so that a large mask or a blank page is never refused as a
/// PNG.
constexpr int64_t kMemoryForEachFurtherByte = int64_t{200} << 10;

struct ImageFormat {
  std::string_view name;
  Tensor (*decode)(const image::Encoded&);
};

constexpr ImageFormat kImageFormats[] = {
    {"JPEG", image::decodeJpeg}, {"PNG", image::decodePng},   {"GIF", image::decodeGif},
    {"BMP", image::decodeBmp},   {"WebP", image::decodeWebp},
};

const ImageFormat* imageFormatNamed(std::string_view name) {
  const auto* found = std::ranges::find(kImageFormats, name, &ImageFormat::name);
  return found == std::end(kImageFormats) ? nullptr : found;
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
  const DType dtype = options.dtype;
  if (dtype != DType::int32 && dtype != DType::uint8 && dtype != DType::uint16) {
    fail(source, "dtype must be int32, uint8 or uint16, but is {}", dtype);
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

void image::Encoded::checkMemory(const Shape& shape, int64_t workingBytes) const {
  const int64_t needed = DecodedRows::bytesFor(shape, options.dtype) + workingBytes;
  const int64_t further = std::max<int64_t>(std::ssize(bytes) - kSmallFile, 0);
  const int64_t most = kMemoryForASmallFile + further * kMemoryForEachFurtherByte;
  if (needed > most) {
    fail(source, "shape {} would take {} MB, which is past the limit of {} MB for a {} of {} bytes",
         shape, (needed >> 20) + 1, most >> 20, format, bytes.size());
  }
}

bool isImage(std::string_view bytes) { return imageFormatNamed(fileFormatOf(bytes)) != nullptr; }

Tensor decodeImage(std::string_view bytes, const DecodeImageOptions& options,
                   std::string_view source) try {
  checkDecodeOptions(options, source);
  if (bytes.empty()) fail(source, "the file is empty");
  const std::string_view name = fileFormatOf(bytes);
  const ImageFormat* format = imageFormatNamed(name);
  if (format == nullptr) {
    fail(source, "it is not a JPEG, PNG, GIF, WebP or BMP image{}{}", name.empty() ? "" : ", but ",
         name);
  }
  return format->decode({bytes, source, format->name, options});
} catch (const std::bad_alloc&) {
  fail(source, "out of memory");
}

Tensor decodeImage(std::string_view bytes, std::string_view source) {
  return decodeImage(bytes, DecodeImageOptions{}, source);
}

}  // namespace weft
