// Ops that fold some axes away.
#pragma once

#include <weft/program.h>

#include "base/shape.h"
#include "ir/arguments.h"
#include "ir/op.h"

namespace weft::ir {

struct ReducePlan {
  /// What each result is if no element goes into it.
  double resultOfNothing() const;

  TensorType result;
  AxisSet axes;
  Shape keptShape;    ///< The result's, with the folded axes left at length 1.
  int64_t count = 1;  ///< The elements that go into each result.
  Reduction reduction;
};

struct Reduce {
  std::optional<Ints> axis;  ///< All of them, if it is missing.
  bool keepDims = false;
  std::optional<Ints> reductionIndices;  ///< What tfjs's Max has in place of `axis`.
  WEFT_FIELDS(axis, keepDims, reductionIndices)

  ReducePlan plan(std::string_view op, Reduction::Kind kind, const TensorType& x) const;
};

template <class Def, Reduction::Kind kKind, bool kIsLogical = false>
struct ReduceBy : Reduce {
  ReducePlan infer(Types inputs) const {
    if (kIsLogical) expectDType(Def::kSchema.function, "x", inputs[0].dtype, DType::boolean);
    return plan(Def::kSchema.function, kKind, inputs[0]);
  }
};

struct Sum : ReduceBy<Sum, Reduction::Kind::sum> {
  static constexpr Schema kSchema{"Sum", "sum", "x"};
};
struct Prod : ReduceBy<Prod, Reduction::Kind::prod> {
  static constexpr Schema kSchema{"Prod", "prod", "x"};
};
struct Min : ReduceBy<Min, Reduction::Kind::min> {
  static constexpr Schema kSchema{"Min", "min", "x"};
};
struct Max : ReduceBy<Max, Reduction::Kind::max> {
  static constexpr Schema kSchema{"Max", "max", "x"};
};
struct All : ReduceBy<All, Reduction::Kind::min, true> {
  static constexpr Schema kSchema{"All", "all", "x"};
};
struct Any : ReduceBy<Any, Reduction::Kind::max, true> {
  static constexpr Schema kSchema{"Any", "any", "x"};
};
struct ArgMin : ReduceBy<ArgMin, Reduction::Kind::argMin> {
  static constexpr Schema kSchema{"ArgMin", "argMin", "x"};
};
struct ArgMax : ReduceBy<ArgMax, Reduction::Kind::argMax> {
  static constexpr Schema kSchema{"ArgMax", "argMax", "x"};
};

struct Mean : Reduce {
  static constexpr Schema kSchema{"Mean", "mean", "x"};
  ReducePlan infer(Types inputs) const {
    const auto& [dtype, shape] = inputs[0];
    return plan(kSchema.function, Reduction::Kind::sum, {promote(dtype, DType::float32), shape});
  }
};

}  // namespace weft::ir
