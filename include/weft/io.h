// Tensors in files. `source` is what errors call the bytes, such as the path they came from.
#pragma once

#include <weft/tensor.h>

#include <string>
#include <string_view>

namespace weft {

/// All the bytes of a file.
std::string readFile(const std::string& path);

/// Replaces a file in one step: if anything fails, what was there stays as it was.
void writeFile(const std::string& path, std::string_view bytes);

/// An array in NumPy's format, versions 1 to 3, in either byte order and C or Fortran order.
/// Any float gives float32 and any complex complex64. Any integer gives int32, and must fit.
Tensor decodeNpy(std::string_view bytes, std::string_view source = "decodeNpy");

/// The tensor in NumPy's format. It doesn't take strings.
std::string encodeNpy(const Tensor& x);

/// Nested JSON arrays of numbers (float32), booleans or strings, or one such value.
Tensor decodeJson(std::string_view text, std::string_view source = "decodeJson");

inline Tensor readNpy(const std::string& path) { return decodeNpy(readFile(path), path); }
inline Tensor readJson(const std::string& path) { return decodeJson(readFile(path), path); }
inline void writeNpy(const std::string& path, const Tensor& x) { writeFile(path, encodeNpy(x)); }

}  // namespace weft
