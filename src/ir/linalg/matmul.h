// Matrix products.
#pragma once

#include "ir/linalg/epilogue.h"

namespace weft::ir {

/// The products of matrices [rows, depth] and [depth, columns], whose leading axes broadcast.
struct MatMulPlan {
  /// Which matrix of each input goes into this matrix of the result.
  std::array<int64_t, 2> operandsOf(int64_t matrix) const;

  TensorType result;
  bool transposeA;
  bool transposeB;
  bool hasOneB;
  int64_t matrices;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  /// For each input, the matrices between neighbours along each leading axis of the result.
  std::array<Shape, 2> steps;
  EpiloguePlan epilogue = {};
};

/// Both inputs have one dtype, of floats or of integers.
struct MatMul {
  static constexpr Schema kSchema{"BatchMatMul", "matMul", "a b"};
  bool transposeA = false;
  bool transposeB = false;
  WEFT_FIELDS(transposeA, transposeB)

  MatMulPlan infer(Types inputs) const;
};

/// The same on float32, with an epilogue for the columns.
struct MatMulWithEpilogue : MatMul {
  static constexpr Schema kSchema{"MatMulWithEpilogue", "matMul", "a b bias? slopes? ...more*?"};
  EpilogueParameters epilogue;
  WEFT_FIELDS(transposeA, transposeB, epilogue.low, epilogue.high)

  MatMulPlan infer(Types inputs) const;
};

struct Einsum {
  static constexpr Schema kSchema{"Einsum", "einsum", "..."};
  std::string equation;
  WEFT_FIELDS(required(equation))
};

}  // namespace weft::ir
