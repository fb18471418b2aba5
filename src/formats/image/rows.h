// Codecs work on rows of interleaved bytes. A row is converted while it is still in the cache.
#pragma once

#include <weft/buffer.h>
#include <weft/tensor.h>

#include <vector>

#include "formats/image/exif.h"

namespace weft::image {

/// Room for a decoder to work in, of unset contents. It is a tensor's kind of memory, which is
/// reused, since faulting fresh pages in would be a large part of the decoding time.
class ByteRoom {
 public:
  explicit ByteRoom(int64_t bytes) : buffer_(DType::uint8, bytes) {}

  uint8_t* data() { return buffer_.data<uint8_t>(); }

 private:
  HostBuffer buffer_;
};

/// The tensor that a decoder fills, from its top row down and frame after frame. Its memory is
/// untouched until then, so a file that only claims a size costs nothing.
class DecodedRows {
 public:
  /// The shape is as stored, and ends in height, width and channels. Rows are turned as they come.
  DecodedRows(const Shape& shape, DType dtype, Orientation orientation = {});

  /// The most memory that it takes for a shape.
  static int64_t bytesFor(const Shape& shape, DType dtype);

  /// Adds `count` rows, whose `channels` are the tensor's, or else RGB or RGBA.
  void append(const uint8_t* rows, int channels, int64_t count = 1);

  /// Adds a row of the tensor's channels, with two bytes to a value and the upper one first.
  void appendWide(const uint8_t* row);

  /// Rows that never came are black.
  Tensor finish() &&;

 private:
  /// Calls `fill(values)` for the next row.
  template <class Fill>
  void addRow(const Fill& fill);

  template <class Level, int Channels>
  void turnStrip(int64_t rows);

  Shape shape_;
  int64_t height_;
  int64_t width_;
  int channels_;
  Orientation orientation_;
  HostBuffer buffer_;
  HostBuffer strip_;    ///< Rows that wait to be turned. It is empty if none need to be.
  int64_t filled_ = 0;  ///< In rows.
};

/// A tensor as the rows that an encoder takes.
class RowsToEncode {
 public:
  /// Throws, naming `op`, unless the tensor is an image or a batch of one. A value has 8 bits, or
  /// 16 with the upper byte first.
  RowsToEncode(const Tensor& image, std::string_view op, int bits = 8);

  int64_t height() const { return image_.shape()[image_.rank() == 4 ? 1 : 0]; }
  int64_t width() const { return image_.shape()[image_.rank() == 4 ? 2 : 1]; }
  int channels() const { return static_cast<int>(image_.size() / height() / width()); }
  int bits() const { return bits_; }

  /// Valid until the next call. Throws if the row holds NaN.
  uint8_t* row(int64_t y);

 private:
  template <class Level>
  void convertRow(int64_t y, Level* levels) const;

  Tensor image_;
  std::string_view op_;
  int bits_;
  std::vector<uint16_t> row_;
};

}  // namespace weft::image
