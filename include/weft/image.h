// Images as tensors of height x width x channels. Link weft::image to use them.
#pragma once

#include <weft/io.h>

namespace weft {

/// An image with more pixels, in all its frames together, is refused before it is decoded.
inline constexpr int64_t kMaxPixels = int64_t{1} << 28;

/// So is an animation with more frames.
inline constexpr int64_t kMaxFrames = 10000;

/// How to decode an image. Those from `ratio` to `fastDct` bear only on a JPEG.
struct DecodeImageOptions {
  int channels = 0;                ///< 1 for grey, 3 for RGB, 4 for RGBA, or 0 for the file's own.
  bool expandAnimations = true;    ///< If false, only the first frame, with no axis for frames.
  int64_t maxPixels = kMaxPixels;  ///< A lower limit, for files from strangers.
  int ratio = 1;                   ///< Shrinks each side by 1, 2, 4 or 8, which saves time.
  bool fancyUpscaling = true;      ///< Interpolates colour that is stored at a lower resolution.
  bool tryRecoverTruncated = false;  ///< Makes up the pixels that are missing or damaged.
  double acceptableFraction = 1;     ///< The share of rows that must be whole. The rest are black.
  bool fastDct = false;              ///< TensorFlow's default, which is a few levels less exact.
  bool ignoreExif = false;           ///< Gives the pixels as stored, where Exif would turn them.
  bool eightBits = false;            ///< Keeps only the upper 8 bits of a PNG that has 16.
  Choice<DType> dtype = DType::int32;  ///< Or uint8 or uint16, which hold the same levels.
  /// If either is set, a JPEG is shrunk by the highest ratio that leaves it at least so large.
  int64_t leastHeight = 0;
  int64_t leastWidth = 0;
};

/// How to write a JPEG.
struct EncodeJpegOptions {
  int quality = 95;                ///< From 0 to 100.
  bool progressive = false;        ///< Orders the file from coarse to fine.
  bool optimizeSize = false;       ///< Takes longer, for the same pixels in fewer bytes.
  bool chromaDownsampling = true;  ///< Stores colour at half the resolution.
  std::string densityUnit = "in";  ///< Or "cm".
  int xDensity = 300;              ///< Pixels to the unit, from 1 to 65,535.
  int yDensity = 300;
  std::string xmpMetadata;  ///< Embedded unless it is empty.
};

/// Whether the bytes start as a JPEG, PNG, GIF, WebP or BMP does.
bool isImage(std::string_view bytes);

/// The format that the bytes seem to have, such as "PNG", "HEIC" or "CSV", whether or not Weft
/// reads it. It is for messages, and is empty if the format is unknown.
std::string_view fileFormatOf(std::string_view bytes);

/// A JPEG, PNG, GIF, WebP or BMP as levels from 0 to 255, or to 65,535 from a PNG of 16 bits. It is
/// turned upright as its Exif says, and no colour profile is applied. A GIF or an animated WebP has
/// its frames on a first axis. Errors name `source`.
Tensor decodeImage(std::string_view bytes, const DecodeImageOptions& options,
                   std::string_view source = "decodeImage");
Tensor decodeImage(std::string_view bytes, std::string_view source = "decodeImage");

/// A PNG of a tensor that is height x width, or has 1 to 4 channels too, at zlib's level 0 to 9 or
/// its default. It may be a batch of one. Numbers are rounded and held within 0 to 255, or to
/// 65,535 if `bits` is 16, as it is by default for uint16. True is the highest level, and NaN is an
/// error.
std::string encodePng(const Tensor& image, int compression = -1, std::optional<int> bits = {});

/// A JPEG of a tensor that is height x width, or has 1 or 3 channels too. Values are as for a PNG.
std::string encodeJpeg(const Tensor& image, const EncodeJpegOptions& options = {});

/// `decodeImage` of a file.
inline Tensor readImage(const std::string& path, const DecodeImageOptions& options = {}) {
  return decodeImage(readFile(path), options, path);
}

/// `encodePng` to a file, which is replaced whole or not at all.
inline void writePng(const std::string& path, const Tensor& image, int compression = -1,
                     std::optional<int> bits = {}) {
  writeFile(path, encodePng(image, compression, bits));
}

/// `encodeJpeg` to a file, which is replaced whole or not at all.
inline void writeJpeg(const std::string& path, const Tensor& image,
                      const EncodeJpegOptions& options = {}) {
  writeFile(path, encodeJpeg(image, options));
}

}  // namespace weft
