#include <weft/image.h>

#include <algorithm>

#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  if (!bytes.starts_with("BM")) return;
  constexpr int64_t kPixels = 4096;
  for (const int channels : {0, 1, 3, 4}) {
    const Tensor image = decodeImage(bytes, {.channels = channels, .maxPixels = kPixels});
    const Shape& shape = image.shape();
    require(shape.rank() == 3 && shape[0] * shape[1] <= kPixels, "the image is within the limit");
    require(channels == 0 || shape[2] == channels, "it has the channels that were asked for");
    const auto [low, high] = std::ranges::minmax(image.data<int32_t>());
    require(low >= 0 && high <= 255, "its levels are from 0 to 255");
  }
}
