// Assertions and fixtures for all the tests.
#pragma once

#include <gtest/gtest.h>
#include <weft/weft.h>

#include <algorithm>
#include <functional>

namespace weft::test {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInf = std::numeric_limits<double>::infinity();

#ifdef __EMSCRIPTEN__
inline constexpr bool kHasThreads = false;
#else
inline constexpr bool kHasThreads = true;
#endif

inline Tensor ints(const Literal& values) { return tensor(values, DType::int32); }

/// The same dtype, shape and values. NaN equals NaN.
testing::AssertionResult same(const Tensor& actual, const Tensor& expected, double tolerance = 0);

/// `f` throws an `Error` whose message holds each of `parts`.
testing::AssertionResult refuses(const std::function<void()>& f,
                                 const std::vector<std::string>& parts);

#define EXPECT_SAME(...) EXPECT_TRUE(::weft::test::same(__VA_ARGS__))
#define EXPECT_REFUSED(statement, ...) \
  EXPECT_TRUE(::weft::test::refuses([&] { statement; }, {__VA_ARGS__}))

/// The names of the kernels that `f` runs, with that of its result.
std::vector<std::string> kernelsOf(const std::function<Tensor()>& f);

/// A backend, and for "cpu" one of its SIMD targets.
struct Device {
  std::string name;
  std::string backend;
  int64_t target = 0;

  bool isCpu() const { return backend == "cpu"; }
};

std::ostream& operator<<(std::ostream& out, const Device& device);

/// Every SIMD target that this CPU runs.
std::vector<Device> cpuTargets();

/// Those, and every other backend.
std::vector<Device> devices();

/// Puts back the engine's settings after each test.
class Engine : public testing::Test {
 protected:
  static void use(const Device& device);
  void TearDown() override;

 private:
  int threads_ = numThreads();
};

class OnEveryDevice : public Engine, public testing::WithParamInterface<Device> {
 protected:
  void SetUp() override { use(GetParam()); }
};

#define WEFT_TEST_ON(suite, list) \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(list), testing::PrintToStringParamName())

}  // namespace weft::test
