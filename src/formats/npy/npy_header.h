// The part of a .npy file that describes its array.
#pragma once

#include <weft/shape.h>

#include <string>
#include <string_view>

#include "formats/files/byte_source.h"

namespace weft::npy {

struct Header {
  std::string descr;  ///< Byte order, kind and width, such as "<f4".
  bool fortranOrder = false;
  Shape shape;
  uint64_t dataOffset = 0;
};

/// Reads the source in order, up to its data.
Header readHeader(const ByteSource& source);

/// A version 1.0 header for C order.
std::string formatHeader(std::string_view descr, const Shape& shape);

}  // namespace weft::npy
