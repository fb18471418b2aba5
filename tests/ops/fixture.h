// A test of one row of the table on one backend.
#pragma once

#include "ops/row.h"
#include "support.h"

namespace weft::test {

struct RowOnBackend {
  const OpRow* row;
  bool isOnCpu;
};

inline void PrintTo(const RowOnBackend& subject, std::ostream* out) { *out << subject.row->name; }

class RowTest : public Engine, public testing::WithParamInterface<RowOnBackend> {
 protected:
  /// Calls `work` on webgl, or on each of the CPU's SIMD targets, until it fails.
  void onEachDevice(const std::function<void(const Device&)>& work) const;

  /// The same, for the row's chosen calls. On webgl they may use the CPU only as the manual says.
  void onEachDeviceWith(const Call& call, const std::function<void()>& work) const;

  const OpRow& row = *GetParam().row;
  const Sampler& sampler = row.sampler;
  const bool isOnCpu = GetParam().isOnCpu;
  Random random = seededFor(row);
};

/// Each row on each backend, if `wanted` accepts the pair.
std::vector<RowOnBackend> rowsWhere(bool (*wanted)(const OpRow&, bool isOnCpu));

std::string testNameOf(const testing::TestParamInfo<RowOnBackend>& test);

#define WEFT_TEST_ROWS(suite, ...)                                                             \
  INSTANTIATE_TEST_SUITE_P(                                                                    \
      Ops, suite,                                                                              \
      testing::ValuesIn(rowsWhere([]([[maybe_unused]] const OpRow& row,                        \
                                     [[maybe_unused]] bool isOnCpu) { return __VA_ARGS__; })), \
      testNameOf)

}  // namespace weft::test
