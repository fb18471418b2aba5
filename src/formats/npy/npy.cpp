#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/io.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include <weft/dtype.h>
#include "base/dtype.h"
#include "base/fail.h"
#include "formats/npy/npy_header.h"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Data {
  std::string_view bytes;
  bool isBigEndian;
  std::string_view source;
};

template <class From, class To>
void convert(const Data& data, void* out) {
  for (size_t i = 0; i < data.bytes.size() / sizeof(From); ++i) {
    std::array<char, sizeof(From)> bytes;
    std::memcpy(bytes.data(), data.bytes.data() + i * sizeof(From), sizeof(From));
    if (data.isBigEndian) std::ranges::reverse(bytes);
    const auto value = std::bit_cast<From>(bytes);
    if constexpr (std::same_as<To, int32_t>) {
      if (!std::in_range<int32_t>(value)) {
        fail(data.source, "element {} is {}, which doesn't fit in int32", i, value);
      }
    }
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here, not a character.
    static_cast<To*>(out)[i] = static_cast<To>(value);
  }
}

struct Format {
  char kind;
  size_t width;
  DType dtype;
  void (*convert)(const Data& data, void* out);
};

/// A complex number is converted as two real ones.
template <class From, class To>
constexpr Format formatOf(char kind) {
  if (kind == 'c') return {kind, 2 * sizeof(From), DType::complex64, convert<From, To>};
  return {kind, sizeof(From), kDTypeOf<To>, convert<From, To>};
}

// NumPy's longdouble is the C type of the machine that wrote it, which the file doesn't name.
constexpr Format kNpyFormats[] = {
    formatOf<uint8_t, bool>('b'),      formatOf<int8_t, int32_t>('i'),
    formatOf<int16_t, int32_t>('i'),   formatOf<int32_t, int32_t>('i'),
    formatOf<int64_t, int32_t>('i'),   formatOf<uint8_t, int32_t>('u'),
    formatOf<uint16_t, int32_t>('u'),  formatOf<uint32_t, int32_t>('u'),
    formatOf<uint64_t, int32_t>('u'),  formatOf<Float16, float>('f'),
    formatOf<float, float>('f'),       formatOf<double, float>('f'),
    formatOf<long double, float>('f'), formatOf<float, float>('c'),
    formatOf<double, float>('c'),      formatOf<long double, float>('c'),
};

const Format& findFormat(std::string_view descr, std::string_view source) {
  const bool hasOrder = descr.find_first_of("<>|=") == 0;
  for (const Format& format : kNpyFormats) {
    if (descr.substr(hasOrder ? 1 : 0) == format.kind + std::to_string(format.width)) return format;
  }
  fail(source, "dtype '{}' is not supported: it must be bool, integer, float or complex",
       descr.substr(0, 20));
}

}  // namespace

Tensor decodeNpy(std::string_view bytes, std::string_view source) {
  npy::Header header = npy::takeHeader(bytes, source);
  const Format& format = findFormat(header.descr, source);
  const uint64_t expected = static_cast<uint64_t>(header.shape.elements()) * format.width;
  if (bytes.size() != expected) {
    fail(source, "shape {} of '{}' needs {} bytes of data, but the file has {}", header.shape,
         header.descr, expected, bytes.size());
  }
  HostBuffer buffer(format.dtype, header.shape.elements());
  format.convert({bytes, header.descr[0] == '>', source}, buffer.bytes());
  if (!header.fortranOrder) return tensor(std::move(buffer), header.shape);
  const std::vector<int64_t> reversed(std::reverse_iterator(header.shape.end()),
                                      std::reverse_iterator(header.shape.begin()));
  return transpose(tensor(std::move(buffer), reversed));
}

std::string encodeNpy(const Tensor& x) try {
  if (x.dtype() == DType::string) fail("encodeNpy", "a string tensor can't be written as .npy");
  constexpr std::array kDescrs{"|b1", "<i4", "<f4", "<c8"};
  std::string bytes = npy::formatHeader(kDescrs[static_cast<size_t>(x.dtype())], x.shape());
  withElementType(x.dtype(), [&]<class T>(const T&) {
    const auto values = x.data<T>();
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  });
  return bytes;
} catch (const std::bad_alloc&) {
  fail("encodeNpy", "out of memory");
}

}  // namespace weft
