#include "io/image/exif.h"

#include <libexif/exif-data.h>

#include <cstdint>
#include <memory>
#include <new>
#include <string>

namespace weft::image {
namespace {

/// The standard has a short here, but some programs write a long.
uint32_t numberIn(const ExifEntry* entry, ExifByteOrder order) {
  if (entry == nullptr || entry->data == nullptr || entry->components == 0) return 0;
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
  return entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order) : 0;
}

}  // namespace

Orientation orientationIn(std::string_view exif) {
  if (exif.starts_with(kExifName)) exif.remove_prefix(kExifName.size());
  if (exif.empty()) return {};
  // libexif wants the name, and reads no more than a JPEG could hold.
  const std::string named = std::string(kExifName).append(exif.substr(0, UINT16_MAX));
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> tags(exif_data_new(),
                                                                   exif_data_unref);
  if (tags == nullptr) throw std::bad_alloc();
  exif_data_unset_option(tags.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(tags.get(), reinterpret_cast<const uint8_t*>(named.data()), named.size());

  // The second directory is the thumbnail's, and may have an orientation of its own.
  const ExifEntry* entry = exif_content_get_entry(tags->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  switch (numberIn(entry, exif_data_get_byte_order(tags.get()))) {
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
