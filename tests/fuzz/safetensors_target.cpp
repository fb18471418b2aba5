#include <weft/io.h>

#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  const NamedTensors tensors = decodeSafetensors(bytes);
  int64_t elements = 0;
  for (const NamedTensor& each : tensors) elements += each.tensor.size();
  require(elements <= std::ssize(bytes), "each element has bytes of its own in the file");
  const std::string written = encodeSafetensors(tensors);
  require(encodeSafetensors(decodeSafetensors(written)) == written,
          "what is written reads back the same");
}
