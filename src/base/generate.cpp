#include "base/generate.h"

#include "base/dtype.h"

namespace weft {

void storeNumbers(std::span<const double> numbers, HostBuffer& buffer, int64_t first) {
  withElementType(buffer.dtype(), [&]<class T>(const T&) {
    T* out = buffer.data<T>() + first;
    for (const double number : numbers) *out++ = fromDouble<T>(number);
  });
}

}  // namespace weft
