// Blurs all of a photograph but the people in it: portrait MODEL IMAGE OUTPUT.png [BACKEND]
// The model is MediaPipe's selfie segmentation, which gives each pixel's chance of being a
// person's.
#include <weft/image.h>
#include <weft/model.h>
#include <weft/weft.h>

#include <chrono>
#include <cstdio>

namespace {

using weft::Tensor;
using Clock = std::chrono::steady_clock;

Tensor resized(const Tensor& images, int64_t height, int64_t width) {
  return weft::image::resizeBilinear(images, {height, width}, {.halfPixelCenters = true});
}

/// It is blurred at a small size, where that is cheap.
Tensor blurred(const Tensor& small, const weft::Shape& like) {
  const auto spread = [](const Tensor& x) { return weft::avgPool(x, 9, 1, "same"); };
  return resized(spread(spread(small)), like[1], like[2]);
}

double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4 || argc > 5) {
    std::fputs("usage: portrait MODEL IMAGE OUTPUT.png [BACKEND]\n", stderr);
    return 2;
  }
  if (argc == 5) weft::setBackend(argv[4]);
  const Tensor photo =
      weft::readImage(argv[2], {.channels = 3, .expandAnimations = false, .eightBits = true})
          .cast("float32")
          .expandDims(0);
  const Tensor small = resized(photo, 256, 256);

  const auto start = Clock::now();
  const weft::Model model = weft::loadModel(argv[1]);
  const Tensor chances = model.predict(small / 255);
  const auto share = weft::mean(chances).item<double>();
  const double time = millisecondsSince(start);

  const Tensor person = resized(chances, photo.shape()[1], photo.shape()[2]);
  weft::writePng(argv[3], person * photo + (1 - person) * blurred(small, photo.shape()));
  std::printf("%s, with its background blurred: %s\n", argv[2], argv[3]);
  std::printf("people: %.0f%% of the picture\n", 100 * share);
  std::printf("time:   %.0f ms to load and run the model on %s\n", time,
              weft::getBackend().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "portrait: %s\n", error.what());
  return 1;
}
