// Tensors in files. `source` is what errors call the bytes, such as the path they came from.
#pragma once

#include <weft/variable.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace weft {

/// All the bytes of a file.
std::string readFile(const std::string& path);

/// Replaces a file in one step: if anything fails, what was there stays as it was. So do the other
/// functions that write a file.
void writeFile(const std::string& path, std::string_view bytes);

struct ReadOptions {
  /// Gives the file's own dtype, or one that holds all its values. If there is none, it's an error.
  bool keepDType = false;
};

/// An array in NumPy's format, versions 1 to 3, in either byte order and C or Fortran order.
/// Unless the dtype is kept, any float gives float32, any complex complex64, and any integer int32,
/// which it must fit in.
Tensor readNpy(const std::string& path, const ReadOptions& options = {});
Tensor decodeNpy(std::string_view bytes, const ReadOptions& options,
                 std::string_view source = "decodeNpy");
Tensor decodeNpy(std::string_view bytes, std::string_view source = "decodeNpy");

/// The tensor in NumPy's format, in its own dtype. bfloat16 becomes float32. It takes no strings.
void writeNpy(const std::string& path, const Tensor& x);
std::string encodeNpy(const Tensor& x);

/// The text that a safetensors file has beside its tensors.
using Metadata = std::map<std::string, std::string>;

/// The tensors of a safetensors file, in the order of its header and in their own dtypes.
NamedTensors readSafetensors(const std::string& path);
NamedTensors decodeSafetensors(std::string_view bytes,
                               std::string_view source = "decodeSafetensors");

/// Its `__metadata__`. The tensors are not read.
Metadata readSafetensorsMetadata(const std::string& path);

/// Tensors of any dtype but string. The same arguments always give the same bytes.
void writeSafetensors(const std::string& path, const NamedTensors& tensors,
                      const Metadata& metadata = {});
std::string encodeSafetensors(const NamedTensors& tensors, const Metadata& metadata = {});

/// Tensors in their own dtypes whose memory is the file itself, which is read as it is used. While
/// they or any tensor made from them live, nothing may write into the file or shorten it. It may be
/// deleted, or replaced as Weft's writers do.
Tensor mapNpy(const std::string& path);
NamedTensors mapSafetensors(const std::string& path);

/// Nested JSON arrays of numbers, booleans or strings, or one such value. Numbers are float32. If
/// the dtype is kept, they are int64 if all are written as integers, and otherwise float64.
Tensor decodeJson(std::string_view text, const ReadOptions& options,
                  std::string_view source = "decodeJson");
Tensor decodeJson(std::string_view text, std::string_view source = "decodeJson");

inline Tensor readJson(const std::string& path, const ReadOptions& options = {}) {
  return decodeJson(readFile(path), options, path);
}

// What weft::npz needs for the files in an archive.
namespace detail {

/// A .npy file of `size` bytes, of which each call of `readNext` gives the next.
Tensor streamNpy(const std::function<void(std::span<char>)>& readNext, uint64_t size,
                 const ReadOptions& options, std::string_view source);

/// A .npy file, without a copy of its data.
struct NpyParts {
  NpyParts(const Tensor& x, std::string_view subject);

  std::string header;
  std::string_view data;
  Tensor owner;  ///< Of the data.
};

}  // namespace detail
}  // namespace weft
