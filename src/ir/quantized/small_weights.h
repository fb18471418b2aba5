// Float32 matrices that are stored in 4, 8 or 16 bits.
#pragma once

#include "ir/op.h"

namespace weft::ir {

enum class Coding : uint8_t { nibbles, uint8, int8, float16, bfloat16 };

/// A matrix, whose rows are all the axes of its codes but the last.
struct CodedMatrix {
  Coding coding;
  int64_t rows;
  int64_t columns;
  int64_t rowBytes;
  int64_t blockRows;
  int64_t blockColumns;
  int64_t blocksPerRow;
};

/// An element is (code - zero) * scale, with the zero and the scale of its block. Both are float32
/// and in the order of the blocks. The zeros may be one number, or left out. Codes of 16-bit floats
/// have neither.
struct BlockCoding {
  bool isPacked = false;           ///< Whether a uint8 holds two codes, the first in its low bits.
  std::optional<int64_t> columns;  ///< If the last codes of each row are unused.
  int64_t blockRows = 0;           ///< 0 is for all of them, on either axis.
  int64_t blockColumns = 0;

  /// `inputs` are the codes, the scales and the zeros.
  CodedMatrix plan(std::string_view op, Types inputs) const;
};

struct DequantizeBlocks {
  static constexpr Schema kSchema{"DequantizeBlocks", "dequantizeBlocks", "codes* scales? zeros?"};
  BlockCoding coding;
  WEFT_FIELDS(coding.isPacked, coding.columns, coding.blockRows, coding.blockColumns)

  struct Plan {
    TensorType result;
    CodedMatrix matrix;
  };
  Plan infer(Types inputs) const;
};

/// The product of float32 rows and such a matrix, which is never widened as a whole.
struct CodedMatMul {
  static constexpr Schema kSchema{"CodedMatMul", "matMul", "a codes* scales? zeros?"};
  BlockCoding coding;
  bool transposeB = false;
  WEFT_FIELDS(coding.isPacked, coding.columns, coding.blockRows, coding.blockColumns, transposeB)

  struct Plan {
    TensorType result;
    CodedMatrix matrix;
    bool transposeB;
  };
  Plan infer(Types inputs) const;
};

}  // namespace weft::ir
