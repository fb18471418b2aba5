#include "ops/row.h"

#include <algorithm>
#include <ostream>

namespace weft::test {
namespace {

auto& families() {
  static std::vector<std::vector<OpRow> (*)()> added;
  return added;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const OpRow& row) { return out << row.name; }

OpRows::OpRows(std::vector<OpRow> (*family)()) { families().push_back(family); }

std::vector<OpRow> OpRows::all() {
  std::vector<OpRow> rows;
  for (const auto family : families()) std::ranges::move(family(), std::back_inserter(rows));
  return rows;
}

Random& dice() {
  static Random random(0);
  return random;
}

Tensor floats(const Shape& shape, Interval range) {
  return dice().array(shape, DType::float32, range).toTensor();
}

Tensor integers(const Shape& shape, int64_t low, int64_t high) {
  const auto draw = [&](const Index&) { return static_cast<double>(dice().between(low, high)); };
  return tabulate(shape, DType::int32, draw).toTensor();
}

Tensor bools(const Shape& shape) { return dice().array(shape, DType::boolean).toTensor(); }

Calls callsOf(const OpRow& row) {
  dice() = Random(row.name.size() * 1000 + row.name.back());
  return row.calls();
}

std::string testNameOf(const OpRow& row) {
  std::string name = row.name;
  std::ranges::replace(name, '.', '_');
  return name;
}

}  // namespace weft::test
