#include <png.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

#include <cstring>

#include "base/fail.h"
#include "io/image/codecs.h"

namespace weft {
namespace {

/// libpng's full interface: its simplified one would apply the file's gamma to the values.
class PngReader {
 public:
  PngReader(std::string_view bytes, std::string_view source) : bytes_(bytes), source_(source) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Tensor read() {
    attempt([&] {
      png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, onError,
                                    [](png_structp, png_const_charp) {});
      info_ = png_create_info_struct(png_);
      if (info_ == nullptr) throw std::bad_alloc();
      png_set_read_fn(png_, this, onRead);
      png_read_info(png_, info_);
      png_set_expand(png_);
      png_set_scale_16(png_);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const int64_t height = png_get_image_height(png_, info_);
    image::Pixels pixels(height, png_get_image_width(png_, info_), png_get_channels(png_, info_),
                         source_);
    std::vector<png_bytep> rows(height);
    for (int64_t y = 0; y < height; ++y) rows[y] = pixels.row(y);
    attempt([&] { png_read_image(png_, rows.data()); });
    return pixels.toTensor();
  }

 private:
  template <class F>
  void attempt(const F& f) {
    if (!image::survives(jump_, f)) fail(source_, "the PNG is damaged: {}", message_);
  }

  [[noreturn]] static void onError(png_structp png, png_const_charp message) {
    auto* reader = static_cast<PngReader*>(png_get_error_ptr(png));
    reader->message_ = message;
    std::longjmp(reader->jump_, 1);
  }

  static void onRead(png_structp png, png_bytep out, size_t count) {
    std::string_view& bytes = static_cast<PngReader*>(png_get_io_ptr(png))->bytes_;
    if (bytes.size() < count) png_error(png, "the file is cut short");
    std::memcpy(out, bytes.data(), count);
    bytes.remove_prefix(count);
  }

  std::string_view bytes_;
  std::string_view source_;
  std::string message_;
  std::jmp_buf jump_{};
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

std::vector<uint8_t> samplesOf(const Tensor& image) {
  if (image.dtype() > DType::float32)
    fail("encodePng", "an image must be real, but is {}", image.dtype());
  if (any(isNaN(image)).item<bool>()) fail("encodePng", "the image holds NaN");
  const Tensor levels = image.dtype() == DType::boolean ? image * 255 : image;
  return round(clipByValue(levels, 0, 255)).toVector<uint8_t>();
}

}  // namespace

Tensor image::decodePng(std::string_view bytes, std::string_view source) {
  return PngReader(bytes, source).read();
}

std::string encodePng(const Tensor& image) {
  const Shape& shape = image.shape();
  const int64_t channels = shape.rank() == 3 ? shape[2] : 1;
  if (shape.rank() < 2 || shape.rank() > 3 || channels > 4 || image.size() == 0) {
    fail("encodePng", "an image is height x width, with 1 to 4 channels, but the shape is {}",
         shape);
  }
  if (shape[0] * shape[1] > kMaxPixels) {
    fail("encodePng", "shape {} is past the limit of {} pixels", shape, kMaxPixels);
  }
  const std::vector<uint8_t> samples = samplesOf(image);

  constexpr std::array<png_uint_32, 4> kFormats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                                PNG_FORMAT_RGBA};
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(shape[1]),
                .height = static_cast<png_uint_32>(shape[0]),
                .format = kFormats[channels - 1]};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, samples.data(), 0, nullptr) == 0) {
    fail("encodePng", "{}", std::string_view(png.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace weft
