// The part of the op table whose reference is tfjs itself, run in double precision. A row is some
// calls of one op, each written in C++ and in JavaScript. The tests in this folder do the rest.
#pragma once

#include "table/row.h"

namespace weft::test {

/// What a call gives: one tensor or several.
struct Outputs : Tensors {
  Outputs(const Tensor& only) : Tensors{only} {}
  Outputs(Tensors several) : Tensors(std::move(several)) {}
  Outputs(std::initializer_list<Tensor> several) : Tensors(several) {}
};

struct Call {
  /// Not complex: a call makes its complex arguments from these.
  Tensors inputs;
  std::function<Outputs(const Tensors& x)> run;
  /// An expression of `tf` and the inputs `x`. It gives a tensor, an array or object of them, or a
  /// promise of these. Where tfjs is wrong, it spells the right result in some other way.
  std::string tfjs;
  /// False if it is too large for finite differences, or meant to hold ties or special values.
  bool isSmooth = true;
};

using Calls = std::vector<Call>;

/// `WEFT_CALL(tile(x[0], {2, 3}))` is a function for `Call::run`.
#define WEFT_CALL(...) [=]([[maybe_unused]] const Tensors& x) -> Outputs { return __VA_ARGS__; }

/// `WEFT_REFUSAL(tile(1, {-1}), "tile", "-1")` is a `Refusal`.
#define WEFT_REFUSAL(call, ...)           \
  Refusal {                               \
    [] { (void)(call); }, { __VA_ARGS__ } \
  }

struct OpRow {
  std::string name;  ///< As under `tf`: "tile", "image.resizeBilinear".
  std::function<Calls()> calls;
  int derivatives = 2;  ///< The highest order to check; 0 if the op has no gradient.
  /// The error allowed in a float32 result, as a share of that result's largest magnitude.
  double tolerance = 1e-6;
  std::vector<Refusal> refusals = {};
};

std::ostream& operator<<(std::ostream& out, const OpRow& row);

/// One of these in a file adds that file's rows to the table.
struct OpRows {
  explicit OpRows(std::vector<OpRow> (*family)());
  static std::vector<OpRow> all();
};

/// The source of a row's random arguments. It is seeded anew for each row.
Random& dice();
Tensor floats(const Shape& shape, Interval range = {});
Tensor integers(const Shape& shape, int64_t low, int64_t high);
Tensor bools(const Shape& shape);

/// A row's calls, with the same arguments each time.
Calls callsOf(const OpRow& row);

/// A name that GoogleTest accepts.
std::string testNameOf(const OpRow& row);

}  // namespace weft::test
