// The bytes that stand for one tensor in a weights file.
#pragma once

#include "io/weights_manifest.h"

namespace weft::manifest {

/// The bytes that a tensor takes, if `bytes` begins with it. Only for strings are they looked at,
/// and if they end too soon the result is the least that it could be.
uint64_t byteCount(const Entry& entry, std::string_view bytes);

/// The tensor that exactly these bytes hold.
Tensor decode(const Entry& entry, std::string_view bytes);

/// Appends a tensor to `bytes`, and gives its entry.
Entry encode(const NamedTensor& weight, Quantization quantization, std::string& bytes,
             std::string_view source);

}  // namespace weft::manifest
