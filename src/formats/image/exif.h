// A camera stores its sensor's rows as they come, and says in Exif how it was held.
#pragma once

#include <string_view>

namespace weft::image {

/// What comes before the Exif in a JPEG, and in some programs' other files.
inline constexpr std::string_view kExifName{"Exif\0\0", 6};

/// What makes stored pixels upright, in the order of doing it.
struct Orientation {
  bool flipsRows = false;
  bool flipsColumns = false;
  bool transposes = false;

  bool operator==(const Orientation&) const = default;
};

/// Exif that is empty or damaged leaves the pixels as they are, as it does in a browser.
Orientation orientationIn(std::string_view exif);

}  // namespace weft::image
