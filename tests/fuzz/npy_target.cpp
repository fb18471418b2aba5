#include <weft/io.h>

#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  const Tensor x = decodeNpy(bytes);
  require(x.size() <= std::ssize(bytes), "each element comes from the file");
  const std::string written = encodeNpy(x);
  require(encodeNpy(decodeNpy(written)) == written, "what is written reads back the same");
}
