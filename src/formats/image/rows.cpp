#include "formats/image/rows.h"

#include <arpa/inet.h>
#include <weft/create.h>
#include <weft/image.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/dtype.h"
#include "base/fail.h"

namespace weft::image {
namespace {

/// Grey has the weights of ITU-R BT.601, as in a JPEG.
template <int From, class Level>
void convertColours(const uint8_t* from, int64_t pixels, Level* to, int channels) {
  for (int64_t i = 0; i < pixels; ++i, from += From, to += channels) {
    if (channels == 1) {
      to[0] = (19595 * from[0] + 38470 * from[1] + 7471 * from[2] + 32768) >> 16;
    } else {
      std::copy_n(from, 3, to);
      if (channels == 4) to[3] = 255;
    }
  }
}

/// The nearest level, with ties to even: a large enough float has no bits left for a fraction.
template <class Level, class T>
Level nearestLevel(T value) {
  constexpr int kTop = std::numeric_limits<Level>::max();
  if constexpr (std::same_as<T, bool>) {
    return value ? kTop : 0;
  } else if constexpr (std::integral<T>) {
    return static_cast<Level>(std::clamp<decltype(+value)>(value, 0, kTop));
  } else {
    using Real = decltype(+value);
    constexpr Real kLarge = 1 / std::numeric_limits<Real>::epsilon();
    return static_cast<Level>(std::clamp<Real>(value, 0, kTop) + kLarge - kLarge);
  }
}

/// So many rows are turned together, so that as columns they fill whole lines of the cache.
constexpr int64_t kStripRows = 32;

int64_t stripSizeFor(const Shape& shape) {
  return std::min(kStripRows, shape[-3]) * shape[-2] * shape[-1];
}

}  // namespace

DecodedRows::DecodedRows(const Shape& shape, DType dtype, Orientation orientation)
    : shape_(shape),
      height_(shape[-3]),
      width_(shape[-2]),
      channels_(static_cast<int>(shape[-1])),
      orientation_(orientation),
      buffer_(dtype, shape.elements()),
      strip_(dtype, orientation == Orientation{} ? 0 : stripSizeFor(shape)) {}

int64_t DecodedRows::bytesFor(const Shape& shape, DType dtype) {
  return (shape.elements() + stripSizeFor(shape)) * static_cast<int64_t>(elementSize(dtype));
}

template <class Fill>
void DecodedRows::addRow(const Fill& fill) {
  withElementType<int32_t, uint8_t, uint16_t>(buffer_.dtype(), [&]<class Level>(Level) {
    if (strip_.size() == 0) return fill(buffer_.data<Level>() + filled_++ * width_ * channels_);
    const int64_t waiting = filled_++ % height_ % kStripRows;
    fill(strip_.data<Level>() + waiting * width_ * channels_);
    if (waiting + 1 < kStripRows && filled_ % height_ != 0) return;
    switch (channels_) {
      case 1: return turnStrip<Level, 1>(waiting + 1);
      case 2: return turnStrip<Level, 2>(waiting + 1);
      case 3: return turnStrip<Level, 3>(waiting + 1);
      default: return turnStrip<Level, 4>(waiting + 1);
    }
  });
}

template <class Level, int Channels>
void DecodedRows::turnStrip(int64_t rows) {
  const auto [flipsRows, flipsColumns, transposes] = orientation_;
  // In pixels of the result: a step down and a step across the stored image, and the strip's
  // corner.
  const int64_t down = transposes ? 1 : width_;
  const int64_t across = transposes ? height_ : 1;
  const int64_t top = (filled_ - rows) % height_;
  const int64_t corner = (filled_ - rows - top) * width_ +
                         (flipsRows ? height_ - 1 - top : top) * down +
                         (flipsColumns ? width_ - 1 : 0) * across;
  struct Axis {
    int64_t count, fromStep, toStep;
  };
  Axis outer{rows, width_, flipsRows ? -down : down};
  Axis inner{width_, 1, flipsColumns ? -across : across};
  if (transposes) std::swap(outer, inner);

  const Level* from = strip_.data<Level>();
  Level* to = buffer_.data<Level>() + corner * Channels;
  for (int64_t i = 0; i < outer.count; ++i) {
    for (int64_t j = 0; j < inner.count; ++j) {
      std::memcpy(to + (i * outer.toStep + j * inner.toStep) * Channels,
                  from + (i * outer.fromStep + j * inner.fromStep) * Channels,
                  Channels * sizeof *to);
    }
  }
}

void DecodedRows::append(const uint8_t* rows, int channels, int64_t count) {
  for (; count > 0; --count, rows += width_ * channels) {
    addRow([&](auto* to) {
      if (channels == channels_) {
        std::copy_n(rows, width_ * channels, to);
      } else if (channels == 3) {
        convertColours<3>(rows, width_, to, channels_);
      } else {
        convertColours<4>(rows, width_, to, channels_);
      }
    });
  }
}

void DecodedRows::appendWide(const uint8_t* row) {
  addRow([row, size = width_ * channels_](auto* to) {
    for (int64_t i = 0; i < size; ++i) to[i] = row[2 * i] << 8 | row[2 * i + 1];
  });
}

Tensor DecodedRows::finish() && {
  while (filled_ * width_ * channels_ < buffer_.size()) {
    addRow([&](auto* to) { std::fill_n(to, width_ * channels_, 0); });
  }
  std::vector<int64_t> sizes(shape_.begin(), shape_.end());
  if (orientation_.transposes) std::swap(sizes.end()[-3], sizes.end()[-2]);
  return tensor(std::move(buffer_), sizes);
}

RowsToEncode::RowsToEncode(const Tensor& image, std::string_view op, int bits)
    : image_(image), op_(op), bits_(bits) {
  const Shape& shape = image.shape();
  if (!isReal(image.dtype())) fail(op, "an image must be real, but is {}", image.dtype());
  const bool isOneImage =
      shape.rank() == 2 || shape.rank() == 3 || (shape.rank() == 4 && shape[0] == 1);
  if (!isOneImage || image.size() == 0 || (shape.rank() > 2 && shape[-1] > 4)) {
    fail(op, "an image is height x width, with 1 to 4 channels, but the shape is {}", shape);
  }
  if (height() * width() > kMaxPixels) {
    fail(op, "shape {} is past the limit of {} pixels", shape, kMaxPixels);
  }
  row_.resize(image.size() / height());
}

template <class Level>
void RowsToEncode::convertRow(int64_t y, Level* levels) const {
  withElementType(image_.dtype(), [&]<class T>(const T&) {
    if constexpr (isReal(kDTypeOf<T>)) {
      const auto values = image_.data<T>().subspan(y * row_.size(), row_.size());
      if (std::ranges::count_if(values, [](T value) { return std::isnan(+value); }) > 0) {
        fail(op_, "the image holds NaN");
      }
      std::ranges::transform(values, levels, nearestLevel<Level, T>);
    }
  });
}

uint8_t* RowsToEncode::row(int64_t y) {
  auto* bytes = reinterpret_cast<uint8_t*>(row_.data());
  if (bits_ == 8) {
    convertRow(y, bytes);
  } else {
    convertRow(y, row_.data());
    for (uint16_t& level : row_) level = htons(level);
  }
  return bytes;
}

}  // namespace weft::image
