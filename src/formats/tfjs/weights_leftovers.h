// The names that saves give to their files, and removing those files once nothing needs them.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace weft::manifest {

/// Sixteen random hexadecimal digits, which set one save's files apart from every other's.
std::string freshTag();

/// For model.json, whose stem is "model", a name like model.TAG-group1-shard1of2.bin.
std::string shardName(std::string_view stem, std::string_view tag, size_t group, size_t shard,
                      size_t shardCount);

/// The stem in such a name, or nothing for any other name.
std::optional<std::string> stemOfShard(const std::string& name);

/// weft-save-TAG.bin, under which weights wait while weights.bin is replaced.
std::string interimName(std::string_view tag);

/// Removes what killed saves have left in a folder, and the shards with one of these stems, but no
/// file that a manifest there names. The caller holds the folder's lock. What can't go stays.
void removeLeftovers(const std::filesystem::path& folder, std::set<std::string> stems);

}  // namespace weft::manifest
