#include <weft/npz.h>

#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  constexpr int64_t kMaxBytes = 1 << 16;
  const NamedTensors arrays = decodeNpz(bytes, {.maxBytes = kMaxBytes});
  int64_t elements = 0;
  for (const NamedTensor& array : arrays) elements += array.tensor.size();
  require(elements <= kMaxBytes, "no more is inflated than the limit");
  const std::string written = encodeNpz(arrays);
  require(encodeNpz(decodeNpz(written)) == written, "what is written reads back the same");
}
