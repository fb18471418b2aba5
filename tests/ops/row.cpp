#include "ops/row.h"

#include <algorithm>
#include <utility>

namespace weft::test {
namespace {

auto& families() {
  static std::vector<std::vector<OpRow> (*)()> added;
  return added;
}

Call inFloat64(Call call) {
  for (Tensor& x : call.inputs) {
    if (x.dtype() != DType::float32) continue;
    Ref wide = refsOf({x})[0];
    wide.dtype = DType::float64;
    for (double& value : wide.values) value *= 1 - 0x1p-30;
    x = wide.toTensor();
  }
  // tfjs can't say that a result is float64, so any float is held to the tolerance of one.
  call.run = [run = call.run](const Tensors& x) {
    Outputs outputs = run(x);
    for (Tensor& y : outputs) y = isFloat(y.dtype()) ? y.cast(DType::float64) : y;
    return outputs;
  };
  call.isSmooth = false;
  return call;
}

}  // namespace

OpRows::OpRows(std::vector<OpRow> (*family)()) { families().push_back(family); }

const std::vector<OpRow>& OpRows::all() {
  static std::vector<OpRow> rows;
  for (const auto family : std::exchange(families(), {}))
    std::ranges::move(family(), std::back_inserter(rows));
  return rows;
}

std::vector<OpRow> alsoInFloat64(std::vector<OpRow> rows) {
  for (OpRow& row : rows) {
    row.calls = [narrow = row.calls] {
      Calls calls = narrow();
      for (const Call& call : Calls(calls)) {
        const Tensor& x = call.inputs[0];
        if (x.dtype() == DType::float32 && x.size() < 1000) calls.push_back(inFloat64(call));
      }
      return calls;
    };
  }
  return rows;
}

Random& dice() {
  static Random random(0);
  return random;
}

Tensor floats(const Shape& shape, Interval range, DType dtype) {
  return dice().array(shape, dtype, range).toTensor();
}

Tensor integers(const Shape& shape, int64_t low, int64_t high, DType dtype) {
  const auto draw = [&](const Index&) { return static_cast<double>(dice().between(low, high)); };
  return tabulate(shape, dtype, draw).toTensor();
}

Tensor bools(const Shape& shape) { return dice().array(shape, DType::boolean).toTensor(); }

Calls callsOf(const OpRow& row) {
  dice() = seededFor(row);
  Calls calls = row.calls ? row.calls() : Calls();
  std::erase_if(calls, [](const Call& call) { return !kHasTfjs && !call.oracle.reference; });
  return calls;
}

Random seededFor(const OpRow& row) { return Random(row.name.size() * 1000 + row.name.back()); }

}  // namespace weft::test
