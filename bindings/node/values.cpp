#include "values.h"

#include <sys/mman.h>
#include <weft/create.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/memory/pages.h"
#include "base/threads/pool.h"
#include "eager/node.h"

namespace weft::addon {
namespace {

/// Copying is quicker than any arithmetic, so it takes this much to be worth a system call or a
/// second thread.
constexpr size_t kBlock = size_t{128} << 10;

/// Gives the system advice on the whole pages of some memory. It is free to refuse.
[[maybe_unused]] void advise(std::span<std::byte> memory, size_t page, int advice) {
  void* start = memory.data();
  size_t size = memory.size();
  if (std::align(page, page, start, size) != nullptr) madvise(start, size / page * page, advice);
}

/// Calls `copy(offset, count)` on parts of `size` bytes, on several threads if they are many.
template <class Copy>
void inParts(size_t size, const Copy& copy) {
  if (size == 0) return;
  if (size <= kBlock) return copy(0, size);
  parallelFor(ceilDiv(size, kBlock), kBlock, [&](int64_t first, int64_t last) {
    copy(first * kBlock, std::min(last * kBlock, size) - first * kBlock);
  });
}

/// A large typed array is fresh from the system, and faulting its pages in one by one would take
/// several times as long as filling them.
void fillFresh(std::span<std::byte> to, const std::byte* from) {
#ifdef MADV_HUGEPAGE
  advise(to, kHugePage, MADV_HUGEPAGE);
#endif
  inParts(to.size(), [&](size_t offset, size_t count) {
#ifdef MADV_POPULATE_WRITE
    if (count >= kBlock) advise(to.subspan(offset, count), kPage, MADV_POPULATE_WRITE);
#endif
    std::memcpy(to.data() + offset, from + offset, count);
  });
}

void checkRoom(size_t bytes, DType dtype, int64_t size) {
  if (dtype == DType::string || static_cast<size_t>(size) > bytes / elementSize(dtype)) {
    fail("weft-node", "{} bytes can't hold {} elements of {}", bytes, size, dtype);
  }
}

}  // namespace

Tensor copyIn(std::span<const std::byte> bytes, DType dtype, int64_t size) {
  checkRoom(bytes.size(), dtype, size);
  HostBuffer buffer(dtype, size);
  if (dtype == DType::boolean) {
    std::ranges::transform(bytes.first(size), buffer.data<bool>(),
                           [](std::byte value) { return value != std::byte{}; });
  } else {
    inParts(buffer.byteSize(), [&](size_t offset, size_t count) {
      std::memcpy(static_cast<std::byte*>(buffer.bytes()) + offset, &bytes[offset], count);
    });
  }
  return tensor(std::move(buffer), {size});
}

void copyOut(const Tensor& tensor, std::span<std::byte> bytes) {
  checkRoom(bytes.size(), tensor.dtype(), tensor.size());
  withElementType(tensor.dtype(), [&]<class T>(const T&) {
    const Tensor x = TensorAccess::forReading(tensor);
    const auto values = std::as_bytes(x.data<T>());
    fillFresh(bytes.first(values.size()), values.data());
  });
}

Tensor copyStringsIn(std::span<const char> joined, std::span<const double> lengths) {
  HostBuffer buffer(DType::string, std::ssize(lengths));
  for (size_t i = 0; i < lengths.size(); ++i) {
    const auto length = static_cast<size_t>(detail::saturate<int64_t>(lengths[i]));
    if (length > joined.size()) fail("weft-node", "a string runs past the end of its bytes");
    buffer.data<std::string>()[i].assign(joined.data(), length);
    joined = joined.subspan(length);
  }
  return tensor(std::move(buffer), {std::ssize(lengths)});
}

napi_value copyStringsOut(const Js& js, const Tensor& tensor, std::span<double> lengths) {
  const auto strings = tensor.data<std::string>();
  if (lengths.size() != strings.size()) fail("weft-node", "each string needs a length");
  size_t total = 0;
  for (size_t i = 0; i < strings.size(); ++i) {
    lengths[i] = static_cast<double>(strings[i].size());
    total += strings[i].size();
  }
  const napi_value joined = js.typedArray("Uint8Array", total);
  auto out = js.elements<char>(joined).begin();
  for (const std::string& text : strings) out = std::ranges::copy(text, out).out;
  return joined;
}

}  // namespace weft::addon
