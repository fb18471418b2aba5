#include <fmt/format.h>
#include <weft/npz.h>

#include <deque>

#include "formats/npz/archive.h"

namespace weft {
namespace {

constexpr std::string_view kEncodeNpz = "encodeNpz";
constexpr std::string_view kUnwritten = "the archive can't be written";

zip_buffer_fragment_t fragmentOf(std::string_view bytes) {
  return {reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

/// libzip reads the parts only when the archive is closed.
void addArray(zip_t* archive, const std::string& name, const detail::NpyParts& parts,
              bool compress) {
  constexpr size_t kLongestName = UINT16_MAX - npz::kArraySuffix.size();
  constexpr uint16_t kFirstDay = 1 << 5 | 1;  // Of 1980, so that the bytes are always the same.
  constexpr int kLevel = 6;                   // zlib's default. libzip's is 9, and far slower.
  if (name.size() > kLongestName || name.find('\0') != std::string::npos) {
    fail(kEncodeNpz, "a name must have at most {} bytes, and none of them 0", kLongestName);
  }
  const std::string file = name + std::string(npz::kArraySuffix);
  if (zip_name_locate(archive, file.c_str(), 0) >= 0) {
    fail(kEncodeNpz, "two arrays are named '{}'", name);
  }
  const std::array fragments{fragmentOf(parts.header), fragmentOf(parts.data)};
  const auto source = npz::ownedSource(
      zip_source_buffer_fragment_create(fragments.data(), parts.data.empty() ? 1 : 2, 0, nullptr));
  const int64_t index = zip_file_add(archive, file.c_str(), source.get(), ZIP_FL_ENC_GUESS);
  if (index >= 0) zip_source_keep(source.get());
  const int method = compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  if (index < 0 || zip_file_set_dostime(archive, index, 0, kFirstDay, 0) != 0 ||
      zip_set_file_compression(archive, index, method, compress ? kLevel : 0) != 0) {
    npz::failInZip(kEncodeNpz, kUnwritten, zip_get_error(archive));
  }
  // libzip reads a name that isn't UTF-8 as code page 437.
  const char* kept = zip_get_name(archive, index, 0);
  if (kept == nullptr || kept != file) fail(kEncodeNpz, "the name '{}' is not text in UTF-8", name);
}

std::string contentsOf(zip_source_t* source) {
  zip_stat_t status;
  if (zip_source_stat(source, &status) == 0 && zip_source_open(source) == 0) {
    std::string bytes(status.size, '\0');
    if (zip_source_read(source, bytes.data(), bytes.size()) == std::ssize(bytes)) return bytes;
  }
  npz::failInZip(kEncodeNpz, kUnwritten, zip_source_error(source));
}

}  // namespace

std::string encodeNpz(const NamedTensors& tensors, const WriteNpzOptions& options) try {
  // libzip writes nothing for an archive with no files, which is just its closing record.
  if (tensors.empty()) return "PK\5\6" + std::string(18, '\0');
  std::deque<detail::NpyParts> arrays;
  const auto memory = npz::ownedSource(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  auto archive = npz::openArchive(memory, ZIP_TRUNCATE, kEncodeNpz);
  for (const auto& [name, x] : tensors) {
    arrays.emplace_back(x, fmt::format("{}: array '{}'", kEncodeNpz, name));
    addArray(archive.get(), name, arrays.back(), options.compress);
  }
  // Closing frees it, unless that fails.
  zip_t* const closing = archive.release();
  if (zip_close(closing) != 0) {
    archive.reset(closing);
    npz::failInZip(kEncodeNpz, kUnwritten, zip_get_error(closing));
  }
  return contentsOf(memory.get());
} catch (const std::bad_alloc&) {
  fail(kEncodeNpz, "out of memory");
}

}  // namespace weft
