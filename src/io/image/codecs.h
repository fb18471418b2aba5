// One file for each image format.
#pragma once

#include <weft/image.h>

#include <csetjmp>
#include <memory>

namespace weft::image {

/// Rows of interleaved 8-bit channels, for a decoder to fill.
class Pixels {
 public:
  /// Throws, naming `source`, if the image is past the limit.
  Pixels(int64_t height, int64_t width, int channels, std::string_view source);

  uint8_t* row(int64_t y) { return bytes_.get() + y * shape_[1] * shape_[2]; }
  Tensor toTensor() const;

 private:
  Shape shape_;
  std::unique_ptr<uint8_t[]>
      bytes_;  // Unset, so that a file that only claims a size costs nothing.
};

/// Calls `f`, and returns false if a C library jumps out of it to report an error. The jump runs no
/// destructors, so `f` must create nothing that has one.
template <class F>
[[gnu::noinline]] bool survives(std::jmp_buf& jump, const F& f) {
  if (setjmp(jump) != 0) return false;
  f();
  return true;
}

Tensor decodePng(std::string_view bytes, std::string_view source);
Tensor decodeJpeg(std::string_view bytes, std::string_view source);

}  // namespace weft::image
