// One file for each image format.
#pragma once

#include <weft/image.h>

#include <csetjmp>
#include <new>

#include "formats/image/exif.h"

namespace weft::image {

inline constexpr std::string_view kCutShort = "the file is cut short";

/// A file to decode, and the errors that every format gives in the same words.
struct Encoded {
  std::string_view bytes;
  std::string_view source;
  std::string_view format;
  DecodeImageOptions options;

  const uint8_t* data() const { return reinterpret_cast<const uint8_t*>(bytes.data()); }

  /// The number in `count` bytes, from 1 to 4. Throws if they are past the file's end.
  uint32_t littleEndian(int64_t offset, int count) const;

  /// The channels that were asked for, or else the file's own.
  int channelsOr(int own) const { return options.channels == 0 ? own : options.channels; }

  /// An animation's shape, which has no axis for frames if only the first is wanted.
  Shape shapeOfFrames(int64_t frames, int64_t height, int64_t width, int channels) const {
    return options.expandAnimations ? Shape{frames, height, width, channels}
                                    : Shape{height, width, channels};
  }

  /// What the file's Exif asks for, unless that is to be ignored.
  Orientation orientation(std::string_view exif) const {
    return options.ignoreExif ? Orientation{} : orientationIn(exif);
  }

  [[noreturn]] void failDamaged(std::string_view cause) const;
  [[noreturn]] void failUnsupported(std::string_view cause) const;

  /// Throws if the image is empty or past a limit.
  void checkSize(int64_t height, int64_t width, int64_t frames = 1) const;

  /// Throws if the file is shorter than the least that its pixels could be compressed to.
  void checkLength(int64_t least) const;

  /// Throws if a tensor of this shape, and the bytes that the decoder works in, are out of all
  /// proportion to the file. A few dozen bytes can describe a blank image of any size.
  void checkMemory(const Shape& shape, int64_t workingBytes) const;
};

/// Calls `f`, and returns false if a C library jumps out of it to report an error. The jump runs no
/// destructors, so `f` must create nothing that has one.
template <class F>
[[gnu::noinline]] bool survives(std::jmp_buf& jump, const F& f) {
  if (setjmp(jump) != 0) return false;
  f();
  return true;
}

/// Calls `f`, and returns false if it runs out of memory. It is for a C library's callbacks, since
/// an exception can't pass through C on every platform.
template <class F>
bool findsMemory(const F& f) {
  try {
    f();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

Tensor decodeBmp(const Encoded& file);
Tensor decodeGif(const Encoded& file);
Tensor decodeJpeg(const Encoded& file);
Tensor decodePng(const Encoded& file);
Tensor decodeWebp(const Encoded& file);

}  // namespace weft::image
