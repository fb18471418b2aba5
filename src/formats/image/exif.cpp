// Only one entry of the first directory is read. libexif would follow every link between
// directories, which all but hangs it if they form loops.
#include "formats/image/exif.h"

#include <cstdint>

namespace weft::image {
namespace {

/// Exif is laid out as a TIFF file, in either byte order. What lies past its end reads as 0.
uint32_t numberInExif(std::string_view exif, uint64_t offset, int bytes) {
  if (offset + bytes > exif.size()) return 0;
  uint32_t number = 0;
  for (int i = 0; i < bytes; ++i) {
    number =
        number << 8 | static_cast<uint8_t>(exif[offset + (exif[0] == 'M' ? i : bytes - 1 - i)]);
  }
  return number;
}

/// From 1 to 8 in a sound file, and 0 if there is none.
uint32_t orientationCode(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x112;
  constexpr uint32_t kShort = 3;
  constexpr uint32_t kLong = 4;         // The standard has a short here, but some programs differ.
  constexpr uint64_t kEntryBytes = 12;  // A tag, a type, a count and a value.
  if (!exif.starts_with("II") && !exif.starts_with("MM")) return 0;
  const uint64_t directory = numberInExif(exif, 4, 4);
  for (uint32_t i = 0; i < numberInExif(exif, directory, 2); ++i) {
    const uint64_t entry = directory + 2 + i * kEntryBytes;
    if (numberInExif(exif, entry, 2) != kOrientationTag) continue;
    const uint32_t type = numberInExif(exif, entry + 2, 2);
    if (type != kShort && type != kLong) return 0;
    return numberInExif(exif, entry + 8, type == kShort ? 2 : 4);
  }
  return 0;
}

}  // namespace

Orientation orientationIn(std::string_view exif) {
  if (exif.starts_with(kExifName)) exif.remove_prefix(kExifName.size());
  switch (orientationCode(exif)) {
    case 2: return {.flipsColumns = true};
    case 3: return {.flipsRows = true, .flipsColumns = true};
    case 4: return {.flipsRows = true};
    case 5: return {.transposes = true};
    case 6: return {.flipsRows = true, .transposes = true};
    case 7: return {.flipsRows = true, .flipsColumns = true, .transposes = true};
    case 8: return {.flipsColumns = true, .transposes = true};
    default: return {};
  }
}

}  // namespace weft::image
