// Arrays that a file holds as plain elements, end to end.
#pragma once

#include <weft/buffer.h>
#include <weft/tensor.h>

#include "formats/files/byte_source.h"

namespace weft::arrays {

/// One way in which files store an element, and the dtype that it is read as.
struct Encoding {
  size_t width;
  DType dtype;
  /// Converts `count` elements, the first of which has the index `first`. It is null if their bytes
  /// are already those of the dtype.
  void (*convert)(const char* from, int64_t first, int64_t count, HostBuffer& to,
                  std::string_view subject) = nullptr;
};

/// The encoding with this name: NumPy's kind and width such as "f4", "bf16", "f8e4m3" or "f8e5m2".
/// Unless the dtype is kept, it is read as bool, int32, float32 or complex64. If it is, there is
/// none for what no dtype can hold.
std::optional<Encoding> findEncoding(std::string_view name, bool keepDType);

struct StoredArray {
  Encoding encoding;
  Shape shape;
  uint64_t offset;
  bool isBigEndian = false;

  uint64_t byteSize() const { return static_cast<uint64_t>(shape.elements()) * encoding.width; }
};

/// Reads in order, straight into the tensor. If the source is mapped and the elements can be used
/// as they lie, the tensor has the mapping's memory instead.
Tensor readArray(const ByteSource& source, const StoredArray& array, std::string_view subject);

/// The memory of a tensor that is not of strings, valid while it lives.
std::string_view bytesOf(const Tensor& x);

}  // namespace weft::arrays
