// The table of ops that drives the tests in this folder. A new op needs one row here.
#pragma once

#include <optional>

#include "table/reference.h"

namespace weft::test {

/// One call of an op, and the same call on doubles.
struct Case {
  Refs inputs;
  std::function<Tensor(const Tensors&)> run;
  std::function<Ref(const Refs&)> reference;
};

/// A call that must throw, and what the message must hold.
struct Refusal {
  std::function<void()> call;
  std::vector<std::string> parts;
};

struct Row {
  std::string name;
  std::vector<DType> dtypes;

  /// A random call on inputs of one of `dtypes`, with about `size` elements.
  std::function<Case(Random&, DType, int64_t size)> sample;

  double ulps =
      0;  ///< The error allowed in a float32 result. 0 asks for the correctly rounded one.
  bool isElementwise = false;
  bool hasGradient = true;
  std::vector<Refusal> refusals = {};
};

std::ostream& operator<<(std::ostream& out, const Row& row);

std::vector<Row> elementwiseRows();
std::vector<Row> reductionRows();
std::vector<Row> arrangementRows();

inline const std::vector<DType> kRealDTypes{DType::float32, DType::int32, DType::boolean};

}  // namespace weft::test
