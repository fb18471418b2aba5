#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "base/dtype.h"
#include "formats/image/codecs.h"
#include "formats/image/rows.h"

namespace weft::image {
namespace {

constexpr std::string_view kBadWebpPixels = "its pixels can't be decoded";

/// libwebp's animation decoder doesn't say why it failed, and the other may blame the file for a
/// lack of memory. But malloc sets errno, which `decodeWebp` clears.
[[noreturn]] void failInWebp(const Encoded& file, std::string_view cause) {
  if (errno == ENOMEM) throw std::bad_alloc();
  file.failDamaged(cause);
}

/// What libwebp takes for a pixel at the most, which is for lossy colour with lossless alpha.
constexpr int64_t kWebpBytesAPixel = 5;

using WebpChunks = std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)>;

/// Reads the file's chunks, and decodes none of them. Null if one is damaged.
WebpChunks chunksOfWebp(const Encoded& file) {
  const WebPData data{file.data(), file.bytes.size()};
  return {WebPDemux(&data), WebPDemuxDelete};
}

std::string_view exifOfWebp(const WebpChunks& chunks) {
  WebPChunkIterator found{};
  if (chunks == nullptr || WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &found) == 0) return {};
  const std::string_view exif(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return exif;
}

Tensor decodeStillWebp(const Encoded& file, int64_t height, int64_t width, int channels) {
  const int decoded = channels == 4 ? 4 : 3;
  const auto decode = channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  const auto stride = static_cast<int>(width * decoded);
  const Shape shape{height, width, channels};
  // libwebp has let go of its own memory by the time that the tensor is filled.
  const int64_t pastTensor =
      kWebpBytesAPixel - channels * static_cast<int64_t>(elementSize(file.options.dtype));
  file.checkMemory(shape, height * width * (decoded + std::max<int64_t>(pastTensor, 0)));
  ByteRoom room(height * stride);
  const uint8_t* pixels =
      decode(file.data(), file.bytes.size(), room.data(), height * stride, stride);
  if (pixels == nullptr) failInWebp(file, kBadWebpPixels);
  DecodedRows rows(shape, file.options.dtype, file.orientation(exifOfWebp(chunksOfWebp(file))));
  rows.append(pixels, decoded, height);
  return std::move(rows).finish();
}

Tensor decodeAnimatedWebp(const Encoded& file, int64_t height, int64_t width, int channels) {
  const WebpChunks chunks = chunksOfWebp(file);
  if (chunks == nullptr) failInWebp(file, "a chunk can't be read");
  const int64_t count = WebPDemuxGetI(chunks.get(), WEBP_FF_FRAME_COUNT);
  const int64_t frames = file.options.expandAnimations ? count : 1;
  file.checkSize(height, width, frames);
  const Shape shape = file.shapeOfFrames(frames, height, width, channels);
  file.checkMemory(shape, height * width * (8 + kWebpBytesAPixel));  // With two canvases of RGBA.
  const WebPData data{file.data(), file.bytes.size()};
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  if (decoder == nullptr) failInWebp(file, kBadWebpPixels);
  DecodedRows rows(shape, file.options.dtype, file.orientation(exifOfWebp(chunks)));
  for (int64_t i = 0; i < frames; ++i) {
    uint8_t* canvas = nullptr;
    int time = 0;
    if (WebPAnimDecoderGetNext(decoder.get(), &canvas, &time) == 0) {
      failInWebp(file, kBadWebpPixels);
    }
    rows.append(canvas, 4, height);
  }
  return std::move(rows).finish();
}

}  // namespace

Tensor decodeWebp(const Encoded& file) {
  // A RIFF file starts with its name, and the length of what follows.
  file.checkLength(int64_t{8} + file.littleEndian(4, 4));
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(file.data(), file.bytes.size(), &features) != VP8_STATUS_OK) {
    file.failDamaged("its header can't be read");
  }
  file.checkSize(features.height, features.width);
  const int channels = file.channelsOr(features.has_alpha != 0 ? 4 : 3);
  const auto decode = features.has_animation != 0 ? decodeAnimatedWebp : decodeStillWebp;
  errno = 0;
  return decode(file, features.height, features.width, channels);
}

}  // namespace weft::image
