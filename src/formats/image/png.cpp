// This uses libpng's full interface: its simplified one would apply the file's gamma to the values.
#include <png.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "base/fail.h"
#include "formats/image/codecs.h"
#include "formats/image/rows.h"

namespace weft {
namespace {

/// The most that deflate can shrink anything by.
constexpr int64_t kMaxDeflateRatio = 1032;

/// What reading and writing have in common: libpng's state, and a way back from its errors.
struct Libpng {
  Libpng() = default;
  Libpng(const Libpng&) = delete;
  Libpng& operator=(const Libpng&) = delete;

  void start(decltype(png_create_read_struct_2) create) {
    png = create(
        PNG_LIBPNG_VER_STRING, this, onError, [](png_structp, png_const_charp) {}, this, onAllocate,
        nullptr);
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    // The limit is ours, and is on the area.
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }

  [[noreturn]] static void onError(png_structp failed, png_const_charp text) {
    auto* self = static_cast<Libpng*>(png_get_error_ptr(failed));
    std::string_view(text).copy(self->message.data(), self->message.size() - 1);
    std::longjmp(self->jump, 1);
  }

  static png_voidp onAllocate(png_structp asking, png_alloc_size_t bytes) {
    void* memory = std::malloc(bytes);
    if (memory == nullptr) static_cast<Libpng*>(png_get_mem_ptr(asking))->lacksMemory = true;
    return memory;
  }

  /// Whether `f` ran to its end. A lack of memory is thrown, since it says nothing of the file.
  template <class F>
  bool survives(const F& f) {
    const bool isWhole = image::survives(jump, f);
    if (!isWhole && lacksMemory) throw std::bad_alloc();
    return isWhole;
  }

  bool lacksMemory = false;
  png_structp png = nullptr;
  png_infop info = nullptr;
  std::array<char, 256> message{};
  std::jmp_buf jump{};
};

/// libpng would give a chunk that follows the pixels, as ImageMagick's does, only after them.
std::string_view exifOfPng(std::string_view bytes) {
  constexpr size_t kSignatureBytes = 8;
  constexpr size_t kFramingBytes = 12;  // A chunk's length, name and checksum.
  for (bytes.remove_prefix(kSignatureBytes); bytes.size() >= kFramingBytes;) {
    const size_t length = png_get_uint_32(reinterpret_cast<png_const_bytep>(bytes.data()));
    const std::string_view name = bytes.substr(4, 4);
    if (length > bytes.size() - kFramingBytes || name == "IEND") break;
    if (name == "eXIf") return bytes.substr(8, length);
    bytes.remove_prefix(kFramingBytes + length);
  }
  return {};
}

class PngReader : Libpng {
 public:
  explicit PngReader(const image::Encoded& file) : file_(file), unread_(file.bytes) {}
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  Tensor read() {
    attempt([&] { readHeader(); });
    const int64_t height = png_get_image_height(png, info);
    const int64_t width = png_get_image_width(png, info);
    file_.checkSize(height, width);
    file_.checkLength(height * png_get_rowbytes(png, info) / kMaxDeflateRatio);

    const int channels = file_.channelsOr(ownChannels());
    const Shape shape{height, width, channels};
    const bool isWide = png_get_bit_depth(png, info) == 16 && !file_.options.eightBits;
    if (isWide && file_.options.dtype == DType::uint8) {
      fail(file_.source, "uint8 can't hold its 16 bits: ask for uint16, or set eightBits");
    }
    const bool isInterlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    // libpng has two rows of its own, of up to 8 bytes a pixel.
    file_.checkMemory(shape,
                      width * (16 + (isInterlaced ? height : 1) * channels * (isWide ? 2 : 1)));
    int passes = 1;
    attempt([&] {
      convertTo(channels);
      if (!isWide) png_set_strip_16(png);
      passes = png_set_interlace_handling(png);
      png_read_update_info(png, info);
    });

    // Each pass of an interlaced file adds to the rows of the one before.
    const auto rowBytes = static_cast<int64_t>(png_get_rowbytes(png, info));
    const int64_t stride = passes == 1 ? 0 : rowBytes;
    image::ByteRoom room((height - 1) * stride + rowBytes);
    image::DecodedRows rows(shape, file_.options.dtype, file_.orientation(exifOfPng(file_.bytes)));
    attempt([&] {
      for (int pass = 1; pass <= passes; ++pass) {
        for (int64_t y = 0; y < height; ++y) {
          uint8_t* row = room.data() + y * stride;
          png_read_row(png, row, nullptr);
          if (pass < passes) continue;
          isWide ? rows.appendWide(row) : rows.append(row, channels);
        }
      }
    });
    return std::move(rows).finish();
  }

 private:
  template <class F>
  void attempt(const F& f) {
    if (!survives(f)) file_.failDamaged(message.data());
  }

  void readHeader() {
    start(png_create_read_struct_2);
    png_set_read_fn(png, this, onRead);
    // Text and profiles are skipped unread, since they can inflate a thousandfold. As in
    // TensorFlow, grey is mixed in linear light if the file states its gamma.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    if (file_.options.channels == 1) {
      constexpr png_byte kGammaChunks[] = "gAMA\0sRGB";
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, kGammaChunks, 2);
    }
    png_read_info(png, info);
  }

  /// As in TensorFlow, one transparent colour makes no channel of alpha, but a palette's alphas do.
  int ownChannels() const {
    if (png_get_color_type(png, info) != PNG_COLOR_TYPE_PALETTE) return png_get_channels(png, info);
    return png_get_valid(png, info, PNG_INFO_tRNS) != 0 ? 4 : 3;
  }

  void convertTo(int channels) {
    const bool hasColour = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0;
    png_set_expand(png);
    if (channels % 2 == 0) {
      png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
    } else {
      png_set_strip_alpha(png);
    }
    if (channels >= 3 && !hasColour) png_set_gray_to_rgb(png);
    if (channels < 3 && hasColour)
      png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, 29900, 58700);
  }

  static void onRead(png_structp reading, png_bytep out, size_t count) {
    std::string_view& bytes = static_cast<PngReader*>(png_get_io_ptr(reading))->unread_;
    if (bytes.size() < count) png_error(reading, image::kCutShort.data());
    std::memcpy(out, bytes.data(), count);
    bytes.remove_prefix(count);
  }

  const image::Encoded& file_;
  std::string_view unread_;
};

class PngWriter : Libpng {
 public:
  ~PngWriter() { png_destroy_write_struct(&png, &info); }

  std::string write(image::RowsToEncode& rows, int compression) {
    constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const bool isWritten = survives([&] {
      start(png_create_write_struct_2);
      png_set_write_fn(png, this, onWrite, [](png_structp) {});
      png_set_compression_level(png, compression);
      png_set_IHDR(png, info, rows.width(), rows.height(), rows.bits(),
                   kColourTypes[rows.channels() - 1], PNG_INTERLACE_NONE,
                   PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
      png_write_info(png, info);
      for (int64_t y = 0; y < rows.height(); ++y) png_write_row(png, rows.row(y));
      png_write_end(png, nullptr);
    });
    if (!isWritten) fail("encodePng", "{}", std::string_view(message.data()));
    return std::move(bytes_);
  }

 private:
  static void onWrite(png_structp writing, png_bytep data, size_t count) {
    auto& writer = *static_cast<PngWriter*>(png_get_io_ptr(writing));
    if (image::findsMemory([&] { writer.bytes_.append(reinterpret_cast<char*>(data), count); }))
      return;
    writer.lacksMemory = true;
    png_error(writing, "out of memory");
  }

  std::string bytes_;
};

}  // namespace

Tensor image::decodePng(const Encoded& file) { return PngReader(file).read(); }

std::string encodePng(const Tensor& image, int compression, std::optional<int> bits) try {
  if (compression < -1 || compression > 9) {
    fail("encodePng", "compression must be from -1 to 9, but is {}", compression);
  }
  if (!bits) bits = image.dtype() == DType::uint16 ? 16 : 8;
  if (bits != 8 && bits != 16) fail("encodePng", "bits must be 8 or 16, but is {}", *bits);
  image::RowsToEncode rows(image, "encodePng", *bits);
  return PngWriter().write(rows, compression);
} catch (const std::bad_alloc&) {
  fail("encodePng", "out of memory");
}

}  // namespace weft
