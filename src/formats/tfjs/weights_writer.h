// Replacing a manifest and its weights, so that the folder holds one whole model at every instant.
#pragma once

#include "formats/files/draft.h"
#include "formats/tfjs/weights_manifest.h"

namespace weft::manifest {

/// Tensors, and the bytes that stand for them.
struct EncodedGroup {
  std::vector<Entry> entries;
  ByteRuns bytes;
};

/// Writes shards with fresh names, and the manifest at `path`, which keeps all but its weights.
void writeSharded(const std::string& path, const std::vector<EncodedGroup>& groups,
                  uint64_t shardBytes);

/// Writes model.json and weights.bin into a folder, which it makes if there is none. `text` is that
/// of model.json, with one group whose one file is weights.bin.
void writeModelFolder(const std::string& folder, std::string_view text, const ByteRuns& weights);

}  // namespace weft::manifest
