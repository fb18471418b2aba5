// The bytes that stand for one tensor in a weights file.
#pragma once

#include <functional>

#include "formats/tfjs/weights_manifest.h"

namespace weft::manifest {

bool hasStrings(const std::vector<Entry>& entries);

/// Where each tensor starts in `bytes`, and where the last one ends. Only for strings are the bytes
/// looked at, and if they end too soon each offset is the least that it could be.
std::vector<uint64_t> byteOffsets(const std::vector<Entry>& entries, std::string_view bytes);

/// The tensor whose `size` bytes `read` gives.
Tensor decode(const Entry& entry, uint64_t size, const std::function<void(std::span<char>)>& read,
              std::string_view source);

struct Encoded {
  Entry entry;
  std::string_view bytes;
};

/// The bytes are the tensor's own if it is stored as it is, and otherwise put in `converted`.
Encoded encode(const NamedTensor& weight, Quantization quantization, std::string& converted,
               std::string_view source);

}  // namespace weft::manifest
