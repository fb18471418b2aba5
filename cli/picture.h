// Saving a result as a picture, unless its range of values would make that all black or all white.
#pragma once

#include <weft/image.h>

#include <span>

namespace weft::cli {

/// `pngs` are the inputs that were PNGs. If one has values of 16 bits and so does the result, then
/// so has the file.
void saveAsPng(const std::string& path, const Tensor& result, std::span<const Tensor> pngs);

/// Where a PNG would have 16 bits, this is an error.
void saveAsJpeg(const std::string& path, const Tensor& result, std::span<const Tensor> pngs,
                const EncodeJpegOptions& options);

}  // namespace weft::cli
