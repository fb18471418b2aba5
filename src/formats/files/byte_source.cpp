#include "formats/files/byte_source.h"

#include <sys/mman.h>
#include <weft/io.h>

#include <cerrno>

#include "formats/files/file.h"

namespace weft {
namespace {

ByteSource sourceOfFile(const std::shared_ptr<const RegularFile>& file, const std::string& path) {
  return {path, file->size(),
          [file](uint64_t offset, std::span<char> into) { file->read(offset, into); }};
}

}  // namespace

ByteSource ByteSource::of(std::string_view bytes, std::string_view name) {
  return {std::string(name), bytes.size(), [bytes](uint64_t offset, std::span<char> into) {
            bytes.copy(into.data(), into.size(), static_cast<size_t>(offset));
          }};
}

ByteSource ByteSource::open(const std::string& path) {
  std::error_code isMissing;
  if (std::filesystem::is_regular_file(path, isMissing)) {
    return sourceOfFile(std::make_shared<RegularFile>(path), path);
  }
  const auto bytes = std::make_shared<std::string>(readFile(path));
  return {path, bytes->size(), [bytes](uint64_t offset, std::span<char> into) {
            bytes->copy(into.data(), into.size(), static_cast<size_t>(offset));
          }};
}

ByteSource ByteSource::map(const std::string& path) {
  const auto file = std::make_shared<RegularFile>(path);
  ByteSource source = sourceOfFile(file, path);
  if (source.size == 0) return source;
  if (!std::in_range<size_t>(source.size)) throw FileError(path, "mapped", EFBIG);
  const auto size = static_cast<size_t>(source.size);
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file->descriptor().get(), 0);
  if (memory == MAP_FAILED) throw FileError(path, "mapped", errno);
  source.mapping.reset(static_cast<char*>(memory), [size](char* start) { munmap(start, size); });
  return source;
}

}  // namespace weft
