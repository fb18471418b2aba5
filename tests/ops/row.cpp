#include "ops/row.h"

#include <algorithm>
#include <utility>

namespace weft::test {
namespace {

auto& families() {
  static std::vector<std::vector<OpRow> (*)()> added;
  return added;
}

}  // namespace

OpRows::OpRows(std::vector<OpRow> (*family)()) { families().push_back(family); }

const std::vector<OpRow>& OpRows::all() {
  static std::vector<OpRow> rows;
  for (const auto family : std::exchange(families(), {}))
    std::ranges::move(family(), std::back_inserter(rows));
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
