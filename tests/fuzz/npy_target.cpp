#include <weft/io.h>

#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  const ReadOptions options{.keepDType = !bytes.empty() && bytes.back() % 2 == 0};
  const Tensor x = decodeNpy(bytes, options);
  require(x.size() <= std::ssize(bytes), "each element comes from the file");
  const std::string written = encodeNpy(x);
  require(encodeNpy(decodeNpy(written, options)) == written, "what is written reads back the same");
}
