// The system's files, as the readers and writers of every format use them.
#pragma once

#include <sys/stat.h>
#include <weft/error.h>

#include <filesystem>
#include <span>
#include <string>
#include <utility>

namespace weft {

/// An error that the system gave.
struct FileError : Error {
  /// Reads "subject: it can't be read: No such file or directory", if the action is "read".
  FileError(std::string_view subject, std::string_view action, int errorNumber);

  int number;  ///< As in errno.
};

/// An open file, or -1. It is closed when this goes.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool isOpen() const { return number_ >= 0; }

  /// Whether the path leads to this very file.
  bool isAt(const std::filesystem::path& path) const;

 private:
  int number_;
};

/// A regular file, open for reading. Anything else is refused: a pipe or a device may never end.
class RegularFile {
 public:
  explicit RegularFile(const std::filesystem::path& path);

  const Descriptor& descriptor() const { return descriptor_; }
  uint64_t size() const { return status_.st_size; }

  /// The same for every name and link that the file has.
  std::pair<dev_t, ino_t> identity() const { return {status_.st_dev, status_.st_ino}; }

  /// Fills `into` with the bytes from this offset on. The file must have that many.
  void read(uint64_t offset, std::span<char> into) const;
  std::string readAll() const;

 private:
  void readAlone(uint64_t offset, std::span<char> into) const;

  std::string path_;
  Descriptor descriptor_;
  struct stat status_ {};
};

/// Absolute, and through any symbolic links, even one whose target doesn't exist yet.
std::filesystem::path resolvedPath(const std::filesystem::path& path);

/// Waits until the folder's list of files is on the disk, where the system has a way to.
void syncFolder(const std::filesystem::path& folder);

}  // namespace weft
