// Tensors of more than 2^31 elements. These need 18 GB of memory, so they run only when asked:
// weft_limit_tests --gtest_also_run_disabled_tests --gtest_filter='*PastInt32*'
#include "support.h"

namespace weft::test {
namespace {

constexpr int64_t kLargeRows = 65600;
constexpr int64_t kLargeColumns = 32768;
constexpr int64_t kLargeSize = kLargeRows * kLargeColumns;
static_assert(kLargeSize - 8 * kLargeColumns > std::numeric_limits<int32_t>::max());

double lastOf(const Tensor& x) {
  return slice(reshape(x, {-1}), {x.size() - 1}, {1}).item<double>();
}

TEST(DISABLED_PastInt32, BoolsMove) {
  const Tensor x = range(0, kLargeRows).reshape({-1, 1}) + range(0, kLargeColumns) ==
                   kLargeRows + kLargeColumns - 2;
  eval(x);
  const Tensor corner = ints({{kLargeRows - 1, kLargeColumns - 1}});
  EXPECT_EQ(sum(x).item<int>(), 1);
  EXPECT_EQ(lastOf(any(x, {0})), 1);
  EXPECT_SAME(where(x), corner);
  EXPECT_EQ(lastOf(transpose(x)), 1);
  EXPECT_EQ(slice(reverse(x), {0, 0}, {1, 1}).item<int>(), 1);
  EXPECT_EQ(lastOf(pad(x, {{1, 0}, {1, 0}})), 1);
  EXPECT_EQ(lastOf(concat({zeros({kLargeRows, 1}, DType::boolean), x}, 1)), 1);
  EXPECT_EQ(lastOf(tile(tensor({false, true}), {kLargeSize / 2})), 1);
  EXPECT_EQ(lastOf(gather(x, range(0, kLargeRows, 1, DType::int32))), 1);
}

/// Each row holds its own number, so reading at a place that has wrapped gives a wrong value.
class DISABLED_FloatsPastInt32 : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    x = range(0, kLargeRows).reshape({-1, 1}) + zeros({kLargeColumns});
    eval(x);
  }
  static void TearDownTestSuite() { x = {}; }

  static Tensor image() { return reshape(x, {1, kLargeRows, kLargeColumns / 16, 16}); }

  static constexpr double kLast = kLargeRows - 1;
  static inline Tensor x;
};

TEST_F(DISABLED_FloatsPastInt32, Shrink) {
  EXPECT_EQ(mean(x).item<double>(), kLast / 2);
  EXPECT_EQ(lastOf(max(x, {1})), kLast);
  EXPECT_EQ(lastOf(argMax(x, 0)), kLast);
  EXPECT_EQ(lastOf(topk(x).values), kLast);
  EXPECT_EQ(lastOf(matMul(x, oneHot(ints({1, 2}), kLargeColumns), false, true)), kLast);
  EXPECT_EQ(lastOf(matMul(oneHot(ints({0, kLast}), kLargeRows), x)), kLast);
  EXPECT_EQ(lastOf(conv2d(image(), ones({1, 2, 16, 1}), {1, 16}, "valid")), 32 * kLast);
  EXPECT_EQ(lastOf(depthwiseConv2d(image(), ones({1, 2, 16, 1}), {1, 16}, "valid")), 2 * kLast);
  EXPECT_EQ(lastOf(maxPool(image(), 8, 8, "valid")), kLast);
  EXPECT_EQ(lastOf(image::resizeBilinear(image(), {2, 2}, {.alignCorners = true})), kLast);
}

TEST_F(DISABLED_FloatsPastInt32, KeepTheirSize) {
  EXPECT_EQ(lastOf(x + x), 2 * kLast);
  EXPECT_EQ(lastOf(cumsum(x, 1)), kLast * kLargeColumns);
  EXPECT_EQ(lastOf(softmax(x)), 1.0 / kLargeColumns);
  EXPECT_EQ(lastOf(outerProduct(range(0, kLargeRows), ones({kLargeColumns}))), kLast);
}

}  // namespace
}  // namespace weft::test
