#include "formats/files/draft.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace weft {
namespace {

constexpr std::string_view kDraftMark = ".weft-";
/// Only through here can a file without a name be given one.
constexpr const char* kOpenFiles = "/proc/self/fd";

Descriptor openUnnamed([[maybe_unused]] const std::filesystem::path& folder,
                       [[maybe_unused]] mode_t mode) {
#ifdef __linux__
  if (access(kOpenFiles, F_OK) == 0) {
    return Descriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  }
#endif
  return Descriptor();
}

/// Any other error means that the file system has no locks.
bool isLockedByAnother(const Descriptor& file) {
  return flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

uint64_t totalSize(const ByteRuns& runs) {
  uint64_t total = 0;
  for (const std::string_view bytes : runs) total += bytes.size();
  return total;
}

std::string joined(const ByteRuns& runs) {
  std::string all;
  all.reserve(totalSize(runs));
  for (const std::string_view bytes : runs) all += bytes;
  return all;
}

Draft::Draft(std::filesystem::path target, const std::optional<Permissions>& permissions,
             std::string subject)
    : target_(std::move(target)), subject_(std::move(subject)) {
  const mode_t mode = permissions ? 0600 : 0666;
  file_ = openUnnamed(target_.parent_path(), mode);
  if (file_.isOpen()) {
    flock(file_.get(), LOCK_EX);
  } else {
    takeName([&](const std::filesystem::path& name) {
      const int number = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      if (number < 0) return false;
      file_ = Descriptor(number);
      // Until it was locked, another writer could take it for abandoned.
      const bool isOurs = !isLockedByAnother(file_) && file_.isAt(name);
      errno = EEXIST;
      return isOurs;
    });
  }
  if (permissions) grant(file_, *permissions);
}

Draft::~Draft() {
  if (!name_.empty()) unlink(name_.c_str());
}

void Draft::write(const ByteRuns& runs) {
  for (std::string_view bytes : runs) {
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) throw FileError(subject_, "written", errno);
      if (count > 0) bytes.remove_prefix(count);
    }
  }
  if (fsync(file_.get()) != 0) throw FileError(subject_, "written", errno);
}

void Draft::reveal() {
  if (name_.empty()) takeName([&](const std::filesystem::path& name) { return linkAs(name); });
}

bool Draft::linkAs(const std::filesystem::path& name) const {
  const std::string own =
      name_.empty() ? fmt::format("{}/{}", kOpenFiles, file_.get()) : name_.string();
  return linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void Draft::commit() {
  if (name_.empty() && linkAs(target_)) return;
  // Only renaming can replace a file.
  reveal();
  if (std::rename(name_.c_str(), target_.c_str()) != 0) throw FileError(subject_, "written", errno);
  name_.clear();
}

void Draft::takeName(const std::function<bool(const std::filesystem::path&)>& create) {
  constexpr size_t kLongestKept = 230;  // A name has at most 255 bytes.
  constexpr int kMostDrafts = 10000;
  const std::string kept = target_.filename().string().substr(0, kLongestKept);
  for (int number = 0; number < kMostDrafts; ++number) {
    auto name = target_.parent_path() / fmt::format(".{}{}{}.tmp", kept, kDraftMark, number);
    removeAbandonedDraft(name);
    if (create(name)) return name_.swap(name);
    if (errno != EEXIST) break;
  }
  throw FileError(subject_, "written", errno);
}

void replaceFile(const std::string& path, const ByteRuns& runs) {
  const auto target = resolvedPath(path);
  expectReplaceable(target, path);
  Draft draft(target, permissionsOf(target), path);
  draft.write(runs);
  draft.commit();
  syncFolder(target.parent_path());
}

std::optional<std::filesystem::path> removeAbandonedDraft(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  const size_t mark = name.rfind(kDraftMark);
  if (!name.starts_with('.') || mark == std::string::npos) return {};
  const size_t end = name.find_first_not_of("0123456789abcdef", mark + kDraftMark.size());
  if (end == std::string::npos || name.substr(end) != ".tmp") return {};
  // Over NFS, only a file that is open for writing can be locked.
  const Descriptor file(open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  const bool isAbandoned =
      file.isOpen() && flock(file.get(), LOCK_EX | LOCK_NB) == 0 && file.isAt(path);
  if (!isAbandoned || unlink(path.c_str()) != 0) return {};
  return name.substr(0, mark).erase(0, 1);
}

}  // namespace weft
