#include <sys/stat.h>
#include <unistd.h>
#include <weft/io.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>

#include "base/fail.h"

namespace weft {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void failTo(std::string_view action, const std::string& path, int error) {
  fail(path, "it can't be {}: {}", action, std::generic_category().message(error));
}

}  // namespace

std::string readFile(const std::string& path) try {
  const File file(std::fopen(path.c_str(), "rb"));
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
  // Through a symbolic link, and beside the target so that renaming stays on one file system.
  std::error_code error;
  const auto target = std::filesystem::weakly_canonical(path, error);
  if (error) failTo("written", path, error.value());
  struct stat old {};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) fail(path, "it can't be written: it is not a regular file");
  const auto draft = target.parent_path() / fmt::format(".weft-{:08x}.tmp", std::random_device()());

  File file(std::fopen(draft.c_str(), "wbx"));
  if (!file) failTo("written", path, errno);
  if (exists) fchmod(fileno(file.get()), old.st_mode & 0777);
  if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0 ||
      std::fclose(file.release()) != 0 || std::rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    std::remove(draft.c_str());
    failTo("written", path, cause);
  }
}

}  // namespace weft
