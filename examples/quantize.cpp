// Reduces a photograph to 16 colours: quantize IMAGE OUTPUT.png [BACKEND]
#include <weft/image.h>

#include <chrono>
#include <cstdio>

#include "kmeans.h"

int main(int argc, char** argv) try {
  constexpr int kColours = 16;
  if (argc < 3 || argc > 4) {
    std::fputs("usage: quantize IMAGE OUTPUT.png [BACKEND]\n", stderr);
    return 2;
  }
  if (argc == 4) weft::setBackend(argv[3]);
  const weft::Tensor image = weft::readImage(argv[1]);

  const auto start = std::chrono::steady_clock::now();
  const Quantized result = quantize(image, kColours);
  weft::eval(result.image);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  weft::writePng(argv[2], result.image);
  std::printf("%s %s in %d colours: %s\n", argv[1], toString(image.shape()).c_str(), kColours,
              argv[2]);
  std::printf("error: %.2f of 255 (root mean square)\n", result.error);
  std::printf("time:  %.0f ms on %s\n", time.count(), weft::getBackend().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "quantize: %s\n", error.what());
  return 1;
}
