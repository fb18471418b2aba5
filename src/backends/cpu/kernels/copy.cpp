#include "backends/cpu/kernels/copy.h"

#include <cstring>

namespace weft::cpu {
namespace {

/// For rows of at least `kPiece` bytes. A copy of a fixed size is a plain move, and the last piece
/// of a row overlaps the one before, so no byte is left over.
template <int64_t kPiece>
void copyInPieces(StridedRows<const std::byte> in, StridedRows<std::byte> out, int64_t rows,
                  int64_t length) {
  const auto eachRow = [&](const auto& copy) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < rows; ++i) copy(in.first + i * in.step, out.first + i * out.step);
  };
  const int64_t last = length - kPiece;
  if (last == 0) {
    return eachRow([](const std::byte* from, std::byte* to) { std::memcpy(to, from, kPiece); });
  }
  eachRow([&](const std::byte* from, std::byte* to) {
    std::memcpy(to, from, kPiece);
    for (int64_t at = kPiece; at < last; at += kPiece) std::memcpy(to + at, from + at, kPiece);
    std::memcpy(to + last, from + last, kPiece);
  });
}

}  // namespace

void copyByteRows(StridedRows<const std::byte> in, StridedRows<std::byte> out, int64_t rows,
                  int64_t length) {
  // From here on, the C library's wider moves repay the call.
  constexpr int64_t kLongRow = 512;
  if (length >= kLongRow) {
    for (int64_t i = 0; i < rows; ++i) {
      std::memcpy(out.first + i * out.step, in.first + i * in.step, length);
    }
  } else if (length > 0) {
    const auto copy = length >= 32   ? copyInPieces<32>
                      : length >= 16 ? copyInPieces<16>
                      : length >= 8  ? copyInPieces<8>
                      : length >= 4  ? copyInPieces<4>
                      : length >= 2  ? copyInPieces<2>
                                     : copyInPieces<1>;
    copy(in, out, rows, length);
  }
}

}  // namespace weft::cpu
