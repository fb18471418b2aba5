#include "io/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weft/io.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <tuple>

#include "base/fail.h"

namespace weft {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void failTo(std::string_view action, const std::string& path, int error) {
  fail(path, "it can't be {}: {}", action, std::generic_category().message(error));
}

/// Whether all the bytes reached the disk. If not, errno says why.
bool storeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return fsync(descriptor) == 0;
}

}  // namespace

std::filesystem::path resolvedPath(const std::filesystem::path& path) {
  constexpr int kMostLinks = 40;  // As in Linux.
  std::error_code error;
  std::filesystem::path real = std::filesystem::absolute(path, error);
  for (int links = 0; links < kMostLinks && !error; ++links) {
    real = std::filesystem::weakly_canonical(real, error);
    std::error_code isNoLink;
    const auto next = std::filesystem::read_symlink(real, isNoLink);
    if (isNoLink && !error) return real;
    real = real.parent_path() / next;
  }
  failTo("reached", path.string(), error ? error.value() : ELOOP);
}

std::string readFile(const std::string& path) try {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rbe"));
  if (!file) failTo("read", path, errno);
  std::string bytes;
  struct stat status {};
  if (fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode))
    bytes.reserve(status.st_size);
  std::array<char, 65536> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) failTo("read", path, errno);
  return bytes;
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

void writeFile(const std::string& path, std::string_view bytes) {
  const auto target = resolvedPath(path);
  struct stat old {};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) fail(path, "it can't be written: it is not a regular file");
  // Renaming would ask only for the folder's permission.
  if (exists && access(target.c_str(), W_OK) != 0) failTo("written", path, errno);

  // Beside the target, so that renaming stays on one file system.
  const auto draft = target.parent_path() / fmt::format(".weft-{:08x}.tmp", std::random_device()());
  const int descriptor =
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (descriptor < 0) failTo("written", path, errno);
  if (exists) {
    // Each of these is kept if this user and this file system allow it.
    std::ignore = fchown(descriptor, -1, old.st_gid);
    std::ignore = fchown(descriptor, old.st_uid, -1);
    std::ignore = fchmod(descriptor, old.st_mode & 0777);
  }
  int error = storeAll(descriptor, bytes) ? 0 : errno;
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  std::remove(draft.c_str());
  failTo("written", path, error);
}

}  // namespace weft
