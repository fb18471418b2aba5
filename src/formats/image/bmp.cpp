// Windows and OS/2 bitmaps.
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>

#include "base/fail.h"
#include "formats/image/codecs.h"
#include "formats/image/rows.h"

namespace weft::image {
namespace {

constexpr int64_t kBmpFileHeaderBytes = 14;

/// The lengths that tell the kinds of second header apart.
constexpr int64_t kOs2V1HeaderBytes = 12;
constexpr int64_t kWindowsHeaderBytes = 40;
constexpr int64_t kAlphaHeaderBytes = 56;
constexpr int64_t kWindowsV5HeaderBytes = 124;

enum class BmpCoding : uint32_t { plain = 0, runs8 = 1, runs4 = 2, masks = 3, alphaMasks = 6 };

struct BmpHeader {
  int64_t bytes;  ///< Of the second header.
  int64_t pixelsAt;
  int64_t width;
  int64_t height;
  bool isTopDown;
  int bits;
  BmpCoding coding;
  int64_t colours;  ///< 0 for all that the bits can name.

  bool hasRuns() const { return coding == BmpCoding::runs8 || coding == BmpCoding::runs4; }
};

bool isKnownBmpCoding(const BmpHeader& header) {
  const int bits = header.bits;
  switch (header.coding) {
    case BmpCoding::plain: return bits == 24 || (bits <= 32 && std::has_single_bit<unsigned>(bits));
    case BmpCoding::runs8: return bits == 8;
    case BmpCoding::runs4: return bits == 4;
    case BmpCoding::masks:
    case BmpCoding::alphaMasks: return bits == 16 || bits == 32;
  }
  return false;
}

BmpHeader readBmpHeader(const Encoded& file) {
  BmpHeader header{.bytes = file.littleEndian(kBmpFileHeaderBytes, 4),
                   .pixelsAt = file.littleEndian(10, 4)};
  const auto field = [&](int64_t offset, int count) {
    const bool isPresent = offset + count <= header.bytes;
    return isPresent ? file.littleEndian(kBmpFileHeaderBytes + offset, count) : 0;
  };
  if (header.bytes == kOs2V1HeaderBytes) {
    header.width = field(4, 2);
    header.height = field(6, 2);
    header.bits = static_cast<int>(field(10, 2));
  } else if (header.bytes >= 16 && header.bytes <= kWindowsV5HeaderBytes) {
    const int64_t height = static_cast<int32_t>(field(8, 4));
    header.width = static_cast<int32_t>(field(4, 4));
    header.height = std::abs(height);
    header.isTopDown = height < 0;
    header.bits = static_cast<int>(field(14, 2));
    header.coding = BmpCoding{field(16, 4)};
    header.colours = field(32, 4);
  } else {
    file.failDamaged(fmt::format("no kind of header has {} bytes", header.bytes));
  }
  file.checkSize(header.height, header.width);
  if (!isKnownBmpCoding(header)) {
    file.failUnsupported(fmt::format("{} bits a pixel, in compression method {}", header.bits,
                                     static_cast<uint32_t>(header.coding)));
  }
  if (header.pixelsAt < kBmpFileHeaderBytes + header.bytes) {
    file.failDamaged("its pixels start inside its header");
  }
  file.checkLength(header.pixelsAt);
  return header;
}

/// Calls `put(row, column, index)` for each pixel that the runs set.
template <class Put>
void followBmpRuns(const Encoded& file, const BmpHeader& header, const Put& put) {
  enum Escape { kEndOfRow, kEndOfImage, kMove };
  int64_t at = header.pixelsAt;
  int64_t x = 0;
  int64_t y = 0;
  const auto next = [&] { return file.littleEndian(at++, 1); };
  // A run may go on into the padding at a row's end.
  const auto emit = [&](uint32_t byte, uint32_t i) {
    if (x < header.width) put(y, x, header.bits == 8 ? byte : (byte >> (i % 2 == 0 ? 4 : 0)) & 15);
    ++x;
  };
  while (y < header.height - 1 || (y < header.height && x < header.width)) {
    const uint32_t count = next();
    const uint32_t value = next();
    if (count > 0) {
      for (uint32_t i = 0; i < count; ++i) emit(value, i);
    } else if (value == kEndOfRow) {
      x = 0;
      ++y;
    } else if (value == kEndOfImage) {
      return;
    } else if (value == kMove) {
      x += next();
      y += next();
    } else {
      for (uint32_t i = 0; i < value; ++i) emit(file.littleEndian(at + i * header.bits / 8, 1), i);
      at += (value * header.bits + 15) / 16 * 2;
    }
  }
}

/// The stored rows, from the top down. Runs are expanded to a byte a pixel.
class BmpRows {
 public:
  BmpRows(const Encoded& file, const BmpHeader& header) : header_(header) {
    if (header.hasRuns()) {
      // A dry run first, so that a damaged file is refused before it takes any memory.
      followBmpRuns(file, header, [](int64_t, int64_t, uint32_t) {});
      file.checkMemory({header.height, header.width, file.channelsOr(3)},
                       (header.height + 3) * header.width);
      expanded_.resize(header.height * header.width);
      followBmpRuns(file, header, [&](int64_t y, int64_t x, uint32_t index) {
        expanded_[y * header.width + x] = index;
      });
      first_ = expanded_.data();
      stride_ = header.width;
    } else {
      const int64_t bits = header.width * header.bits;
      first_ = file.data() + header.pixelsAt;
      stride_ = (bits + 31) / 32 * 4;
      file.checkLength(header.pixelsAt + (header.height - 1) * stride_ + (bits + 7) / 8);
    }
  }

  int bits() const { return header_.hasRuns() ? 8 : header_.bits; }

  const uint8_t* operator[](int64_t y) const {
    return first_ + (header_.isTopDown ? y : header_.height - 1 - y) * stride_;
  }

 private:
  BmpHeader header_;
  std::vector<uint8_t> expanded_;
  const uint8_t* first_;
  int64_t stride_;
};

/// Makes the tensor by calling `convert(row, x, out)`, which writes one pixel as RGB or RGBA.
template <int Channels, class Convert>
Tensor convertBmp(const Encoded& file, const BmpHeader& header, const BmpRows& stored,
                  int ownChannels, const Convert& convert) {
  const int64_t width = header.width;
  DecodedRows rows({header.height, width, file.channelsOr(ownChannels)}, file.options.dtype);
  std::vector<uint8_t> row(width * Channels);
  for (int64_t y = 0; y < header.height; ++y) {
    const uint8_t* from = stored[y];
    uint8_t* to = row.data();
    for (int64_t x = 0; x < width; ++x) convert(from, x, to + x * Channels);
    rows.append(to, Channels);
  }
  return std::move(rows).finish();
}

Tensor decodePaletteBmp(const Encoded& file, const BmpHeader& header, const BmpRows& stored) {
  const int64_t start = kBmpFileHeaderBytes + header.bytes;
  const int64_t entryBytes = header.bytes == kOs2V1HeaderBytes ? 3 : 4;
  const int64_t most = std::min((header.pixelsAt - start) / entryBytes, int64_t{1} << header.bits);
  if (most == 0) file.failDamaged("it has no palette");

  // An index past the file's palette is black.
  std::array<std::array<uint8_t, 3>, 256> palette{};
  bool isGrey = header.bits == 8;
  for (int64_t i = 0; i < (header.colours == 0 ? most : std::min(most, header.colours)); ++i) {
    const uint8_t* bgr = file.data() + start + i * entryBytes;
    palette[i] = {bgr[2], bgr[1], bgr[0]};
    isGrey = isGrey && bgr[0] == bgr[1] && bgr[1] == bgr[2];
  }
  const int bits = stored.bits();
  return convertBmp<3>(
      file, header, stored, isGrey ? 1 : 3, [&](const uint8_t* row, int64_t x, uint8_t* out) {
        const int64_t bit = x * bits;
        const int index = (row[bit / 8] >> (8 - bits - bit % 8)) & ((1 << bits) - 1);
        std::copy_n(palette[index].data(), 3, out);
      });
}

/// The bits of a pixel that hold one channel.
class BmpMask {
 public:
  explicit BmpMask(uint32_t mask)
      : mask_(mask), scale_(mask == 0 ? 0 : (uint64_t{255} << kFractionBits) / mask) {}

  /// The channel, stretched to 0 to 255 and rounded.
  uint8_t of(uint32_t pixel) const {
    return ((pixel & mask_) * scale_ + (uint64_t{1} << (kFractionBits - 1))) >> kFractionBits;
  }

 private:
  static constexpr int kFractionBits = 56;

  uint32_t mask_;
  uint64_t scale_;
};

/// Red, green, blue and alpha.
std::array<uint32_t, 4> readBmpMasks(const Encoded& file, const BmpHeader& header) {
  if (header.coding == BmpCoding::plain) {
    if (header.bits == 16) return {0x7C00, 0x3E0, 0x1F, 0};
    return {0xFF0000, 0xFF00, 0xFF, 0xFF000000};
  }
  const auto mask = [&](int64_t i) {
    return file.littleEndian(kBmpFileHeaderBytes + kWindowsHeaderBytes + 4 * i, 4);
  };
  const bool hasAlpha = header.coding == BmpCoding::alphaMasks || header.bytes >= kAlphaHeaderBytes;
  return {mask(0), mask(1), mask(2), hasAlpha ? mask(3) : 0};
}

template <int Bytes>
Tensor decodeMaskedBmp(const Encoded& file, const BmpHeader& header, const BmpRows& stored) {
  const auto pixelAt = [](const uint8_t* row, int64_t x) {
    uint32_t pixel = 0;
    for (int i = 0; i < Bytes; ++i) pixel |= uint32_t{row[x * Bytes + i]} << (8 * i);
    return pixel;
  };
  const auto [r, g, b, a] = readBmpMasks(file, header);

  // Where no mask names it, the fourth byte is alpha to some programs and a zero to the rest.
  bool hasAlpha = a != 0 && header.coding != BmpCoding::plain;
  for (int64_t y = 0; y < header.height && a != 0 && !hasAlpha; ++y) {
    for (int64_t x = 0; x < header.width; ++x) hasAlpha |= (pixelAt(stored[y], x) & a) != 0;
  }
  // Nearly every file of 32 bits has these masks, which need no arithmetic.
  if (Bytes == 4 && r == 0xFF0000 && g == 0xFF00 && b == 0xFF && (a == 0xFF000000 || a == 0)) {
    return convertBmp<4>(file, header, stored, 4, [=](const uint8_t* row, int64_t x, uint8_t* out) {
      std::reverse_copy(row + 4 * x, row + 4 * x + 3, out);
      out[3] = hasAlpha ? row[4 * x + 3] : 255;
    });
  }
  const std::array masks{BmpMask(r), BmpMask(g), BmpMask(b), BmpMask(a)};
  return convertBmp<4>(file, header, stored, Bytes == 4 || hasAlpha ? 4 : 3,
                       [=](const uint8_t* row, int64_t x, uint8_t* out) {
                         const uint32_t pixel = pixelAt(row, x);
                         for (int c = 0; c < 3; ++c) out[c] = masks[c].of(pixel);
                         out[3] = hasAlpha ? masks[3].of(pixel) : 255;
                       });
}

}  // namespace

Tensor decodeBmp(const Encoded& file) {
  const BmpHeader header = readBmpHeader(file);
  const BmpRows stored(file, header);
  if (header.bits <= 8) return decodePaletteBmp(file, header, stored);
  if (header.bits == 16) return decodeMaskedBmp<2>(file, header, stored);
  if (header.bits == 32) return decodeMaskedBmp<4>(file, header, stored);
  return convertBmp<3>(file, header, stored, 3, [](const uint8_t* row, int64_t x, uint8_t* out) {
    std::reverse_copy(row + 3 * x, row + 3 * x + 3, out);
  });
}

}  // namespace weft::image
