// Images as tensors of height x width x channels. Link weft::image to use them.
#pragma once

#include <weft/io.h>

namespace weft {

/// A larger image is refused before it is decoded.
inline constexpr int64_t kMaxPixels = int64_t{1} << 27;

/// Whether the bytes start as a PNG or a JPEG does.
bool isImage(std::string_view bytes);

/// A PNG or JPEG as int32 from 0 to 255. Its channels are grey, grey and alpha, RGB or RGBA, as in
/// the file. Pixels are as stored: no colour profile, gamma or Exif rotation is applied.
Tensor decodeImage(std::string_view bytes, std::string_view source = "decodeImage");

/// A PNG of a tensor that is height x width, or has 1 to 4 channels as well.
/// Numbers are rounded and held within 0 to 255, true is 255, and NaN is an error.
std::string encodePng(const Tensor& image);

inline Tensor readImage(const std::string& path) { return decodeImage(readFile(path), path); }
inline void writePng(const std::string& path, const Tensor& image) {
  writeFile(path, encodePng(image));
}

}  // namespace weft
