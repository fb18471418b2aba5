#include "io/image/rows.h"

#include <weft/create.h>
#include <weft/image.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace weft::image {
namespace {

/// Grey has the weights of ITU-R BT.601, as in a JPEG.
template <int From>
void convertColours(const uint8_t* from, int64_t pixels, int32_t* to, int channels) {
  for (int64_t i = 0; i < pixels; ++i, from += From, to += channels) {
    if (channels == 1) {
      to[0] = (19595 * from[0] + 38470 * from[1] + 7471 * from[2] + 32768) >> 16;
    } else {
      std::copy_n(from, 3, to);
      if (channels == 4) to[3] = 255;
    }
  }
}

/// The nearest byte, with ties to even: a float of 2^23 or more has no bits left for a fraction.
uint8_t nearestByte(float value) {
  return static_cast<uint8_t>(std::clamp(value, 0.0F, 255.0F) + 0x1p23F - 0x1p23F);
}

}  // namespace

DecodedRows::DecodedRows(const Shape& shape)
    : shape_(shape), buffer_(DType::int32, shape.elements()) {}

void DecodedRows::append(const uint8_t* rows, int channels, int64_t count) {
  const int64_t pixels = count * shape_[shape_.rank() - 2];
  const auto wanted = static_cast<int>(shape_[shape_.rank() - 1]);
  int32_t* to = buffer_.data<int32_t>() + filled_;
  filled_ += pixels * wanted;
  if (channels == wanted) {
    std::copy_n(rows, pixels * wanted, to);
  } else if (channels == 3) {
    convertColours<3>(rows, pixels, to, wanted);
  } else {
    convertColours<4>(rows, pixels, to, wanted);
  }
}

Tensor DecodedRows::finish() && {
  std::fill_n(buffer_.data<int32_t>() + filled_, buffer_.size() - filled_, 0);
  return tensor(std::move(buffer_), shape_);
}

RowsToEncode::RowsToEncode(const Tensor& image, std::string_view op) : image_(image), op_(op) {
  const Shape& shape = image.shape();
  if (image.dtype() > DType::float32) fail(op, "an image must be real, but is {}", image.dtype());
  if (shape.rank() < 2 || shape.rank() > 3 || image.size() == 0 ||
      (shape.rank() == 3 && shape[2] > 4)) {
    fail(op, "an image is height x width, with 1 to 4 channels, but the shape is {}", shape);
  }
  if (height() * width() > kMaxPixels) {
    fail(op, "shape {} is past the limit of {} pixels", shape, kMaxPixels);
  }
  row_.resize(image.size() / height());
}

uint8_t* RowsToEncode::row(int64_t y) {
  const size_t start = y * row_.size();
  if (image_.dtype() == DType::boolean) {
    std::ranges::transform(image_.data<bool>().subspan(start, row_.size()), row_.data(),
                           [](bool value) { return value ? 255 : 0; });
  } else if (image_.dtype() == DType::int32) {
    std::ranges::transform(image_.data<int32_t>().subspan(start, row_.size()), row_.data(),
                           [](int32_t value) { return std::clamp(value, 0, 255); });
  } else {
    const auto values = image_.data<float>().subspan(start, row_.size());
    if (std::ranges::count_if(values, [](float value) { return std::isnan(value); }) > 0) {
      fail(op_, "the image holds NaN");
    }
    std::ranges::transform(values, row_.data(), nearestByte);
  }
  return row_.data();
}

}  // namespace weft::image
