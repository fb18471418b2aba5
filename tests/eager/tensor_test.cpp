#include <cmath>
#include <sstream>

#include "support.h"

namespace weft::test {
namespace {

TEST(Tensor, TakesItsShapeFromBraces) {
  EXPECT_EQ(tensor(5).shape(), Shape{});
  EXPECT_EQ(tensor({5}).shape(), Shape{1});
  EXPECT_EQ(tensor({{1}, {5}}).shape(), (Shape{2, 1}));
  EXPECT_EQ(tensor({{{1, 2.5}}}).shape(), (Shape{1, 1, 2}));
  EXPECT_EQ(tensor({}).shape(), Shape{0});
  EXPECT_EQ(tensor({{}, {}}).shape(), (Shape{2, 0}));
  EXPECT_SAME(tensor({1, 2, 3, 4}, {2, 2}), {{1, 2}, {3, 4}});
  EXPECT_REFUSED(tensor({{1, 2}, {3}}), "tensor: the lists are ragged");
  EXPECT_REFUSED(tensor({1, {2}}), "ragged");
  EXPECT_REFUSED(tensor({1, 2, 3}, {2, 2}), "tensor: shape [2,2] needs 4 values, but there are 3");
  EXPECT_REFUSED(tensor({1, "a"}), "a float32 value can't stand in a string tensor");
}

TEST(Tensor, CountsANegativeAxisOfItsShapeFromTheEnd) {
  const Shape shape = ones({5, 7}).shape();
  EXPECT_EQ(shape[-1], 7);
  EXPECT_EQ(shape[-2], 5);
  EXPECT_REFUSED(shape[2], "shape: axis 2 is out of range for [5,7]");
  EXPECT_REFUSED(shape[-3], "axis -3");
  EXPECT_REFUSED(Shape()[0], "axis 0");
}

TEST(Tensor, TakesItsDTypeFromASequence) {
  EXPECT_SAME(tensor(std::vector<double>{1.5, 2}), {1.5, 2});
  EXPECT_SAME(tensor(std::vector<uint8_t>{1, 255}, Shape{2, 1}), ints({{1}, {255}}));
  EXPECT_SAME(tensor(std::vector<bool>{true, false}), {true, false});
  EXPECT_SAME(tensor(std::vector<std::string>{"a"}), {"a"});
  EXPECT_SAME(tensor(std::string("text")), scalar("text"));
  EXPECT_SAME(tensor(std::vector<double>{16777217, 1.9}, DType::int32), ints({16777217, 1}));
  EXPECT_SAME(tensor(std::vector<int>{2, 0}, Shape{1, 2}, DType::boolean), {{true, false}});
  std::vector<int64_t> lengths{1, 0};
  EXPECT_EQ(sum(ones(std::span(lengths)), std::span(lengths)).shape(), Shape{});
  EXPECT_SAME(slice({1, 2, 3}, 1, Shape{1}), {2});
  const std::array<int64_t, 2> wide{-5, 16777217};
  EXPECT_SAME(tensor(std::span(wide)), ints({-5, 16777217}));
  EXPECT_REFUSED(tensor(std::vector<int64_t>{1LL << 31}), "2147483648 doesn't fit in int32");
}

TEST(Tensor, CopiesTheCallersData) {
  std::vector<float> values(1000, 1);
  const Tensor deferred = tensor(values) + 1;
  values[0] = 5;
  EXPECT_EQ(deferred.data<float>()[0], 2);
}

template <class T>
concept GivesSpan = requires { std::declval<T>().template data<float>(); };
static_assert(GivesSpan<const Tensor&> && !GivesSpan<Tensor>);

TEST(Tensor, ReadsBack) {
  const Tensor x = ints({16777217, -2});
  EXPECT_EQ(x.toVector<int64_t>(), (std::vector<int64_t>{16777217, -2}));
  EXPECT_EQ(x.toVector<double>(), (std::vector<double>{16777217, -2}));
  EXPECT_EQ(scalar(3e9).item<int64_t>(), 3000000000);
  EXPECT_EQ(tensor({-5, 300, kNaN}).toVector<uint8_t>(), (std::vector<uint8_t>{0, 255, 0}));
  EXPECT_EQ(min(x).item<float>(), -2);
  EXPECT_REFUSED(x.data<float>(), "the elements are int32, not float32");
  EXPECT_REFUSED(x.item<int>(), "item: shape [2] has 2 elements, not 1");
  EXPECT_REFUSED(Tensor().toString(), "no value");
}

TEST(Tensor, HasOperatorsWithNumbersOnEitherSide) {
  const Tensor a = tensor({1, 4, 16});
  EXPECT_SAME(0.5 * (a - 1) / sqrt(a), {0, 0.75, 1.875});
  EXPECT_SAME(-(20 - a) % 3, {2, 2, 2});
  EXPECT_SAME((a > 1 && !(a >= 16)) || a == 1, {true, true, false});
  Tensor b = a;
  b *= 2;
  EXPECT_SAME(a + b, {3, 12, 48});
  EXPECT_SAME(a.where(a < 2, 0), {1, 0, 0});
}

TEST(Tensor, ChainsItsOpsAndSoDoesAVariable) {
  const Tensor x = range(0, 36).reshape({1, 3, 4, 3});
  const Tensor filter = range(0, 24).reshape({2, 2, 3, 2});
  const Tensor expected = softmax(
      reshape(maxPool(conv2d(x, filter, 1, "same", {.dilations = 2}), 2, 1, "valid"), {-1}) / 999);
  const auto chain = [&](const auto& start) {
    const Tensor pooled = start.conv2d(filter, 1, "same", {.dilations = 2}).maxPool(2, 1, "valid");
    return pooled.flatten().div(999).softmax();
  };
  EXPECT_SAME(chain(x), expected);
  EXPECT_SAME(chain(variable(x)), expected);
  EXPECT_SAME(tensor({1, 2}).stack({3, 4}, 1).cumsum(0, {.reverse = true}), {{3, 7}, {2, 4}});
  EXPECT_SAME(tensor({3, 9, 4}).split({2, 1})[0].topk().indices, ints({1}));
}

TEST(Create, FillsAndCounts) {
  EXPECT_SAME(zeros({1, 2}, DType::int32), ints({{0, 0}}));
  EXPECT_SAME(ones({2}, DType::boolean), {true, true});
  EXPECT_SAME(ones({1}, DType::complex64), complex({1}, {0}));
  EXPECT_SAME(fill({2}, 16777217, DType::int32), ints({16777217, 16777217}));
  EXPECT_SAME(range(0, 1, 0.3), {0, 0.3, 0.6, 0.9});
  EXPECT_SAME(range(5, 1), {5, 4, 3, 2});
  EXPECT_SAME(range(1, 5, -1), zeros({0}));
  EXPECT_SAME(range(16777216, 16777218, 1, DType::int32), ints({16777216, 16777217}));
  EXPECT_REFUSED(range(0, 1, 0), "range: ", "step");
  EXPECT_REFUSED(range(0, 1e30), "past the limit");
  EXPECT_REFUSED(zeros({2, -1}), "zeros: shape [2,-1] has a negative length");
}

using Random = Engine;

TEST_F(Random, FollowsItsSeedAndItsDistribution) {
  const auto uniform = [](uint64_t seed) {
    return randomUniform({200000}, -1, 3, DType::float32, seed);
  };
  const Tensor x = uniform(7);
  setNumThreads(1);
  EXPECT_SAME(x, uniform(7));
  EXPECT_LT(mean(x == uniform(8)).item<float>(), 0.001);
  EXPECT_FALSE(same(randomUniform({8}), randomUniform({8})));
  EXPECT_SAME(all(x >= -1 && x < 3), true);
  EXPECT_SAME(mean(x < 0), 0.25, 0.005);

  const Tensor dice = randomUniform({60000}, -2, 4, DType::int32, 1);
  EXPECT_SAME(mean(dice == range(-2, 4).expandDims(1), 1), fill({6}, 1.0 / 6), 0.01);
  const Tensor normal = randomNormal({200000}, 5, 2, DType::float32, 1);
  EXPECT_SAME(mean(normal), 5, 0.02);
  EXPECT_SAME(mean(abs(normal - 5) < 2), 0.6827, 0.005);
  EXPECT_REFUSED(randomNormal({1}, 0, 1, DType::boolean), "randomNormal: ", "bool");
}

// The expected texts are what tfjs 4.22 prints.
TEST(Format, MatchesTfjs) {
  const std::vector<std::pair<Tensor, std::string>> cases{
      {scalar(1.23456789), "1.2345678806304932"},
      {scalar(1e-9), "9.999999717180685e-10"},
      {scalar(true), "true"},
      {scalar("a"), "a"},
      {complex({1, 2}, {0, -1}), "[1 + 0j, 2 + -1j]"},
      {{1e30, kNaN, -kInf, 1e-5, 1e-7, -0.0, 123456789, 1e20, 0.00390625},
       "[1.0000000150474662e+30, NaN, -Infinity, 0.00001, 1e-7, 0, 123456792, "
       "100000002004087730000, 0.0039063]"},
      {range(0, 30), "[0, 1, 2, ..., 27, 28, 29]"},
      {zeros({0}), "[]"},
      {zeros({0, 2}), " []"},
      {zeros({2, 0}), "[[],\n     []]"},
      {{{1, 2}}, " [[1, 2],]"},
      {{{true, false}, {true, true}}, "[[true, false],\n     [true, true ]]"},
      {{{"é", "bbb"}, {"cc", "d"}}, "[['é' , 'bbb'],\n     ['cc', 'd'  ]]"},
      {range(0, 550).reshape({25, 22}),
       "[[0  , 1  , 2  , ..., 19 , 20 , 21 ],\n     [22 , 23 , 24 , ..., 41 , 42 , 43 ],\n"
       "     [44 , 45 , 46 , ..., 63 , 64 , 65 ],\n     ...,\n     [484, 485, 486, ..., 503, 504, "
       "505],\n"
       "     [506, 507, 508, ..., 525, 526, 527],\n     [528, 529, 530, ..., 547, 548, 549]]"},
      {range(0, 16).reshape({2, 2, 2, 2}),
       "[[[[0 , 1 ],\n       [2 , 3 ]],\n\n      [[4 , 5 ],\n       [6 , 7 ]]],\n\n\n"
       "     [[[8 , 9 ],\n       [10, 11]],\n\n      [[12, 13],\n       [14, 15]]]]"},
      {range(0, 44).reshape({22, 1, 2}),
       "[ [[0 , 1 ],],\n\n      [[2 , 3 ],],\n\n      [[4 , 5 ],],\n\n     ...\n"
       "      [[38, 39],],\n\n      [[40, 41],],\n\n      [[42, 43],]]"},
  };
  for (const auto& [x, text] : cases) EXPECT_EQ(x.toString(), "Tensor\n    " + text);

  testing::internal::CaptureStdout();
  tensor({-1.5, 0}).print(true);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "Tensor\n  dtype: float32\n  rank: 1\n  shape: [2]\n  values:\n    [-1.5, 0]\n");
}

}  // namespace
}  // namespace weft::test
