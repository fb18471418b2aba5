// Element-wise work and reductions as the nodes of a graph: one op at a time, and then fused.
#pragma once

#include <weft/program.h>

#include "ir/reduce/reduce.h"

namespace weft::ir {

/// One primitive, on operands that have its dtypes and broadcast together.
struct Primitive {
  static constexpr Schema kSchema{"Primitive", "primitive", "...*"};
  Op op = Op::cast;
  DType dtype = DType::float32;
  std::optional<Shape> shape = {};  ///< Of the result, if it is larger than the operands make it.
  std::shared_ptr<const UserFunction> user = {};

  TensorType infer(Types inputs) const;
};

/// One reduction, of real terms that have the dtype it computes in.
struct Folding : Reduce {
  static constexpr Schema kSchema{"Folding", "reduce", "x*"};
  Reduction::Kind kind = Reduction::Kind::sum;
  bool averages = false;  ///< Whether a sum of floats is divided by the number of its terms.

  ReducePlan infer(Types inputs) const { return plan(kSchema.function, kind, inputs[0]); }
};

struct MapPlan {
  TensorType result;
  Program program;
  std::optional<ReducePlan> folding = {};
  bool averages = false;
};

/// A program of one output, which is stored or else reduced.
struct Map {
  static constexpr Schema kSchema{"Map", "map", "...*"};
  Program program;
  /// That of the program's output, if its size and broadcasts are settled. Otherwise they follow
  /// from the inputs, which broadcast together.
  std::optional<Shape> shape = {};
  std::optional<Folding> folding = {};

  MapPlan infer(Types inputs) const;
};

}  // namespace weft::ir
