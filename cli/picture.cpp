#include "picture.h"

#include <fmt/format.h>
#include <weft/weft.h>

#include <algorithm>
#include <cmath>

#include "precision.h"

namespace weft::cli {
namespace {

/// The encoders refuse any other tensor, and say why.
bool isPicture(const Tensor& x) {
  return x.dtype() != DType::complex64 && x.dtype() != DType::string && x.rank() >= 2 &&
         x.size() > 0;
}

double highestOf(const Tensor& x) { return isPicture(x) ? max(x).item<double>() : 0; }

void refuseFractions(const std::string& path, const Tensor& result) {
  if (!isFloat(result.dtype()) || !isPicture(result)) return;
  const double highest = highestOf(result);
  const bool isBlank = highest == 0 && !any(result != 0).item<bool>();
  // Rounding may have taken a value a little past 1.
  if (highest < 1.001 && !isBlank) {
    const double lowest = std::min(0.0, std::floor(min(result).item<double>() + 0.001));
    throw Error(path, fmt::format("the values lie in {} to 1, so the picture would be black: scale "
                                  "them to 0 to 255, or cast them to 'int32' if that is meant",
                                  lowest));
  }
}

bool needs16Bits(const Tensor& result, std::span<const Tensor> deepImages) {
  const auto passes8Bits = [](const Tensor& x) { return highestOf(x) >= 256; };
  return (result.dtype() == DType::uint16 || std::ranges::any_of(deepImages, passes8Bits)) &&
         passes8Bits(result);
}

}  // namespace

void saveAsPng(const std::string& path, const Tensor& result, std::span<const Tensor> deepImages) {
  refuseFractions(path, result);
  writePng(path, result, -1, needs16Bits(result, deepImages) ? 16 : 8);
}

void saveAsJpeg(const std::string& path, const Tensor& result, std::span<const Tensor> deepImages,
                const EncodeJpegOptions& options) {
  refuseFractions(path, result);
  if (needs16Bits(result, deepImages)) {
    throw Error(path,
                "the values have 16 bits, and a JPEG has 8: divide them by 257, or write a PNG");
  }
  writeJpeg(path, result, options);
}

}  // namespace weft::cli
