#include <cstdio>
// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
#include <jpeglib.h>
//
#include <jerror.h>

#include "base/fail.h"
#include "io/image/codecs.h"

namespace weft {
namespace {

// Encoders write about ten. Each passes over the whole image, so a small file of many takes hours.
constexpr int kMaxScans = 500;

class JpegReader {
 public:
  explicit JpegReader(std::string_view source) : source_(source) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = onError;
    errors_.emit_message = onMessage;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Tensor read(std::string_view bytes) {
    attempt([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      jpeg_read_header(&jpeg_, TRUE);
    });
    if (jpeg_.out_color_space == JCS_UNKNOWN) fail(source_, "the JPEG's colour space is unknown");
    const bool isCmyk = jpeg_.out_color_space == JCS_CMYK;
    image::Pixels pixels(jpeg_.image_height, jpeg_.image_width, isCmyk ? 3 : jpeg_.num_components,
                         source_);
    std::vector<uint8_t> inks(isCmyk ? size_t{4} * jpeg_.image_width : 0);
    attempt([&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        uint8_t* row = pixels.row(jpeg_.output_scanline);
        uint8_t* target = isCmyk ? inks.data() : row;
        jpeg_read_scanlines(&jpeg_, &target, 1);
        if (isCmyk) inksToRgb(inks, row);
      }
    });
    return pixels.toTensor();
  }

 private:
  template <class F>
  void attempt(const F& f) {
    if (!image::survives(jump_, f)) fail(source_, "the JPEG is damaged: {}", message_.data());
  }

  /// Files with Adobe's marker, which is nearly all, store 255 for no ink.
  void inksToRgb(std::span<const uint8_t> inks, uint8_t* rgb) const {
    const int flip = jpeg_.saw_Adobe_marker != 0 ? 0 : 255;
    for (size_t i = 0; i < inks.size(); i += 4) {
      for (size_t c = 0; c < 3; ++c)
        *rgb++ = ((inks[i + c] ^ flip) * (inks[i + 3] ^ flip) + 127) / 255;
    }
  }

  static JpegReader& readerOf(j_common_ptr jpeg) {
    return *static_cast<JpegReader*>(jpeg->client_data);
  }

  [[noreturn]] static void onError(j_common_ptr jpeg) {
    jpeg->err->format_message(jpeg, readerOf(jpeg).message_.data());
    std::longjmp(readerOf(jpeg).jump_, 1);
  }

  /// libjpeg only warns of missing data, and makes up grey pixels. Warnings of quirks that real
  /// cameras and editors have, and that leave the pixels whole, are passed over.
  static void onMessage(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool isQuirk = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                         code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !isQuirk) onError(jpeg);
  }

  static void onProgress(j_common_ptr jpeg) {
    JpegReader& reader = readerOf(jpeg);
    if (reader.jpeg_.input_scan_number <= kMaxScans) return;
    std::snprintf(reader.message_.data(), reader.message_.size(), "it has over %d scans",
                  kMaxScans);
    std::longjmp(reader.jump_, 1);
  }

  std::string_view source_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{.progress_monitor = onProgress};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  std::jmp_buf jump_{};
};

}  // namespace

Tensor image::decodeJpeg(std::string_view bytes, std::string_view source) {
  return JpegReader(source).read(bytes);
}

}  // namespace weft
