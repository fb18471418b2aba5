// What the kernels that only move elements share.
#pragma once

#include <algorithm>

#include "backends/kernel.h"
#include "base/dtype.h"
#include "ir/arrange/concat_pad.h"
#include "ir/arrange/view.h"

namespace weft::cpu {

/// The elements that are moved at a time. They stay in the L1 cache while they are put together.
inline constexpr int64_t kMovedAtOnce = 4096;

/// Calls `move(T{})` with the type as which a dtype's elements are moved. Numbers of one width
/// share a type, and so one copy of the code.
template <class Move>
void withMovedType(DType dtype, const Move& move) {
  if (dtype == DType::string) return move(std::string());
  switch (elementSize(dtype)) {
    case 1: return move(uint8_t{});
    case 2: return move(uint16_t{});
    case 4: return move(uint32_t{});
    default: return move(uint64_t{});
  }
}

/// Unless `output` is empty, calls `move(in, out)` with pointers of that type.
template <class Move>
void copyElements(const Array& input, HostBuffer& output, const Move& move) {
  if (output.size() == 0) return;
  withMovedType(output.dtype(), [&]<class T>(const T& /*type*/) {
    move(static_cast<const T*>(input.host().bytes()), static_cast<T*>(output.bytes()));
  });
}

/// The same into a new buffer of `size` elements.
template <class Move>
HostBuffer copyElements(const Array& input, int64_t size, const Move& move) {
  HostBuffer output(input.dtype(), size);
  copyElements(input, output, move);
  return output;
}

/// `std::copy_n`, without the call to memmove that would be most of the time of a short row.
template <class T>
void copyRow(const T* in, int64_t count, T* out) {
  if (count > 4) return void(std::copy_n(in, count, out));
  if (count > 0) out[0] = in[0];
  if (count > 1) out[1] = in[1];
  if (count > 2) out[2] = in[2];
  if (count > 3) out[3] = in[3];
}

/// Rows of a matrix, each `step` elements after the one before.
template <class T>
struct StridedRows {
  T* first;
  int64_t step;
};

/// `copyRows`, with everything counted in bytes.
void copyByteRows(StridedRows<const std::byte> in, StridedRows<std::byte> out, int64_t rows,
                  int64_t length);

/// Copies rows of `length` elements. The way to move them is chosen once for all the rows.
template <class T>
void copyRows(StridedRows<const T> in, StridedRows<T> out, int64_t rows, int64_t length) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    constexpr int64_t kSize = sizeof(T);
    copyByteRows({reinterpret_cast<const std::byte*>(in.first), in.step * kSize},
                 {reinterpret_cast<std::byte*>(out.first), out.step * kSize}, rows, length * kSize);
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      std::copy_n(in.first + i * in.step, length, out.first + i * out.step);
    }
  }
}

/// Writes the elements of a view of the first input.
void copyView(const ir::View& view, Inputs inputs, HostBuffer& output);

/// Copies a view of the memory at `in` to consecutive elements. It reads no byte outside the view.
void gatherView(const ir::View& view, const void* in, void* out);

/// Copies consecutive elements into a view of the memory at `out`, and touches no other byte.
void scatterView(const ir::View& view, const void* in, void* out);

/// Writes the first input with its padding.
void copyPadded(const ir::PadPlan& pad, Inputs inputs, HostBuffer& output);

}  // namespace weft::cpu
