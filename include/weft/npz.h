// NumPy's .npz files, which are zip archives of named arrays. Link weft::npz to use them.
#pragma once

#include <weft/io.h>

namespace weft {

struct ReadNpzOptions {
  bool keepDType = true;  ///< If false, each array is narrowed as `readNpy` does by default.
  /// The most that the arrays may inflate to. By default, 512 MiB plus 100 times the file's size.
  std::optional<int64_t> maxBytes;
};

struct WriteNpzOptions {
  bool compress = false;  ///< Deflates each array, as `numpy.savez_compressed` does.
};

/// The archive's arrays, in its order. Files in it whose names don't end in .npy are left out.
NamedTensors readNpz(const std::string& path, const ReadNpzOptions& options = {});
NamedTensors decodeNpz(std::string_view bytes, const ReadNpzOptions& options = {},
                       std::string_view source = "decodeNpz");

/// An archive of each tensor as `encodeNpy` gives it.
std::string encodeNpz(const NamedTensors& tensors, const WriteNpzOptions& options = {});

/// `encodeNpz` to a file, which is replaced whole or not at all.
inline void writeNpz(const std::string& path, const NamedTensors& tensors,
                     const WriteNpzOptions& options = {}) {
  writeFile(path, encodeNpz(tensors, options));
}

}  // namespace weft
