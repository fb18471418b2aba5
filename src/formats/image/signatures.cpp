// Telling a file's format from its first bytes. Most of these are known only so that an error can
// name them.
#include <weft/image.h>

#include <algorithm>

namespace weft {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view format;
  std::string_view magic;
  size_t offset = 0;
};

/// The first that fits is taken.
constexpr Signature kBinarySignatures[] = {
    {"JPEG", "\xFF\xD8\xFF"},
    {"PNG", "\x89PNG"},
    {"GIF", "GIF8"},
    {"BMP", "BM"},
    {"WebP", "WEBPVP8", 8},
    {"AVIF", "ftypavi", 4},
    {"AVIF", "ftypmif1\0\0\0\0avif"sv, 4},
    {"AVIF", "ftypmif1\0\0\0\0mif1avif"sv, 4},
    {"HEIC", "ftyphe", 4},
    {"HEIC or HEIF", "ftypmif", 4},
    {"HEIC or HEIF", "ftypmsf", 4},
    {"Canon raw", "ftypcrx", 4},
    {"MP4 or QuickTime", "ftyp", 4},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"TIFF", "II+\0"sv},
    {"TIFF", "MM\0+"sv},
    {"JPEG XL", "\xFF\x0A"},
    {"JPEG XL", "JXL \r\n", 4},
    {"JPEG 2000", "jP  \r\n", 4},
    {"JPEG 2000", "\xFF\x4F\xFF\x51"},
    {"DICOM", "DICM", 128},
    {"Photoshop's PSD", "8BPS"},
    {"OpenEXR", "\x76\x2F\x31\x01"},
    {"QOI", "qoif"},
    {"ICO", "\0\0\1\0"sv},
    {"NumPy's .npy", "\x93NUMPY"},
    {"HDF5", "\x89HDF"},
    {"ZIP", "PK\3\4"},
    {"gzip", "\x1F\x8B"},
    {"UTF-16 text", "\xFF\xFE"},
    {"UTF-16 text", "\xFE\xFF"},
};

/// These start with text.
constexpr Signature kTextSignatures[] = {
    {"PDF", "%PDF"}, {"PBM", "P1\n"},         {"PGM", "P2\n"},
    {"PPM", "P3\n"}, {"PBM", "P4\n"},         {"PGM", "P5\n"},
    {"PPM", "P6\n"}, {"a data URL", "data:"}, {"Radiance HDR", "#?RADIANCE"},
};

std::string_view formatAmong(std::span<const Signature> signatures, std::string_view bytes) {
  for (const auto& [format, magic, offset] : signatures) {
    if (bytes.substr(std::min(offset, bytes.size())).starts_with(magic)) return format;
  }
  return {};
}

bool isPlainText(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](uint8_t byte) {
    return (byte >= ' ' && byte != 0xFF) || (byte >= '\t' && byte <= '\r');
  });
}

std::string_view formatOfText(std::string_view text) {
  const auto has = [](std::string_view in, std::string_view part) {
    return in.find(part) != std::string_view::npos;
  };
  if (has(text, "<html") || has(text, "<HTML")) return "HTML";
  if (has(text, "<svg")) return "SVG";
  if (text.starts_with('[') || text.starts_with('{')) return "text";
  return text.find_first_of(",;\t") < text.find('\n') ? "CSV" : "text";
}

}  // namespace

std::string_view fileFormatOf(std::string_view bytes) {
  if (bytes.empty()) return {};
  const std::string_view format = formatAmong(kTextSignatures, bytes);
  if (!format.empty()) return format;
  // Text may start with the letters of a signature, as "BMI,age" does.
  return isPlainText(bytes.substr(0, 32)) ? formatOfText(bytes.substr(0, 1024))
                                          : formatAmong(kBinarySignatures, bytes);
}

}  // namespace weft
