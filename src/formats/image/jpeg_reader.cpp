#include "base/fail.h"
#include "formats/image/codecs.h"
#include "formats/image/libjpeg.h"
#include "formats/image/rows.h"

namespace weft::image {
namespace {

// Encoders write about ten. Each passes over the whole image, so a small file of many takes hours.
constexpr int kMaxJpegScans = 100;

struct JpegOutline {
  int64_t scans = 0;
  bool hasEnd = false;
};

constexpr uint8_t kStartOfScan = 0xDA;

/// Steps from marker to marker, which takes none of the time and memory of decoding. It calls
/// `visit(marker, contents)` for each, until that returns false.
template <class Visit>
void visitJpegSegments(std::string_view bytes, const Visit& visit) {
  constexpr uint8_t kFirstSegment = 0xC0;
  const auto byteAt = [&](size_t at) -> uint8_t { return at < bytes.size() ? bytes[at] : 0; };
  for (size_t at = 2; (at = bytes.find('\xFF', at)) != bytes.npos;) {
    const uint8_t marker = byteAt(++at);
    std::string_view contents;
    const bool standsAlone = marker < kFirstSegment || (marker >= JPEG_RST0 && marker <= JPEG_EOI);
    if (!standsAlone && marker != 0xFF) {
      const size_t length = std::max(256 * byteAt(at + 1) + byteAt(at + 2), 2);
      contents = bytes.substr(std::min(at + 3, bytes.size()), length - 2);
      at += 1 + length;
    }
    if (!visit(marker, contents)) return;
  }
}

JpegOutline outlineOfJpeg(std::string_view bytes) {
  JpegOutline outline;
  visitJpegSegments(bytes, [&](uint8_t marker, std::string_view) {
    if (marker == kStartOfScan) ++outline.scans;
    outline.hasEnd = marker == JPEG_EOI;
    return !outline.hasEnd;
  });
  return outline;
}

std::string_view exifOfJpeg(std::string_view bytes) {
  std::string_view exif;
  visitJpegSegments(bytes, [&](uint8_t marker, std::string_view contents) {
    if (marker == JPEG_APP0 + 1 && contents.starts_with(kExifName)) exif = contents;
    return exif.empty() && marker != kStartOfScan;
  });
  return exif;
}

class JpegReader {
 public:
  explicit JpegReader(const Encoded& file) : file_(file) {
    jpeg_.err = &errors_;
    jpeg_.client_data = this;
    errors_.emit_message = onMessage;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Tensor read() {
    attempt([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, file_.data(), file_.bytes.size());
      jpeg_read_header(&jpeg_, TRUE);
    });
    checkHeader();
    const int channels = file_.channelsOr(jpeg_.num_components == 1 ? 1 : 3);
    const bool isCmyk = jpeg_.out_color_space == JCS_CMYK;
    if (!isCmyk) jpeg_.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    const auto orientation = file_.orientation(exifOfJpeg(file_.bytes));
    jpeg_.scale_denom = ratio(orientation.transposes);
    jpeg_.do_fancy_upsampling = file_.options.fancyUpscaling ? TRUE : FALSE;
    jpeg_.dct_method = file_.options.fastDct ? JDCT_IFAST : JDCT_ISLOW;
    attempt([&] { jpeg_calc_output_dimensions(&jpeg_); });
    const int64_t height = jpeg_.output_height;
    const Shape shape{height, jpeg_.output_width, channels};
    // With several scans, libjpeg keeps every coefficient until the last one, whatever the ratio.
    const bool keepsBlocks = jpeg_has_multiple_scans(&jpeg_) != FALSE;
    file_.checkMemory(shape, keepsBlocks ? blockCount() * int64_t{sizeof(JBLOCK)} : 0);
    attempt([&] { jpeg_start_decompress(&jpeg_); });

    DecodedRows rows(shape, file_.options.dtype, orientation);
    std::vector<uint8_t> row(size_t{jpeg_.output_width} * jpeg_.output_components);
    const bool isWhole = survives(errors_.jump, [&] {
      for (uint8_t* start = row.data(); jpeg_.output_scanline < height;) {
        jpeg_read_scanlines(&jpeg_, &start, 1);
        if (isCmyk) inksToRgb(row);
        rows.append(start, isCmyk ? 3 : jpeg_.output_components);
      }
    });
    const double fraction = static_cast<double>(jpeg_.output_scanline) / jpeg_.output_height;
    if (!isWhole && fraction < file_.options.acceptableFraction) failAsTold();
    return std::move(rows).finish();
  }

 private:
  int ratio(bool isTransposed) const {
    auto [height, width] = std::pair(file_.options.leastHeight, file_.options.leastWidth);
    if (height <= 0 && width <= 0) return file_.options.ratio;
    if (isTransposed) std::swap(height, width);
    int ratio = 8;
    while (ratio > 1 &&
           (jpeg_.image_height / ratio < height || jpeg_.image_width / ratio < width)) {
      ratio /= 2;
    }
    return std::max(ratio, file_.options.ratio);
  }

  template <class F>
  void attempt(const F& f) {
    if (!survives(errors_.jump, f)) failAsTold();
  }

  [[noreturn]] void failAsTold() const {
    if (hasRunOut_) file_.failDamaged(kCutShort);
    switch (errors_.msg_code) {
      case JERR_NO_BACKING_STORE:  // Past the limit that the variable JPEGMEM sets.
      case JERR_OUT_OF_MEMORY: throw std::bad_alloc();
      case JERR_IMAGE_TOO_BIG:
        file_.checkSize(jpeg_.image_height, jpeg_.image_width);
        [[fallthrough]];
      case JERR_BAD_PRECISION:
      case JERR_CONVERSION_NOTIMPL:
      case JERR_FRACT_SAMPLE_NOTIMPL:
      case JERR_SOF_UNSUPPORTED: file_.failUnsupported(errors_.message.data());
      default: file_.failDamaged(errors_.message.data());
    }
  }

  int64_t blockCount() const {
    int64_t blocks = 0;
    for (const jpeg_component_info& component : std::span(jpeg_.comp_info, jpeg_.num_components)) {
      blocks += int64_t{component.width_in_blocks} * component.height_in_blocks;
    }
    return blocks;
  }

  void checkHeader() {
    const DecodeImageOptions& options = file_.options;
    file_.checkSize(jpeg_.image_height, jpeg_.image_width);
    if (jpeg_.out_color_space == JCS_UNKNOWN) file_.failUnsupported("its colour space is unknown");
    // From version 3 on, libjpeg-turbo reads such a header, and objects only to the first row.
    if (jpeg_.data_precision != 8) file_.failUnsupported("its samples are not of 8 bits");

    // Huffman's code takes a bit for each block, at the least. Arithmetic coding may take none.
    if (jpeg_.arith_code == FALSE && !options.tryRecoverTruncated) {
      const auto blocks = static_cast<double>(blockCount());
      file_.checkLength(static_cast<int64_t>(blocks * options.acceptableFraction / 8));
    }

    // A lone scan in Huffman's code tells when it lacks data, so it can do without the end marker.
    if (jpeg_.arith_code == FALSE && jpeg_has_multiple_scans(&jpeg_) == FALSE) return;
    const JpegOutline outline = outlineOfJpeg(file_.bytes);
    if (outline.scans > kMaxJpegScans) {
      fail(file_.source, "{} scans are past the limit of {}", outline.scans, kMaxJpegScans);
    }
    if (!outline.hasEnd && !options.tryRecoverTruncated) file_.failDamaged(kCutShort);
  }

  /// In place. Files with Adobe's marker, which is nearly all, store 255 for no ink.
  void inksToRgb(std::span<uint8_t> row) const {
    const int flip = jpeg_.saw_Adobe_marker != 0 ? 0 : 255;
    uint8_t* rgb = row.data();
    for (size_t i = 0; i < row.size(); i += 4) {
      const int white = row[i + 3] ^ flip;
      for (size_t c = 0; c < 3; ++c) *rgb++ = (row[i + c] ^ flip) * white / 255;
    }
  }

  /// libjpeg only warns of missing data, and makes up grey pixels. Warnings of quirks that real
  /// cameras and editors have, and that leave the pixels whole, are passed over.
  static void onMessage(j_common_ptr jpeg, int level) {
    auto& reader = *static_cast<JpegReader*>(jpeg->client_data);
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF) reader.hasRunOut_ = true;
    const bool isQuirk = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                         code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                         code == JWRN_JPEG_EOF;
    if (level < 0 && !isQuirk && !reader.file_.options.tryRecoverTruncated) JpegErrors::leave(jpeg);
  }

  const Encoded& file_;
  jpeg_decompress_struct jpeg_{};
  JpegErrors errors_;
  bool hasRunOut_ = false;
};

}  // namespace

Tensor decodeJpeg(const Encoded& file) { return JpegReader(file).read(); }

}  // namespace weft::image
