#include "formats/tfjs/weights_writer.h"

#include <algorithm>

#include "base/fail.h"
#include "formats/files/folder_lock.h"
#include "formats/tfjs/weights_codec.h"
#include "formats/tfjs/weights_leftovers.h"

namespace weft::manifest {
namespace {

/// Runs a save, and removes leftovers both before it, to make room, and after it, however it ends.
void tidily(const std::filesystem::path& folder, const std::set<std::string>& stems,
            const std::function<void()>& save) {
  const auto tidy = [&] {
    // If the power fails, the manifest that comes back must be one whose files are still there.
    syncFolder(folder);
    removeLeftovers(folder, stems);
  };
  tidy();
  try {
    save();
  } catch (...) {
    tidy();
    throw;
  }
  tidy();
}

void writeNew(const std::filesystem::path& file, const std::optional<Permissions>& permissions,
              const ByteRuns& bytes, const std::string& subject) {
  Draft draft(file, permissions, subject);
  draft.write(bytes);
  draft.commit();
}

/// The bytes of each shard, of which there is at least one.
std::vector<ByteRuns> cutIntoShards(const ByteRuns& runs, uint64_t shardBytes) {
  std::vector<ByteRuns> shards(1);
  uint64_t room = shardBytes;
  for (std::string_view bytes : runs) {
    while (!bytes.empty()) {
      if (room == 0) {
        shards.emplace_back();
        room = shardBytes;
      }
      const auto count = static_cast<size_t>(std::min<uint64_t>(room, bytes.size()));
      shards.back().push_back(bytes.substr(0, count));
      bytes.remove_prefix(count);
      room -= count;
    }
  }
  return shards;
}

/// What a sharded save takes over from the model that it replaces.
struct Replaced {
  std::string text;             ///< Empty if there is none.
  std::set<std::string> stems;  ///< Of its shards, which keep theirs if a manifest is renamed.
  std::optional<Permissions> ofManifest;
  std::optional<Permissions> ofShards;

  Replaced(const std::filesystem::path& target, const std::string& subject)
      : stems{target.stem().string()}, ofManifest(permissionsOf(target)), ofShards(ofManifest) {
    expectReplaceable(target, subject);
    if (!ofManifest) return;
    text = RegularFile(target).readAll();
    for (const Group& group : groups()) {
      for (const std::string& name : group.paths) note(target.parent_path(), name);
    }
  }

 private:
  std::vector<Group> groups() const try {
    return parse(text, "").value_or(std::vector<Group>());
  } catch (const Error&) {
    return {};  // A damaged manifest can be replaced too.
  }

  void note(const std::filesystem::path& folder, const std::string& name) {
    const auto shard = folder / name;
    // Files that another program named are left as they are.
    if (const auto stem = stemOfShard(name)) {
      expectReplaceable(shard, shard.string());
      stems.insert(*stem);
    }
    // Nobody may read the new weights who could not read all of the old.
    if (auto permissions = permissionsOf(shard)) {
      permissions->mode = (permissions->mode | S_IWUSR) & ofShards->mode;
      ofShards = std::move(permissions);
    }
  }
};

void expectWeightsToFit(std::string_view text, const ByteRuns& weights, const std::string& folder) {
  const std::vector<Entry> entries = parse(text, folder).value().at(0).entries;
  // Only the length of a string depends on the bytes.
  const std::string bytes = hasStrings(entries) ? joined(weights) : "";
  const uint64_t given = totalSize(weights);
  const uint64_t needed = byteOffsets(entries, bytes).back();
  if (needed != given)
    fail(folder, "the weights to save need {} bytes, but have {}", needed, given);
}

/// A new folder's own name must reach the disk too.
void makeFolder(const std::filesystem::path& folder, const std::string& subject) {
  std::error_code error;
  if (std::filesystem::is_directory(folder, error)) return;
  makeFolder(folder.parent_path(), subject);
  std::filesystem::create_directory(folder, error);
  if (error) throw FileError(subject, "made a folder", error.value());
  syncFolder(folder.parent_path());
}

}  // namespace

// The old shards are untouched until the manifest has been replaced, in one step.
void writeSharded(const std::string& path, const std::vector<EncodedGroup>& groups,
                  uint64_t shardBytes) {
  const auto target = resolvedPath(path);
  const auto folder = target.parent_path();
  const FolderLock lock(folder, path);
  const Replaced replaced(target, path);
  tidily(folder, replaced.stems, [&] {
    Draft draft(target, replaced.ofManifest, path);
    draft.reveal();
    const std::string tag = freshTag();
    std::vector<Group> listed;
    for (const auto& [entries, bytes] : groups) {
      std::vector<std::string>& names = listed.emplace_back(Group{{}, entries}).paths;
      const std::vector<ByteRuns> shards = cutIntoShards(bytes, shardBytes);
      for (const ByteRuns& shard : shards) {
        names.push_back(
            shardName(target.stem().string(), tag, listed.size(), names.size() + 1, shards.size()));
        writeNew(folder / names.back(), replaced.ofShards, shard, path);
      }
    }
    draft.write({format(listed, replaced.text, path)});
    syncFolder(folder);
    draft.commit();
  });
}

// Two files can't be renamed at once. So model.json first names the new weights under another name,
// which switches models in one step and leaves weights.bin free to be replaced.
void writeModelFolder(const std::string& folder, std::string_view text, const ByteRuns& weights) {
  expectWeightsToFit(text, weights, folder);
  const auto real = resolvedPath(folder);
  makeFolder(real, folder);
  const std::string modelPath = real / "model.json";
  const std::string weightsPath = real / "weights.bin";
  const FolderLock lock(real, modelPath);
  expectReplaceable(modelPath, modelPath);
  expectReplaceable(weightsPath, weightsPath);
  const auto ofModel = permissionsOf(modelPath);
  auto ofWeights = permissionsOf(weightsPath);
  if (!ofWeights) ofWeights = Replaced(modelPath, modelPath).ofShards;

  tidily(real, {}, [&] {
    const std::string interim = interimName(freshTag());
    Draft newWeights(weightsPath, ofWeights, weightsPath);
    newWeights.write(weights);
    Draft interimModel(modelPath, ofModel, modelPath);
    interimModel.write({withOneShard(text, interim)});
    Draft newModel(modelPath, ofModel, modelPath);
    newModel.write({text});
    if (!newWeights.linkAs(real / interim))
      writeNew(real / interim, ofWeights, weights, weightsPath);
    for (Draft* draft : {&interimModel, &newWeights, &newModel}) {
      syncFolder(real);  // Each step reaches the disk before the next, in case the power fails.
      draft->commit();
    }
  });
}

}  // namespace weft::manifest
