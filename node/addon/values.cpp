#include "values.h"

#include <sys/mman.h>
#include <weft/create.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/threads.h"

namespace weft::addon {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

void copyBytes(std::span<const std::byte> from, void* to) {
  // Copying is quicker than any arithmetic, so it takes more to be worth a second thread.
  constexpr int64_t kBlock = int64_t{256} << 10;
  const int64_t size = std::ssize(from);
  parallelFor(ceilDiv(size, kBlock), kBlock, [&](int64_t first, int64_t last) {
    const int64_t begin = first * kBlock;
    std::memcpy(static_cast<std::byte*>(to) + begin, from.data() + begin,
                std::min(last * kBlock, size) - begin);
  });
}

/// A large typed array is fresh from the system, and faulting in small pages takes several times
/// as long as filling them.
void askForHugePages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  void* start = memory.data();
  size_t size = memory.size();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr) {
    madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

HostBuffer stringsFrom(const Js& js, napi_value array) {
  const auto count = js.get<uint32_t>(napi_get_array_length, array);
  HostBuffer buffer(DType::string, count);
  for (uint32_t i = 0; i < count; ++i) {
    const auto bytes = js.bytes(js.get<napi_value>(napi_get_element, array, i));
    buffer.data<std::string>()[i].assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return buffer;
}

HostBuffer numbersFrom(std::span<const std::byte> bytes, DType dtype) {
  HostBuffer buffer(dtype, static_cast<int64_t>(bytes.size() / elementSize(dtype)));
  if (dtype == DType::boolean) {
    std::ranges::transform(bytes, buffer.data<bool>(),
                           [](std::byte b) { return b != std::byte{}; });
  } else {
    copyBytes(bytes.first(buffer.byteSize()), buffer.bytes());
  }
  return buffer;
}

}  // namespace

Tensor copyIn(const Js& js, napi_value values, DType dtype) {
  HostBuffer buffer =
      dtype == DType::string ? stringsFrom(js, values) : numbersFrom(js.bytes(values), dtype);
  const Shape shape{buffer.size()};
  return tensor(std::move(buffer), shape);
}

void copyOut(const Js& js, const Tensor& tensor, napi_value typedArray) {
  const std::span<std::byte> to = js.bytes(typedArray);
  withElementType(tensor.dtype(), [&]<class T>(const T&) {
    const auto from = std::as_bytes(tensor.data<T>());
    if (std::same_as<T, std::string> || from.size() != to.size()) {
      fail("weft-node", "{} bytes can't hold {} of shape {}", to.size(), tensor.dtype(),
           tensor.shape());
    }
    askForHugePages(to);
    copyBytes(from, to.data());
  });
}

napi_value copyStringsOut(const Js& js, const Tensor& tensor) {
  return js.array(tensor.data<std::string>(), [&](const auto& text) { return js.byteArray(text); });
}

}  // namespace weft::addon
