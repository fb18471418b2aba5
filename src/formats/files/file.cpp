#include "formats/files/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <weft/io.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/fail.h"
#include "base/threads/pool.h"
#include "formats/files/draft.h"

namespace weft {
namespace {

/// The system would take a zero byte for the end, and so find another file.
void expectPath(const std::string& path) {
  const size_t end = path.find('\0');
  if (end != std::string::npos) fail(path.substr(0, end), "its path has a zero byte");
}

Descriptor openToRead(const std::string& path, int flags) {
  expectPath(path);
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | flags));
  if (!file.isOpen()) throw FileError(path, "read", errno);
  return file;
}

}  // namespace

FileError::FileError(std::string_view subject, std::string_view action, int errorNumber)
    : Error(subject, fmt::format("it can't be {}: {}", action,
                                 std::generic_category().message(errorNumber))),
      number(errorNumber) {}

Descriptor::~Descriptor() {
  if (isOpen()) close(number_);
}

bool Descriptor::isAt(const std::filesystem::path& path) const {
  struct stat own {};
  struct stat named {};
  return fstat(number_, &own) == 0 && stat(path.c_str(), &named) == 0 &&
         own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
RegularFile::RegularFile(const std::filesystem::path& path)
    : path_(path.string()), descriptor_(openToRead(path_, O_NONBLOCK)) {
  if (fstat(descriptor_.get(), &status_) != 0) throw FileError(path_, "read", errno);
  if (S_ISDIR(status_.st_mode)) fail(path_, "it is a directory, but must be a file");
  if (!S_ISREG(status_.st_mode)) fail(path_, "it is not a regular file");
}

void RegularFile::read(uint64_t offset, std::span<char> into) const {
  // Faulting in fresh memory and copying to it are most of the time that a model takes to load.
  constexpr int64_t kPiece = 128 << 10;
  const int64_t size = std::ssize(into);
  parallelFor(std::max<int64_t>(size / kPiece, 1), kPiece, [&](int64_t begin, int64_t end) {
    const int64_t stop = end < size / kPiece ? end * kPiece : size;
    readAlone(offset + begin * kPiece, into.first(stop).subspan(begin * kPiece));
  });
}

void RegularFile::readAlone(uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t count = pread(descriptor_.get(), into.data(), into.size(), offset);
    if (count == 0) fail(path_, "it shrank to {} bytes while it was read", offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw FileError(path_, "read", errno);
    offset += count;
    into = into.subspan(count);
  }
}

std::string RegularFile::readAll() const {
  std::string bytes(size(), '\0');
  read(0, bytes);
  return bytes;
}

std::filesystem::path resolvedPath(const std::filesystem::path& path) {
  constexpr int kMostLinks = 40;  // As in Linux.
  expectPath(path.string());
  std::error_code error;
  std::filesystem::path real = std::filesystem::absolute(path, error);
  for (int links = 0; links < kMostLinks && !error; ++links) {
    real = std::filesystem::weakly_canonical(real, error);
    std::error_code isNoLink;
    const auto next = std::filesystem::read_symlink(real, isNoLink);
    if (isNoLink && !error) return real;
    real = real.parent_path() / next;
  }
  throw FileError(path.string(), "reached", error ? error.value() : ELOOP);
}

void syncFolder(const std::filesystem::path& folder) {
  const Descriptor list(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!list.isOpen() || fsync(list.get()) == 0) return;
  const bool isUnsupported =
      errno == EINVAL || errno == ENOSYS || errno == ENOTSUP || errno == EPERM;
  if (!isUnsupported) throw FileError(folder.string(), "written", errno);
}

std::string readFile(const std::string& path) try {
  const Descriptor file = openToRead(path, 0);
  std::string bytes;
  struct stat status {};
  if (fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) bytes.reserve(status.st_size);
  std::array<char, 65536> chunk;
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count > 0) bytes.append(chunk.data(), count);
    if (count < 0 && errno != EINTR) throw FileError(path, "read", errno);
  }
  return bytes;
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

void writeFile(const std::string& path, std::string_view bytes) { replaceFile(path, {bytes}); }

}  // namespace weft
