// Ops that only move elements keep each of them bit for bit, whatever its dtype.
#include <cstring>
#include <random>

#include "base/dtype.h"
#include "support.h"

namespace weft::test {
namespace {

using Move = std::function<Tensor(const Tensor&)>;

std::vector<Move> allMoves() {
  return {
      [](const Tensor& x) { return x.reshape({-1}).expandDims().squeeze(); },
      [](const Tensor& x) { return x.transpose(); },
      [](const Tensor& x) {
        return x.transpose({0, 1, 3, 2});
      },
      [](const Tensor& x) {
        return x.slice({0, 1, 2}, {-1, 3, 5});
      },
      [](const Tensor& x) {
        return x[{1, Range{.step = -2}, ellipsis, Range{1, 4}}];
      },
      [](const Tensor& x) { return x.reverse(); },
      [](const Tensor& x) {
        return x.tile({1, 2, 1, 3});
      },
      [](const Tensor& x) {
        return x.expandDims(2).broadcastTo({2, 6, 3, 10, 8});
      },
      [](const Tensor& x) {
        return x.pad({{0, 0}, {1, 0}, {0, 2}, {3, 1}});
      },
      [](const Tensor& x) {
        return x.mirrorPad({{0, 0}, {1, 2}, {0, 0}, {3, 1}}, "reflect");
      },
      [](const Tensor& x) {
        return concat({x, x.reverse()}, 3);
      },
      [](const Tensor& x) { return stack(unstack(x, 1), -1); },
      [](const Tensor& x) {
        return split(x, {3, 7}, 2)[1];
      },
      [](const Tensor& x) {
        return x.sliceUpdate(x[{0, 0, Range{2}, Range{5}}], {1, 2, 1, 4});
      },
      [](const Tensor& x) {
        return x.spaceToBatchND({2, 3}, {{0, 0}, {1, 1}});
      },
      [](const Tensor& x) {
        return x.batchToSpaceND({2}, {{1, 0}});
      },
      [](const Tensor& x) { return x.depthToSpace(2); },
  };
}

class ArrangedDTypes : public Engine, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(On, ArrangedDTypes, testing::Values("cpu", "webgl"),
                         [](const auto& info) { return info.param; });

// The table checks where int32 elements go. Here they are the numbers of the elements, from 1.
TEST_P(ArrangedDTypes, GoWhereInt32Does) {
  setBackend(GetParam());
  const Shape shape{2, 6, 10, 8};
  const Tensor numbers = range(1, 961, 1, DType::int32).reshape(shape);
  const auto check = [&]<class T>(T /*type*/) {
    std::mt19937_64 engine(1);
    std::vector<T> values(961, T(0));
    for (T& value : std::span(values).subspan(1)) {
      const uint64_t bits = engine() & ~uint64_t{0x4000'0000'4000'4000};  // No float is NaN.
      std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
    }
    const Tensor x = tensor(std::vector(values.begin() + 1, values.end()), shape, kDTypeOf<T>);
    for (const Move& move : allMoves()) {
      const Tensor moved = move(x);
      ASSERT_EQ(moved.dtype(), kDTypeOf<T>);
      std::vector<T> expected;
      for (const int number : move(numbers).toVector<int>()) expected.push_back(values[number]);
      EXPECT_TRUE(
          std::ranges::equal(std::as_bytes(moved.data<T>()), std::as_bytes(std::span(expected))))
          << kDTypeOf<T> << moved.shape();
    }
  };
  std::apply([&](auto... types) { (check(types), ...); },
             std::tuple<int64_t, double, std::complex<float>, uint8_t, int8_t, int16_t, uint16_t,
                        Float16, BFloat16>());
}

TEST(ArrangedDType, IsTheHighestOfSeveral) {
  const Tensor bytes = tensor({200}, DType::uint8);
  EXPECT_SAME(concat({bytes, tensor({-3}, DType::int8)}), ints({200, -3}));
  EXPECT_SAME(concat({bytes, tensor({0.1}, DType::float64)}), tensor({200, 0.1}, DType::float64));
  EXPECT_SAME(bytes.pad({{1, 0}}, 300), tensor({255, 200}, DType::uint8));
  EXPECT_SAME(tensor({1}, DType::float64).pad({{1, 0}}, 0.1), tensor({0.1, 1}, DType::float64));
  EXPECT_REFUSED(tensor({1}, DType::int64).pad({{1, 0}}, 0x1p60), "pad", "rounded");
  EXPECT_SAME(broadcastArgs(tensor({1, 0x1p40}, DType::int64), ints({3, 1})),
              tensor({3, 0x1p40}, DType::int64));
}

}  // namespace
}  // namespace weft::test
