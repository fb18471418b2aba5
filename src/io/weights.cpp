// Finding, checking and replacing the files of a set of weights.
#include <fmt/format.h>
#include <weft/io.h>
#include <weft/weights.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <random>
#include <set>

#include "base/fail.h"
#include "base/shape.h"
#include "engine/variable.h"
#include "io/file.h"
#include "io/weights_codec.h"

namespace weft {
namespace {

using Path = std::filesystem::path;

/// A save of model.json names its shards like model.TAG-group1-shard1of2.bin, with a random tag.
constexpr size_t kTagLength = 16;

/// If the manifest is a symbolic link, a shard is beside the link or else beside its target.
Path findShard(const Path& manifest, const std::string& name) {
  const Path beside = manifest.parent_path() / name;
  const std::array folders{resolvedPath(manifest.parent_path() / "."),
                           resolvedPath(manifest).parent_path()};
  std::error_code ignored;
  const bool isBeside = std::filesystem::exists(beside, ignored) || folders[0] == folders[1];
  Path shard = isBeside ? beside : folders[1] / name;
  const Path real = resolvedPath(shard);
  const auto holdsIt = [&](const Path& folder) {
    return std::mismatch(folder.begin(), folder.end(), real.begin(), real.end()).first ==
           folder.end();
  };
  if (std::ranges::none_of(folders, holdsIt)) {
    fail(manifest.string(), "'{}' is a link to a file outside the manifest's folder", name);
  }
  return shard;
}

/// The bytes that a group takes, or if it has strings that `bytes` doesn't cover, the least it can.
uint64_t bytesNeeded(const manifest::Group& group, std::string_view bytes) {
  constexpr uint64_t kBeyondAnyFile = uint64_t{1} << 62;
  uint64_t total = 0;
  for (const manifest::Entry& entry : group.entries) {
    const auto rest = bytes.substr(std::min<uint64_t>(total, bytes.size()));
    total = std::min(total + manifest::byteCount(entry, rest), kBeyondAnyFile);
  }
  return total;
}

/// A group's files end to end, once they are known to have just the length that it needs.
std::string readShards(const std::string& path, const manifest::Group& group) {
  const bool hasStrings =
      std::ranges::count(group.entries, DType::string, &manifest::Entry::dtype) > 0;
  uint64_t needed = bytesNeeded(group, {});
  const auto refuse = [&](std::string_view files, uint64_t found) {
    fail(path, "its weights need {}{} bytes, but {}",
         hasStrings && needed > found ? "at least " : "", needed, files);
  };

  std::vector<Path> shards;
  shards.reserve(group.paths.size());
  std::string sizes;
  uint64_t found = 0;
  for (const std::string& name : group.paths) {
    const Path& shard = shards.emplace_back(findShard(path, name));
    std::error_code error;
    const uint64_t size = std::filesystem::file_size(shard, error);
    if (error) refuse(fmt::format("{} gives 0: {}", shard.string(), error.message()), 0);
    sizes += fmt::format("{}{} has {}", sizes.empty() ? "" : ", ", shard.string(), size);
    found += size;
  }
  if (shards.size() != 1) {
    sizes =
        fmt::format("{} files have {}{}{}", shards.size(), found, sizes.empty() ? "" : ": ", sizes);
  }
  if (found < needed || (found > needed && !hasStrings)) refuse(sizes, found);

  std::string bytes;
  bytes.reserve(found);
  for (const Path& shard : shards) bytes += readFile(shard.string());
  needed = bytesNeeded(group, bytes);
  if (bytes.size() != needed) refuse(sizes, bytes.size());
  return bytes;
}

NamedTensors readListed(const std::string& path, std::string_view text) {
  NamedTensors weights;
  for (const manifest::Group& group : manifest::parse(text, path)) {
    const std::string bytes = readShards(path, group);
    std::string_view rest = bytes;
    for (const manifest::Entry& entry : group.entries) {
      const auto count = static_cast<size_t>(manifest::byteCount(entry, rest));
      weights.push_back({entry.name, manifest::decode(entry, rest.substr(0, count))});
      rest.remove_prefix(count);
    }
  }
  return weights;
}

/// Files that are removed when this goes.
struct Disposable : std::vector<Path> {
  ~Disposable() {
    std::error_code ignored;
    for (const Path& file : *this) std::filesystem::remove(file, ignored);
  }
};

/// The manifest that a save replaces.
struct Replaced {
  std::string text;  ///< Empty if there is none.
  std::vector<Path> ownShards;

  explicit Replaced(const Path& target) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(target, ignored)) return;
    text = readFile(target.string());
    std::vector<manifest::Group> groups;
    try {
      groups = manifest::parse(text, target.string());
    } catch (const Error&) {
      return;  // Then no shard is known to be its own.
    }
    // Files that were named in any other way may be another manifest's too.
    const std::string stem = target.stem().string() + '.';
    for (const manifest::Group& group : groups) {
      for (const std::string& name : group.paths) {
        if (name.starts_with(stem) && name.rfind("-group") == stem.size() + kTagLength &&
            name.find('/') == std::string::npos) {
          ownShards.push_back(target.parent_path() / name);
        }
      }
    }
  }
};

std::string nameInFile(const Variables& variables, size_t index) {
  return variables[index].name().empty() ? std::to_string(index) : variables[index].name();
}

}  // namespace

NamedTensors readWeights(const std::string& path) try {
  std::string text = readFile(path);
  while (true) {
    try {
      return readListed(path, text);
    } catch (const Error&) {
      // A save in the meantime has taken away the shards that this text names.
      std::error_code ignored;
      if (!std::filesystem::is_regular_file(path, ignored)) throw;
      std::string latest = readFile(path);
      if (latest == text) throw;
      text = std::move(latest);
    }
  }
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

// The shards get new names, so the old set is whole until the manifest is replaced, in one step.
void writeWeightGroups(const std::string& path, const std::vector<NamedTensors>& groups,
                       const WeightsOptions& options) try {
  if (options.shardBytes < 1) {
    fail(path, "shardBytes must be at least 1, but is {}", options.shardBytes);
  }
  const Path target = resolvedPath(path);
  const Replaced replaced(target);
  std::random_device random;
  const uint64_t tag = std::uniform_int_distribution<uint64_t>()(random);
  const std::string prefix = fmt::format("{}.{:0{}x}", target.stem().string(), tag, kTagLength);

  Disposable unlisted;
  std::vector<manifest::Group> listed;
  listed.reserve(groups.size());
  std::set<std::string_view> names;
  for (const NamedTensors& weights : groups) {
    manifest::Group& group = listed.emplace_back();
    std::string bytes;
    for (const NamedTensor& weight : weights) {
      if (!names.insert(weight.name).second) fail(path, "two weights are named '{}'", weight.name);
      group.entries.push_back(manifest::encode(weight, options.quantization, bytes, path));
    }
    const int64_t shardBytes = std::min<int64_t>(options.shardBytes, std::ssize(bytes) + 1);
    const int64_t count = std::max<int64_t>(ceilDiv(std::ssize(bytes), shardBytes), 1);
    for (int64_t i = 0; i < count; ++i) {
      const std::string& name = group.paths.emplace_back(
          fmt::format("{}-group{}-shard{}of{}.bin", prefix, listed.size(), i + 1, count));
      const Path& shard = unlisted.emplace_back(target.parent_path() / name);
      writeFile(shard.string(), std::string_view(bytes).substr(i * shardBytes, shardBytes));
    }
  }
  writeFile(path, manifest::format(listed, replaced.text, path));
  unlisted.assign(replaced.ownShards.begin(), replaced.ownShards.end());
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

void writeWeights(const std::string& path, const NamedTensors& weights,
                  const WeightsOptions& options) {
  writeWeightGroups(path, {weights}, options);
}

void saveVariables(const std::string& path, const Variables& variables,
                   const WeightsOptions& options) {
  NamedTensors weights;
  weights.reserve(variables.size());
  for (size_t i = 0; i < variables.size(); ++i) {
    weights.push_back({nameInFile(variables, i), variables[i]});
  }
  writeWeights(path, weights, options);
}

void loadVariables(const std::string& path, const Variables& variables) {
  std::map<std::string, Tensor> weights;
  for (const auto& [name, tensor] : readWeights(path)) weights.emplace(name, tensor);
  for (size_t i = 0; i < variables.size(); ++i) {
    const std::string name = nameInFile(variables, i);
    if (!weights.contains(name)) fail(path, "it has no weight named '{}'", name);
    expectFit(path, fmt::format("weight '{}'", name), weights[name], variables[i]);
  }
  for (size_t i = 0; i < variables.size(); ++i)
    variables[i].assign(weights[nameInFile(variables, i)]);
}

}  // namespace weft
