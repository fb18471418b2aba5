#include "formats/tfjs/weights_leftovers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <vector>

#include "formats/files/draft.h"

namespace weft::manifest {
namespace {

constexpr size_t kTagLength = 16;
constexpr std::string_view kInterimPrefix = "weft-save-";

using Paths = std::vector<std::filesystem::path>;
using FilesByTag = std::map<std::string, Paths>;

bool isTag(std::string_view text) {
  return text.size() == kTagLength && text.find_first_not_of("0123456789abcdef") == text.npos;
}

std::optional<std::string> tagOfInterim(const std::filesystem::path& file) {
  const std::string stem = file.stem().string();
  if (!stem.starts_with(kInterimPrefix)) return {};
  std::string tag = stem.substr(kInterimPrefix.size());
  if (!isTag(tag) || (file.extension() != ".bin" && file.extension() != ".json")) return {};
  return tag;
}

bool startsLikeJson(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  return first != text.npos && (text[first] == '{' || text[first] == '[');
}

/// A copy of a manifest may have any name, and may be damaged or half edited. So whatever starts
/// like JSON is searched for the tags, and not parsed.
void spareThoseNamedIn(const std::filesystem::path& path, FilesByTag& unneeded) try {
  constexpr uint64_t kPieceBytes = 16384;
  const RegularFile file(path);
  std::string piece;
  for (uint64_t offset = 0; offset < file.size() && !unneeded.empty(); offset += kPieceBytes) {
    piece.resize(std::min<uint64_t>(kPieceBytes + kTagLength, file.size() - offset));
    file.read(offset, piece);
    if (offset == 0 && !startsLikeJson(piece)) return;
    std::erase_if(unneeded, [&](const auto& each) { return piece.find(each.first) != piece.npos; });
  }
} catch (const Error&) {
  // Another user's manifest could name any of them.
  if (path.filename().string().find(".json") != std::string::npos) unneeded.clear();
}

Paths regularFilesIn(const std::filesystem::path& folder) {
  Paths files;
  std::error_code error;
  std::error_code ignored;
  for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    if (each->is_regular_file(ignored)) files.push_back(each->path());
  }
  // Half a list could lack a manifest.
  return error ? Paths() : files;
}

}  // namespace

std::string freshTag() {
  std::random_device random;
  return fmt::format("{:0{}x}", std::uniform_int_distribution<uint64_t>()(random), kTagLength);
}

std::string shardName(std::string_view stem, std::string_view tag, size_t group, size_t shard,
                      size_t shardCount) {
  return fmt::format("{}.{}-group{}-shard{}of{}.bin", stem, tag, group, shard, shardCount);
}

std::optional<std::string> stemOfShard(const std::string& name) {
  const size_t end = name.rfind("-group");
  if (end == std::string::npos || end <= kTagLength) return {};
  const size_t dot = end - kTagLength - 1;
  int length = 0;
  std::sscanf(&name[end], "-group%*[0-9]-shard%*[0-9]of%*[0-9].bin%n", &length);
  const bool isShard = name[dot] == '.' && isTag(name.substr(dot + 1, kTagLength)) &&
                       end + length == name.size() && name.find('/') == std::string::npos;
  return isShard ? std::optional(name.substr(0, dot)) : std::nullopt;
}

std::string interimName(std::string_view tag) {
  return fmt::format("{}{}.bin", kInterimPrefix, tag);
}

void removeLeftovers(const std::filesystem::path& folder, std::set<std::string> stems) {
  Paths files;
  for (const auto& file : regularFilesIn(folder)) {
    if (const auto target = removeAbandonedDraft(file)) {
      stems.insert(target->stem().string());
    } else {
      files.push_back(file);
    }
  }

  FilesByTag unneeded;
  Paths others;
  for (const auto& file : files) {
    const std::string name = file.filename().string();
    if (const auto stem = stemOfShard(name)) {
      if (stems.contains(*stem))
        unneeded[name.substr(stem->size() + 1, kTagLength)].push_back(file);
    } else if (const auto tag = tagOfInterim(file)) {
      unneeded[*tag].push_back(file);
    } else {
      others.push_back(file);
    }
  }
  for (const auto& file : others) {
    if (!unneeded.empty()) spareThoseNamedIn(file, unneeded);
  }

  std::error_code ignored;
  for (const auto& [tag, ofOneSave] : unneeded) {
    for (const auto& file : ofOneSave) std::filesystem::remove(file, ignored);
  }
}

}  // namespace weft::manifest
