// Matrix products.
#pragma once

#include "ir/linalg/epilogue.h"

namespace weft::ir {

/// The products of matrices [rows, depth] and [depth, columns], whose leading axes broadcast.
/// Both inputs are float32, or both int32. Attributes: `transposeA` and `transposeB`.
struct MatMul {
  static constexpr std::string_view kName = "BatchMatMul";
  MatMul(const Arrays& inputs, const Attrs& attrs);

  /// Which matrix of each input goes into this matrix of the result.
  std::array<int64_t, 2> operandsOf(int64_t matrix) const;

  Shape shape;
  bool transposeA;
  bool transposeB;
  int64_t matrices;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  /// For each input, the matrices between neighbours along each leading axis of the result.
  std::array<Shape, 2> steps;
  Epilogue epilogue;

 protected:
  MatMul(const Array& a, const Array& b, const Attrs& attrs);
};

/// The same on float32, with the inputs and attributes of an `Epilogue` for the columns.
struct MatMulWithEpilogue : MatMul {
  static constexpr std::string_view kName = "MatMulWithEpilogue";
  MatMulWithEpilogue(const Arrays& inputs, const Attrs& attrs);
};

}  // namespace weft::ir
