#include "formats/onnx/file/tensor_reader.h"

#include <weft/create.h>

#include <charconv>
#include <cstring>

#include "base/dtype.h"
#include "base/shape.h"
#include "formats/onnx/file/fields.h"
#include "formats/onnx/file/messages.h"

namespace weft::onnx {
namespace {

Shape storedShape(const Ints& lengths) {
  if (lengths.size() > kMaxRank) refuse("a rank of {} is over {}", lengths.size(), kMaxRank);
  const Shape shape(lengths);
  checkedSize("shape", shape);
  return shape;
}

uint64_t byteCountIn(std::string_view key, std::string_view text) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("external data", "its {} '{}' is no number of bytes", key, text);
  }
  return count;
}

/// Spreads out the packed elements that lie at the start of the buffer. It works from the end, so
/// that none is overwritten before it is read.
void unpackInPlace(const ElementType& type, HostBuffer& buffer) {
  auto* const bytes = static_cast<uint8_t*>(buffer.bytes());
  if (type.dtype == DType::boolean) {
    for (int64_t i = 0; i < buffer.size(); ++i) bytes[i] = bytes[i] != 0;
  }
  if (!type.isEmulated()) return;
  if (type.bits == 32) {
    for (int64_t i = buffer.size(); i-- > 0;) {
      uint32_t number = 0;
      std::memcpy(&number, bytes + i * sizeof number, sizeof number);
      buffer.data<int64_t>()[i] = number;
    }
    return;
  }
  const unsigned count = 1U << type.bits;
  const auto codeAt = [&](int64_t i) {
    return (bytes[i * type.bits / 8] >> (i * type.bits % 8)) & (count - 1);
  };
  if (type.isMinifloat()) {
    std::array<BFloat16, 256> values{};
    for (unsigned code = 0; code < count; ++code) {
      values[code] = BFloat16(type.minifloat.decode(code));
    }
    auto* const out = buffer.data<BFloat16>();
    for (int64_t i = buffer.size(); i-- > 0;) out[i] = values[codeAt(i)];
    return;
  }
  const unsigned signBit = type.isSigned ? count / 2 : 0;
  for (int64_t i = buffer.size(); i-- > 0;) bytes[i] = (codeAt(i) ^ signBit) - signBit;
}

/// The field in which the elements are listed one by one.
uint32_t listTagOf(const ElementType& type) {
  switch (type.dtype) {
    case DType::float32:
    case DType::complex64: return 4;
    case DType::string: return 6;
    case DType::int64: return type.isEmulated() ? 11 : 7;
    case DType::float64: return 10;
    default: return 5;
  }
}

}  // namespace

struct TensorReader::Header {
  explicit Header(std::string_view message) {
    Ints lengths;
    int64_t number = 0;
    for (Fields field(message); field.next();) {
      switch (field.tag()) {
        case 1: field.appendIntegers(lengths); break;
        case 2: number = field.integer(); break;
        case 3: refuse("a tensor in segments is not supported");
        case 9: raw = field.bytes(); break;
        case 13: addEntry(field.bytes()); break;
        case 14: isExternal = field.integer() == 1; break;
        default: break;
      }
    }
    type = &elementTypeNumbered(number);
    shape = storedShape(lengths);
    packedBytes = (static_cast<uint64_t>(shape.elements()) * type->bits + 7) / 8;
  }

  void addEntry(std::string_view entry) {
    std::string_view key;
    std::string_view value;
    for (Fields field(entry); field.next();) {
      if (field.tag() == 1) key = field.bytes();
      if (field.tag() == 2) value = field.bytes();
    }
    external[key] = value;
  }

  void expectBytes(uint64_t given) const {
    if (given == packedBytes) return;
    fail("data", "shape {} of {} takes {} bytes, but there are {}", shape, type->name, packedBytes,
         given);
  }

  const ElementType* type;
  Shape shape;
  uint64_t packedBytes;
  std::string_view raw;
  bool isExternal = false;
  std::map<std::string_view, std::string_view> external;
};

std::string_view TensorReader::nameOf(std::string_view message, bool isSparse) {
  std::string_view name;
  for (Fields field(message); field.next();) {
    if (isSparse && field.tag() == 1) name = nameOf(field.bytes(), false);
    if (!isSparse && field.tag() == 8) name = field.bytes();
  }
  return name;
}

StoredTensor TensorReader::read(std::string_view message, bool isSparse) {
  return isSparse ? readSparse(message) : readDense(message);
}

HostBuffer TensorReader::allocate(const Header& header) {
  allowance_.spend(header.shape.elements() * elementSize(header.type->dtype));
  return {header.type->dtype, header.shape.elements()};
}

HostBuffer TensorReader::readExternal(const Header& header) {
  const auto entry = [&](std::string_view key, std::string_view otherwise) {
    const auto found = header.external.find(key);
    return found != header.external.end() ? found->second : otherwise;
  };
  const std::string_view location = entry("location", "");
  const RegularFile& file = external_.open(location);
  const uint64_t offset = byteCountIn("offset", entry("offset", "0"));
  // Some writers give a length of 0 to mean none.
  if (const uint64_t length = byteCountIn("length", entry("length", "0"))) {
    header.expectBytes(length);
  }
  if (offset > file.size() || header.packedBytes > file.size() - offset) {
    fail("external data", "it takes {} bytes from {} on, but '{}' has only {}", header.packedBytes,
         offset, location, file.size());
  }
  HostBuffer buffer = allocate(header);
  file.read(offset, {static_cast<char*>(buffer.bytes()), header.packedBytes});
  return buffer;
}

HostBuffer TensorReader::readListed(const Header& header, std::string_view message) {
  const uint32_t tag = listTagOf(*header.type);
  const bool isString = header.type->dtype == DType::string;
  const size_t width = std::max(header.type->bits / 8, 1);
  const size_t fixedWidth = tag == 4 ? sizeof(float) : tag == 10 ? sizeof(double) : 0;
  uint64_t given = 0;
  Names strings;
  Ints integers;
  for (Fields field(message); field.next();) {
    if (field.tag() != tag) continue;
    if (fixedWidth > 0) {
      given += field.fixedNumbers(fixedWidth).size();
    } else if (isString) {
      strings.push_back(field.bytes());
    } else {
      field.appendIntegers(integers);
    }
  }
  if (isString && std::ssize(strings) != header.shape.elements()) {
    fail("data", "there are {} strings for shape {}", strings.size(), header.shape);
  }
  if (!isString) header.expectBytes(given + integers.size() * width);

  HostBuffer buffer = allocate(header);
  if (isString) {
    std::ranges::copy(strings, buffer.data<std::string>());
    return buffer;
  }
  char* out = static_cast<char*>(buffer.bytes());
  for (const int64_t& number : integers) {
    out = std::copy_n(reinterpret_cast<const char*>(&number), width, out);
  }
  for (Fields field(message); fixedWidth > 0 && field.next();) {
    if (field.tag() != tag) continue;
    // One number alone may not be a view of the file.
    const std::string_view numbers = field.fixedNumbers(fixedWidth);
    if (numbers.size() > fixedWidth) {
      file_.copy(numbers, out);
    } else {
      numbers.copy(out, numbers.size());
    }
    out += numbers.size();
  }
  return buffer;
}

StoredTensor TensorReader::readDense(std::string_view message) {
  const Header header(message);
  HostBuffer buffer = [&] {
    if (!header.isExternal && header.raw.empty()) return readListed(header, message);
    if (header.type->dtype == DType::string) fail("data", "strings can't be raw or external");
    if (header.isExternal) return readExternal(header);
    header.expectBytes(header.raw.size());
    HostBuffer copy = allocate(header);
    file_.copy(header.raw, static_cast<char*>(copy.bytes()));
    return copy;
  }();
  unpackInPlace(*header.type, buffer);
  return {tensor(std::move(buffer), header.shape), header.type};
}

StoredTensor TensorReader::readSparse(std::string_view message) {
  std::array<std::string_view, 2> parts;
  Ints lengths;
  for (Fields field(message); field.next();) {
    if (field.tag() == 1 || field.tag() == 2) parts[field.tag() - 1] = field.bytes();
    if (field.tag() == 3) field.appendIntegers(lengths);
  }
  const Shape shape = storedShape(lengths);
  const auto [values, type] = readDense(parts[0]);
  const Tensor indices = readDense(parts[1]).tensor;
  const int64_t count = values.size();
  const bool isFlat = indices.shape() == Shape{count};
  if (!isInteger(indices.dtype()) || (!isFlat && indices.shape() != Shape{count, shape.rank()})) {
    fail("indices", "{} of shape {} can't place {} values in shape {}", indices.dtype(),
         indices.shape(), count, shape);
  }

  const Shape indexed = isFlat ? Shape{shape.elements()} : shape;
  const Ints places = indices.toVector<int64_t>();
  allowance_.spend(shape.elements() * elementSize(type->dtype));
  HostBuffer dense(type->dtype, shape.elements());
  withElementType(type->dtype, [&, &given = values]<class T>(const T& zero) {
    T* const out = dense.data<T>();
    std::fill_n(out, dense.size(), zero);
    auto place = places.begin();
    for (const T& value : given.data<T>()) {
      int64_t flat = 0;
      for (const int64_t length : indexed) {
        if (*place < 0 || *place >= length) fail("indices", "{} is outside {}", *place, indexed);
        flat = flat * length + *place++;
      }
      out[flat] = value;
    }
  });
  return {tensor(std::move(dense), shape), type};
}

}  // namespace weft::onnx
