// A test of one row of the table on one device.
#pragma once

#include "support.h"
#include "table/row.h"

namespace weft::test {

class RowTest : public Engine, public testing::WithParamInterface<std::tuple<Device, Row>> {
 protected:
  void SetUp() override { use(device); }

  /// Runs a case, compares it with its reference, and returns the largest error in ULP.
  double check(const Case& sample) const;

  /// For an element-wise op: a case whose operands all have `count` elements.
  Case flatCase(DType dtype, int64_t count,
                const std::function<double(size_t operand, int64_t index, DType)>& valueAt);

  const Device& device = std::get<0>(GetParam());
  const Row& row = std::get<1>(GetParam());
  Random random{row.name.size() * 1000 + row.name.back()};

 private:
  bool accepts(double actual, const Ref& expected, size_t i) const;
};

/// The rows of every family that `wanted` accepts.
std::vector<Row> rowsWhere(bool (*wanted)(const Row&));

#define WEFT_TEST_ROWS(suite, condition)                                                           \
  INSTANTIATE_TEST_SUITE_P(                                                                        \
      Table, suite,                                                                                \
      testing::Combine(testing::ValuesIn(devices()),                                               \
                       testing::ValuesIn(                                                          \
                           rowsWhere([]([[maybe_unused]] const Row& row) { return condition; }))), \
      [](const auto& each) {                                                                       \
        return std::get<0>(each.param).name + "_" + std::get<1>(each.param).name;                  \
      })

}  // namespace weft::test
