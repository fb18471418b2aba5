#include "formats/tfjs/weights_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/fail.h"
#include "formats/files/file.h"
#include "formats/tfjs/weights_codec.h"

namespace weft::manifest {
namespace {

/// "a.bin has 5", or "its 2 files have 7; a.bin has 5; b.bin has 2".
std::string describeSizes(const std::vector<Shard>& shards, uint64_t total) {
  constexpr size_t kMostListed = 100;
  std::string text =
      shards.size() == 1 ? "" : fmt::format("its {} files have {}", shards.size(), total);
  for (const Shard& shard : std::span(shards).first(std::min(shards.size(), kMostListed))) {
    text += fmt::format("{}{} has {}", text.empty() ? "" : "; ", shard.path.string(), shard.size);
  }
  return text;
}

/// Finds the shards of one manifest.
class ShardFinder {
 public:
  explicit ShardFinder(const std::string& manifest)
      : manifest_(manifest),
        folders_{resolvedPath(manifest_.parent_path() / "."),
                 resolvedPath(manifest_).parent_path()} {}

  StoredGroup find(const Group& group) {
    StoredGroup stored{group.entries, {}, byteOffsets(group.entries, {})};
    const bool isLeast = hasStrings(group.entries);
    uint64_t found = 0;
    const auto refuse = [&](std::string_view files) {
      fail(manifest_.string(), "its weights need {}{} bytes, but {}",
           isLeast && stored.size() > found ? "at least " : "", stored.size(), files);
    };

    for (const std::string& name : group.paths) {
      const auto path = pathOf(name);
      std::error_code error;
      if (!std::filesystem::exists(path, error) && !error)
        refuse(path.string() + " does not exist");
      stored.shards.push_back({path, found, claim(RegularFile(path), name)});
      found += stored.shards.back().size;
    }
    if (isLeast && found >= stored.size()) {
      std::string bytes(found, '\0');
      stored.read(0, bytes);
      stored.offsets = byteOffsets(group.entries, bytes);
    }
    if (found != stored.size()) refuse(describeSizes(stored.shards, found));
    return stored;
  }

 private:
  /// If the manifest is a symbolic link, a shard is beside the link or else beside its target, and
  /// may be a link into either folder: caches and mounted volumes keep models so.
  std::filesystem::path pathOf(const std::string& name) const {
    const auto beside = manifest_.parent_path() / name;
    std::error_code ignored;
    const bool isBeside = std::filesystem::exists(beside, ignored) || folders_[0] == folders_[1];
    auto shard = isBeside ? beside : folders_[1] / name;
    const auto real = resolvedPath(shard);
    const auto holdsIt = [&](const std::filesystem::path& folder) {
      return std::mismatch(folder.begin(), folder.end(), real.begin(), real.end()).first ==
             folder.end();
    };
    if (std::ranges::none_of(folders_, holdsIt)) {
      fail(manifest_.string(), "'{}' is a link to a file outside the manifest's folder", name);
    }
    return shard;
  }

  /// A file's size. Weights must take about the room in memory that they do on disk, so no name
  /// may come twice. Two may lead to one file, since caches link shards that are alike, but not
  /// often.
  uint64_t claim(const RegularFile& file, const std::string& name) {
    constexpr uint64_t kAllowance = 16 << 20;
    if (file.size() > 0 && !names_.insert(std::filesystem::path(name).lexically_normal()).second) {
      fail(manifest_.string(), "it lists '{}' more than once", name);
    }
    const auto [first, isNew] = files_.emplace(file.identity(), name);
    (isNew ? distinctBytes_ : repeatedBytes_) += file.size();
    if (repeatedBytes_ > distinctBytes_ + kAllowance) {
      fail(manifest_.string(),
           "it lists one file too many times, under names such as '{}' and '{}'", first->second,
           name);
    }
    return file.size();
  }

  std::filesystem::path manifest_;
  std::array<std::filesystem::path, 2> folders_;
  std::set<std::string> names_;
  std::map<std::pair<dev_t, ino_t>, std::string> files_;  ///< The first name of each.
  uint64_t distinctBytes_ = 0;
  uint64_t repeatedBytes_ = 0;
};

StoredModel findStored(const std::string& path, std::string text) {
  const auto listed = parse(text, path);
  StoredModel model{std::move(text), std::nullopt};
  if (!listed) return model;
  model.groups.emplace();
  ShardFinder finder(path);
  for (const Group& group : *listed) model.groups->push_back(finder.find(group));
  return model;
}

}  // namespace

void StoredGroup::read(uint64_t offset, std::span<char> into) const {
  auto shard = std::ranges::partition_point(
      shards, [&](const Shard& each) { return each.start + each.size <= offset; });
  for (; !into.empty(); ++shard) {
    const uint64_t skipped = offset - shard->start;
    const auto count = static_cast<size_t>(std::min<uint64_t>(shard->size - skipped, into.size()));
    RegularFile(shard->path).read(skipped, into.first(count));
    offset += count;
    into = into.subspan(count);
  }
}

// A save replaces the manifest before it touches any weights that the old one names. So what was
// read, or refused, stands if the manifest is still the same file.
void readStored(const std::string& path, const std::function<void(const StoredModel&)>& read) {
  constexpr int kMostAttempts = 100;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const RegularFile file(path);
    try {
      read(findStored(path, file.readAll()));
      if (file.descriptor().isAt(path)) return;
    } catch (const Error&) {
      if (file.descriptor().isAt(path)) throw;
    }
  }
  fail(path, "it was replaced during each of {} attempts to load it", kMostAttempts);
}

NamedTensors decodeAll(const StoredModel& model, std::string_view source) {
  NamedTensors weights;
  if (!model.groups) return weights;
  for (const StoredGroup& group : *model.groups) {
    for (size_t i = 0; i < group.entries.size(); ++i) {
      const auto read = [&](std::span<char> into) { group.read(group.offsets[i], into); };
      const uint64_t size = group.offsets[i + 1] - group.offsets[i];
      weights.push_back({group.entries[i].name, decode(group.entries[i], size, read, source)});
    }
  }
  return weights;
}

}  // namespace weft::manifest
