#include <fmt/format.h>
#include <weft/npz.h>

#include <filesystem>
#include <set>

#include "formats/npz/archive.h"

namespace weft {
namespace {

/// The most that deflate can shrink anything by.
constexpr uint64_t kMostDeflated = 1032;

constexpr uint64_t kBytesForAnyFile = uint64_t{512} << 20;
constexpr uint64_t kBytesForEachByte = 100;

struct Member {
  std::string name;     ///< Of its array.
  std::string subject;  ///< What errors call it.
  zip_stat_t status;
};

/// Archivers add folders and files of their own, and macOS a ._NAME beside each NAME.
bool namesAnArray(std::string_view path) {
  return path.ends_with(npz::kArraySuffix) && !path.starts_with("__MACOSX/");
}

std::vector<Member> arraysListedIn(zip_t* archive, std::string_view source) {
  std::vector<Member> members;
  std::set<std::string_view> names;
  const int64_t count = zip_get_num_entries(archive, 0);
  for (int64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive, index, 0, &status) != 0) {
      npz::failInZip(source, "the archive is damaged", zip_get_error(archive));
    }
    std::string_view name = status.name;
    if (!namesAnArray(name)) continue;
    name.remove_suffix(npz::kArraySuffix.size());
    if (!names.insert(name).second) fail(source, "two arrays are named '{}'", name);
    members.push_back({std::string(name), fmt::format("{}: array '{}'", source, name), status});
  }
  if (count > 0 && members.empty()) fail(source, "it is a zip archive, but has no .npy file in it");
  return members;
}

/// The sizes are only what the archive claims, but no more than they say is ever inflated.
void checkSizes(const std::vector<Member>& members, uint64_t fileSize,
                const ReadNpzOptions& options, std::string_view source) {
  uint64_t unclaimed = fileSize;
  uint64_t inflated = 0;
  for (const auto& [name, subject, status] : members) {
    const bool isStored = status.comp_method == ZIP_CM_STORE;
    if (status.encryption_method != ZIP_EM_NONE) fail(subject, "it is encrypted");
    if (!isStored && status.comp_method != ZIP_CM_DEFLATE) {
      fail(subject, "it must be stored or deflated, but has zip's method {}", status.comp_method);
    }
    if (status.comp_size > unclaimed) {
      fail(subject, "it overlaps another, or goes past the end of the file");
    }
    if (status.size > status.comp_size * (isStored ? 1 : kMostDeflated)) {
      fail(subject, "its {} bytes can't hold the {} that it claims", status.comp_size, status.size);
    }
    unclaimed -= status.comp_size;
    inflated += status.size;
  }
  const int64_t limit = options.maxBytes.value_or(kBytesForAnyFile + kBytesForEachByte * fileSize);
  if (std::cmp_greater(inflated, limit)) {
    fail(source, "its {} bytes would inflate to {}, which is past the limit (maxBytes) of {}",
         fileSize, inflated, limit);
  }
}

Tensor readMember(zip_t* archive, const Member& member, bool keepDType) {
  constexpr std::string_view kProblem = "the archive is damaged";
  const npz::Owned<zip_file_t> file(zip_fopen_index(archive, member.status.index, 0));
  if (!file) npz::failInZip(member.subject, kProblem, zip_get_error(archive));
  const auto readSome = [&](std::span<char> into) {
    constexpr size_t kMostAtOnce = 1 << 20;  // Its checksum is taken while it is in the cache.
    const int64_t count = zip_fread(file.get(), into.data(), std::min(into.size(), kMostAtOnce));
    if (count < 0) npz::failInZip(member.subject, kProblem, zip_file_get_error(file.get()));
    return static_cast<size_t>(count);
  };
  const auto readNext = [&](std::span<char> into) {
    while (!into.empty()) {
      const size_t count = readSome(into);
      if (count == 0) fail(member.subject, "{}: the array is shorter than it claims", kProblem);
      into = into.subspan(count);
    }
  };
  const Tensor x = detail::streamNpy(readNext, member.status.size, {keepDType}, member.subject);
  // Only at the end does libzip compare the checksum.
  std::array<char, 1> more{};
  if (readSome(more) != 0) fail(member.subject, "{}: the array is longer than it claims", kProblem);
  return x;
}

NamedTensors npzIn(zip_source_t* bytes, uint64_t size, const ReadNpzOptions& options,
                   std::string_view source) try {
  const auto owned = npz::ownedSource(bytes);
  if (size == 0) fail(source, "the file is empty");
  const auto archive = npz::openArchive(owned, ZIP_RDONLY, source);
  const std::vector<Member> members = arraysListedIn(archive.get(), source);
  checkSizes(members, size, options, source);
  NamedTensors arrays;
  for (const Member& member : members) {
    arrays.push_back({member.name, readMember(archive.get(), member, options.keepDType)});
  }
  return arrays;
} catch (const std::bad_alloc&) {
  fail(source, "out of memory");
}

}  // namespace

NamedTensors readNpz(const std::string& path, const ReadNpzOptions& options) {
  std::error_code isNotRegular;
  const uint64_t size = std::filesystem::file_size(path, isNotRegular);
  // A pipe must be read whole, and for anything else `readFile` says what is wrong.
  if (isNotRegular || path.find('\0') != std::string::npos) {
    return decodeNpz(readFile(path), options, path);
  }
  return npzIn(zip_source_file_create(path.c_str(), 0, 0, nullptr), size, options, path);
}

NamedTensors decodeNpz(std::string_view bytes, const ReadNpzOptions& options,
                       std::string_view source) {
  return npzIn(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), bytes.size(),
               options, source);
}

}  // namespace weft
