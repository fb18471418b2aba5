#include <algorithm>

#include "base/fail.h"
#include "formats/image/codecs.h"
#include "formats/image/libjpeg.h"
#include "formats/image/rows.h"

namespace weft {
namespace {

/// XMP goes in one APP1 segment, after this name and a zero.
constexpr std::string_view kXmpName = "http://ns.adobe.com/xap/1.0/";
constexpr size_t kMaxXmpBytes = 65533 - kXmpName.size() - 1;

void checkJpegOptions(const EncodeJpegOptions& options) {
  if (options.quality < 0 || options.quality > 100) {
    fail("encodeJpeg", "quality must be from 0 to 100, but is {}", options.quality);
  }
  if (options.densityUnit != "in" && options.densityUnit != "cm") {
    fail("encodeJpeg", "densityUnit must be 'in' or 'cm', but is '{}'", options.densityUnit);
  }
  for (const int density : {options.xDensity, options.yDensity}) {
    if (density < 1 || density > UINT16_MAX) {
      fail("encodeJpeg", "a density must be from 1 to {}, but is {}", UINT16_MAX, density);
    }
  }
  if (options.xmpMetadata.size() > kMaxXmpBytes) {
    fail("encodeJpeg", "{} bytes of xmpMetadata are past the limit of {}",
         options.xmpMetadata.size(), kMaxXmpBytes);
  }
}

class JpegWriter {
 public:
  JpegWriter() {
    jpeg_.err = &errors_;
    jpeg_.client_data = this;
  }
  JpegWriter(const JpegWriter&) = delete;
  JpegWriter& operator=(const JpegWriter&) = delete;
  ~JpegWriter() { jpeg_destroy_compress(&jpeg_); }

  std::string write(image::RowsToEncode& rows, const EncodeJpegOptions& options) {
    const std::string xmp = std::string(kXmpName) + '\0' + options.xmpMetadata;
    const bool isWritten = image::survives(errors_.jump, [&] {
      jpeg_create_compress(&jpeg_);
      configure(rows, options);
      jpeg_start_compress(&jpeg_, TRUE);
      if (!options.xmpMetadata.empty()) {
        jpeg_write_marker(&jpeg_, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(xmp.data()),
                          xmp.size());
      }
      for (int64_t y = 0; y < rows.height(); ++y) {
        uint8_t* row = rows.row(y);
        jpeg_write_scanlines(&jpeg_, &row, 1);
      }
      jpeg_finish_compress(&jpeg_);
    });
    if (!isWritten && errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (!isWritten) fail("encodeJpeg", "{}", std::string_view(errors_.message.data()));
    bytes_.resize(bytes_.size() - destination_.free_in_buffer);
    return std::move(bytes_);
  }

 private:
  void configure(const image::RowsToEncode& rows, const EncodeJpegOptions& options) {
    jpeg_.dest = &destination_;
    jpeg_.image_height = rows.height();
    jpeg_.image_width = rows.width();
    jpeg_.input_components = rows.channels();
    jpeg_.in_color_space = rows.channels() == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, options.quality, TRUE);
    if (options.progressive) jpeg_simple_progression(&jpeg_);
    jpeg_.optimize_coding = options.optimizeSize ? TRUE : FALSE;
    if (!options.chromaDownsampling) {
      jpeg_.comp_info[0].h_samp_factor = jpeg_.comp_info[0].v_samp_factor = 1;
    }
    jpeg_.density_unit = options.densityUnit == "in" ? 1 : 2;
    jpeg_.X_density = options.xDensity;
    jpeg_.Y_density = options.yDensity;
  }

  static boolean onFull(j_compress_ptr jpeg) {
    std::string& bytes = static_cast<JpegWriter*>(jpeg->client_data)->bytes_;
    const size_t used = bytes.size();
    if (!image::findsMemory([&] { bytes.resize(2 * used + 4096); }))
      ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
    jpeg->dest->next_output_byte = reinterpret_cast<JOCTET*>(&bytes[used]);
    jpeg->dest->free_in_buffer = bytes.size() - used;
    return TRUE;
  }

  jpeg_compress_struct jpeg_{};
  image::JpegErrors errors_;
  std::string bytes_;
  // libjpeg's own destination in memory loses its buffer if the image is left unfinished.
  jpeg_destination_mgr destination_{.init_destination = [](j_compress_ptr jpeg) { onFull(jpeg); },
                                    .empty_output_buffer = onFull,
                                    .term_destination = [](j_compress_ptr) {}};
};

}  // namespace

std::string encodeJpeg(const Tensor& image, const EncodeJpegOptions& options) try {
  checkJpegOptions(options);
  image::RowsToEncode rows(image, "encodeJpeg");
  if (rows.channels() != 1 && rows.channels() != 3) {
    fail("encodeJpeg", "a JPEG has 1 or 3 channels, but the shape is {}", image.shape());
  }
  const auto passes8Bits = [](uint16_t level) { return level > 255; };
  if (image.dtype() == DType::uint16 && std::ranges::any_of(image.data<uint16_t>(), passes8Bits)) {
    fail("encodeJpeg",
         "the levels have 16 bits, and a JPEG has 8: divide them by 257, or write a PNG");
  }
  return JpegWriter().write(rows, options);
} catch (const std::bad_alloc&) {
  fail("encodeJpeg", "out of memory");
}

}  // namespace weft
