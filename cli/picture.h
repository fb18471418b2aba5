// Saving a result as a picture, unless its range of values would make that all black or all white.
#pragma once

#include <weft/image.h>

#include <span>

namespace weft::cli {

/// The file has 16 bits if the result needs them, and is uint16 or one of `deepImages` needs them.
void saveAsPng(const std::string& path, const Tensor& result, std::span<const Tensor> deepImages);

/// Where a PNG would have 16 bits, this is an error.
void saveAsJpeg(const std::string& path, const Tensor& result, std::span<const Tensor> deepImages,
                const EncodeJpegOptions& options);

}  // namespace weft::cli
