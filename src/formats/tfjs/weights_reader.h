// Finding the files that a manifest names, and refusing those that don't fit it.
#pragma once

#include <filesystem>
#include <functional>

#include "formats/tfjs/weights_manifest.h"

namespace weft::manifest {

/// One of the files that a group of weights is cut into.
struct Shard {
  std::filesystem::path path;
  uint64_t start;  ///< Its place among the group's bytes.
  uint64_t size;
};

/// Tensors whose files have just the length that they need.
struct StoredGroup {
  std::vector<Entry> entries;
  std::vector<Shard> shards;
  std::vector<uint64_t> offsets;  ///< Where each entry starts, and where the last one ends.

  uint64_t size() const { return offsets.back(); }

  /// Fills `into` with the group's bytes from this offset on.
  void read(uint64_t offset, std::span<char> into) const;
};

struct StoredModel {
  std::string text;                                ///< Of the model.json, or the bare manifest.
  std::optional<std::vector<StoredGroup>> groups;  ///< Nothing, if it has no manifest in it.
};

/// Calls `read` with the model at `path`, and again whenever a save has replaced it meanwhile.
void readStored(const std::string& path, const std::function<void(const StoredModel&)>& read);

/// Every tensor, in the manifest's order. Errors name `source`.
NamedTensors decodeAll(const StoredModel& model, std::string_view source);

}  // namespace weft::manifest
