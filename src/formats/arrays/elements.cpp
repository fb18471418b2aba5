#include "formats/arrays/elements.h"

#include <weft/create.h>

#include <bit>
#include <cstring>
#include <utility>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"

namespace weft::arrays {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Elements that need converting are read in pieces that stay in the cache.
constexpr int64_t kBytesInAPiece = 1 << 16;

/// The upper half of a float16.
struct Float8E5M2 {
  explicit operator Float16() const {
    return std::bit_cast<Float16>(static_cast<uint16_t>(bits << 8));
  }
  uint8_t bits;
};

/// It has no infinities, and one NaN of each sign.
struct Float8E4M3 {
  explicit operator Float16() const {
    if ((bits & 127) == 127) return Float16(NAN);
    const auto moved = static_cast<uint16_t>((bits & 128) << 8 | (bits & 127) << 7);
    return Float16(std::bit_cast<Float16>(moved) * 256.0);  // The exponents' biases differ by 8.
  }
  uint8_t bits;
};

template <class From, class To>
void convertElements(const char* from, int64_t first, int64_t count, HostBuffer& to,
                     std::string_view subject) {
  To* out = to.data<To>() + first;
  for (int64_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(static_cast<void*>(&value), from + i * sizeof value, sizeof value);
    if constexpr (std::signed_integral<To>) {
      if (!std::in_range<To>(value)) {
        fail(subject, "element {} is {}, which doesn't fit in {}", first + i, value, to.dtype());
      }
    }
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here, not a character.
    out[i] = static_cast<To>(value);
  }
}

template <class From, class To = From>
constexpr Encoding encodingOf() {
  if constexpr (std::same_as<From, To>) {
    return {sizeof(From), kDTypeOf<To>};
  } else {
    return {sizeof(From), kDTypeOf<To>, convertElements<From, To>};
  }
}

struct NamedEncoding {
  std::string_view name;
  std::optional<Encoding> narrowed;
  std::optional<Encoding> kept;
};

using Complex64 = std::complex<float>;

constexpr NamedEncoding kEncodings[] = {
    {"b1", encodingOf<uint8_t, bool>(), encodingOf<uint8_t, bool>()},
    {"i1", encodingOf<int8_t, int32_t>(), encodingOf<int8_t>()},
    {"i2", encodingOf<int16_t, int32_t>(), encodingOf<int16_t>()},
    {"i4", encodingOf<int32_t>(), encodingOf<int32_t>()},
    {"i8", encodingOf<int64_t, int32_t>(), encodingOf<int64_t>()},
    {"u1", encodingOf<uint8_t, int32_t>(), encodingOf<uint8_t>()},
    {"u2", encodingOf<uint16_t, int32_t>(), encodingOf<uint16_t>()},
    {"u4", encodingOf<uint32_t, int32_t>(), encodingOf<uint32_t, int64_t>()},
    {"u8", encodingOf<uint64_t, int32_t>(), encodingOf<uint64_t, int64_t>()},
    {"f2", encodingOf<Float16, float>(), encodingOf<Float16>()},
    {"f4", encodingOf<float>(), encodingOf<float>()},
    {"f8", encodingOf<double, float>(), encodingOf<double>()},
    {"c8", encodingOf<Complex64>(), encodingOf<Complex64>()},
    {"c16", encodingOf<std::complex<double>, Complex64>(), {}},
    // NumPy's longdouble is the C type of the machine that wrote it, which the file doesn't name.
    {"f16", encodingOf<long double, float>(), {}},
    {"c32", encodingOf<std::complex<long double>, Complex64>(), {}},
    {"bf16", {}, encodingOf<BFloat16>()},
    {"f8e4m3", {}, encodingOf<Float8E4M3, Float16>()},
    {"f8e5m2", {}, encodingOf<Float8E5M2, Float16>()},
};

/// Each part of a complex number is turned round by itself.
void reverseBytes(std::span<char> bytes, const Encoding& encoding) {
  const size_t width = encoding.width / (encoding.dtype == DType::complex64 ? 2 : 1);
  for (size_t at = 0; at < bytes.size(); at += width)
    std::ranges::reverse(bytes.subspan(at, width));
}

}  // namespace

std::optional<Encoding> findEncoding(std::string_view name, bool keepDType) {
  const auto* found = std::ranges::find(kEncodings, name, &NamedEncoding::name);
  if (found == std::end(kEncodings)) return {};
  return keepDType ? found->kept : found->narrowed;
}

Tensor readArray(const ByteSource& source, const StoredArray& array, std::string_view subject) {
  const auto& [width, dtype, convert] = array.encoding;
  const int64_t count = array.shape.elements();
  if (source.mapping && convert == nullptr && !array.isBigEndian && array.offset % width == 0) {
    constexpr int64_t kSmallestPage = 4096;  // The rest of the last page may be read too.
    const uint64_t padding = roundUp(source.size, kSmallestPage) - array.offset - array.byteSize();
    const char* elements = source.mapping.get() + array.offset;
    return tensor(HostBuffer(dtype, count, elements, source.mapping, padding), array.shape);
  }
  const auto read = [&](int64_t first, std::span<char> into) {
    source.read(array.offset + first * uint64_t{width}, into);
    if (array.isBigEndian) reverseBytes(into, array.encoding);
  };
  HostBuffer buffer(dtype, count);
  if (convert == nullptr) {
    read(0, {static_cast<char*>(buffer.bytes()), buffer.byteSize()});
  } else {
    const int64_t step = std::min<int64_t>(count, kBytesInAPiece / width);
    std::vector<char> piece(step * width);
    for (int64_t first = 0; first < count; first += step) {
      const int64_t taken = std::min(step, count - first);
      read(first, std::span(piece).first(taken * width));
      convert(piece.data(), first, taken, buffer, subject);
    }
  }
  return tensor(std::move(buffer), array.shape);
}

std::string_view bytesOf(const Tensor& x) {
  return withElementType(x.dtype(), [&]<class T>(const T&) {
    const auto values = x.data<T>();
    return std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  });
}

}  // namespace weft::arrays
