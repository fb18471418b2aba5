#include <fmt/format.h>
#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/io.h>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/node.h"
#include "formats/arrays/elements.h"
#include "formats/files/draft.h"
#include "formats/npy/npy_header.h"

namespace weft {
namespace {

arrays::Encoding encodingOfDescr(std::string_view descr, bool keepDType, std::string_view source) {
  const std::string_view name = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (!arrays::findEncoding(name, false)) {
    fail(source, "dtype '{}' is not supported: it must be bool, integer, float or complex{}",
         descr.substr(0, 20), name == "O" ? ", and not pickled objects" : "");
  }
  if (const auto encoding = arrays::findEncoding(name, keepDType)) return *encoding;
  const bool isComplex = name[0] == 'c';
  fail(source,
       "{} can't be kept, since the widest such dtype is {}: "
       "turn off keepDType, or give the command --narrow",
       name == "c16" ? "complex128"
       : isComplex   ? "clongdouble"
                     : "longdouble",
       isComplex ? DType::complex64 : DType::float64);
}

std::string descrOf(DType dtype) {
  const char kind = nameOf(dtype)[0];
  return fmt::format("{}{}{}", elementSize(dtype) == 1 ? '|' : '<', kind, elementSize(dtype));
}

Tensor npyIn(const ByteSource& source, const ReadOptions& options) try {
  const npy::Header header = npy::readHeader(source);
  arrays::StoredArray array{encodingOfDescr(header.descr, options.keepDType, source.name),
                            header.shape, header.dataOffset, header.descr[0] == '>'};
  if (source.size - array.offset != array.byteSize()) {
    fail(source.name, "shape {} of '{}' needs {} bytes of data, but the file has {}", header.shape,
         header.descr, array.byteSize(), source.size - array.offset);
  }
  if (!header.fortranOrder) return readArray(source, array, source.name);
  array.shape = std::vector<int64_t>(std::reverse_iterator(header.shape.end()),
                                     std::reverse_iterator(header.shape.begin()));
  return transpose(readArray(source, array, source.name));
} catch (const std::bad_alloc&) {
  fail(source.name, "out of memory");
}

}  // namespace

Tensor readNpy(const std::string& path, const ReadOptions& options) {
  return npyIn(ByteSource::open(path), options);
}

Tensor mapNpy(const std::string& path) { return npyIn(ByteSource::map(path), {.keepDType = true}); }

Tensor decodeNpy(std::string_view bytes, const ReadOptions& options, std::string_view source) {
  return npyIn(ByteSource::of(bytes, source), options);
}

Tensor decodeNpy(std::string_view bytes, std::string_view source) {
  return decodeNpy(bytes, ReadOptions(), source);
}

Tensor detail::streamNpy(const std::function<void(std::span<char>)>& readNext, uint64_t size,
                         const ReadOptions& options, std::string_view source) {
  const auto read = [&](uint64_t /*offset*/, std::span<char> into) { readNext(into); };
  return npyIn({std::string(source), size, read}, options);
}

detail::NpyParts::NpyParts(const Tensor& x, std::string_view subject) {
  const DType dtype = TensorAccess::node(subject, x)->dtype();
  if (dtype == DType::string) fail(subject, "a string tensor can't be written as .npy");
  owner = dtype == DType::bfloat16 ? cast(x, DType::float32) : x;
  header = npy::formatHeader(descrOf(owner.dtype()), x.shape());
  data = arrays::bytesOf(owner);
}

void writeNpy(const std::string& path, const Tensor& x) try {
  const detail::NpyParts parts(x, path);
  replaceFile(path, {parts.header, parts.data});
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

std::string encodeNpy(const Tensor& x) try {
  const detail::NpyParts parts(x, "encodeNpy");
  return joined({parts.header, parts.data});
} catch (const std::bad_alloc&) {
  fail("encodeNpy", "out of memory");
}

}  // namespace weft
