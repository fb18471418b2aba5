// The part of a .npy file that describes its array.
#pragma once

#include <weft/shape.h>

#include <string>
#include <string_view>

namespace weft::npy {

struct Header {
  std::string descr;  ///< Byte order, kind and width, such as "<f4".
  bool fortranOrder = false;
  Shape shape;
};

/// Reads the header, and takes it off the front of `bytes`.
Header takeHeader(std::string_view& bytes, std::string_view source);

/// A version 1.0 header for C order.
std::string formatHeader(std::string_view descr, const Shape& shape);

}  // namespace weft::npy
