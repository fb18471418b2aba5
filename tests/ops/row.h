// The table of ops. A row gives some calls of one op, each with an oracle for its results, and the
// tests in this folder do the rest. A family's rows are in the *_rows.cpp files of its folder.
#pragma once

#include "ops/oracle.h"

namespace weft::test {

/// What a call gives: one tensor or several.
struct Outputs : Tensors {
  Outputs(const Tensor& only) : Tensors{only} {}
  Outputs(Tensors several) : Tensors(std::move(several)) {}
  Outputs(std::initializer_list<Tensor> several) : Tensors(several) {}
};

struct Call {
  /// Of any dtype but complex64: a call makes its complex arguments from these.
  Tensors inputs;
  std::function<Outputs(const Tensors& x)> run;
  Oracle oracle;
  /// False if it is too large for finite differences, or meant to hold ties or special values.
  bool isSmooth = true;
};

using Calls = std::vector<Call>;

/// `WEFT_CALL(tile(x[0], {2, 3}))` is a function for `Call::run`.
#define WEFT_CALL(...) [=]([[maybe_unused]] const Tensors& x) -> Outputs { return __VA_ARGS__; }

/// A call that must throw, and what the message must hold.
struct Refusal {
  std::function<void()> call;
  std::vector<std::string> parts;
};

/// `WEFT_REFUSAL(tile(1, {-1}), "tile", "-1")` is a `Refusal`.
#define WEFT_REFUSAL(call, ...)           \
  Refusal {                               \
    [] { (void)(call); }, { __VA_ARGS__ } \
  }

inline const std::vector<DType> kRealDTypes{DType::float32, DType::int32, DType::boolean};

/// Draws as many random calls as a test wants, each with one result and an oracle in C++. Rows that
/// have one are in files named sampled_rows.cpp, which are optimised and also run in the browser.
struct Sampler {
  /// A call on inputs of one of `dtypes`, with about `size` elements.
  std::function<Call(Random&, DType, int64_t size)> draw;
  std::vector<DType> dtypes = kRealDTypes;
  double ulps = 0;  ///< The error allowed in a float. 0 asks for the correctly rounded one.
  bool isElementwise = false;
};

/// It needs chosen calls, a sampler, or both.
struct OpRow {
  std::string name;  ///< As under `tf`: "tile", "image.resizeBilinear".
  std::function<Calls()> calls = {};
  int derivatives = 2;  ///< The highest order to check; 0 if the op has no gradient.
  /// The error allowed in a chosen call's float32 result, as a share of its largest magnitude.
  /// Another float dtype is allowed as many of its own ULP.
  double tolerance = 1e-6;
  std::vector<Refusal> refusals = {};
  Sampler sampler = {{}, {}};
};

/// One of these in a file adds that file's rows to the table.
struct OpRows {
  explicit OpRows(std::vector<OpRow> (*family)());
  static const std::vector<OpRow>& all();
};

/// The rows with each small chosen call again, on float64 inputs that float32 can't hold.
std::vector<OpRow> alsoInFloat64(std::vector<OpRow> rows);

/// The source of a row's random arguments. It is seeded anew for each row.
Random& dice();
Tensor floats(const Shape& shape, Interval range = {}, DType dtype = DType::float32);
Tensor integers(const Shape& shape, int64_t low, int64_t high, DType dtype = DType::int32);
Tensor bools(const Shape& shape);

/// A row's chosen calls, with the same arguments each time. A browser gets none that needs tfjs.
Calls callsOf(const OpRow& row);

Random seededFor(const OpRow& row);

}  // namespace weft::test
