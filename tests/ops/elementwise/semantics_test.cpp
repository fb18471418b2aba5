// The cases that define Weft's results, and those that tfjs or its peers get wrong.
#include <cmath>

#include "support.h"

namespace weft::test {
namespace {

using Semantics = OnEveryDevice;
using Complex = std::complex<float>;

TEST_P(Semantics, DefiningCases) {
  EXPECT_SAME(squaredDifference({1, 4, 3, 16}, {1, 2, 9, 4}), {0, 4, 36, 144});
  EXPECT_SAME(squaredDifference({2, 4, 6, 8}, 5), {9, 1, 1, 9});
  EXPECT_SAME(sub({10, 20, 30, 40}, {1, 2, 3, 4}), {9, 18, 27, 36});
  EXPECT_SAME(sub({10, 20, 30, 40}, 5), {5, 15, 25, 35});
  EXPECT_REFUSED(sub(1, tensor({"a"})), "sub: argument 'b' must be numeric, but is string");
  EXPECT_REFUSED(sub(ones({5, 1}), ones({4, 3})), "5 and 4 differ on axis -2");
}

TEST_P(Semantics, SmallWholePowersAreExactWhereTheyCanBe) {
  EXPECT_SAME(pow({-3, 1.5, 11}, 3), {-27, 3.375, 1331});
  EXPECT_SAME(pow(-2.5, {1, 2, 3, 4}), {-2.5, 6.25, -15.625, 39.0625});
  EXPECT_SAME(pow({4, -8, 3}, {-1, -1, 4}), {0.25, -0.125, 81});
}

TEST_P(Semantics, StrictFormsNeedEqualShapes) {
  EXPECT_SAME(squaredDifferenceStrict({1, 4}, {3, 1}), {4, 9});
  EXPECT_SAME(tensor({1, 4}).subStrict({3, 1}), {-2, 3});
  EXPECT_REFUSED(subStrict({1, 4}, 5), "subStrict: shapes [2] and [] must be equal");
  EXPECT_REFUSED(squaredDifferenceStrict({{1, 4}}, {1, 4}), "squaredDifferenceStrict",
                 "[1,2] and [2]");
}

TEST_P(Semantics, BareNumbersAreFloats) {
  EXPECT_SAME(ints({255, 510}) / 255, {1, 2}, 1e-6);
  EXPECT_SAME(ints({1, 2}) + tensor({true, false}), ints({2, 2}));
  EXPECT_SAME(ints({7, -7, 5}) / ints({2, 2, 0}), ints({3, -4, 0}));
  EXPECT_SAME(mod(ints({7, -7, 5}), ints({-2, 2, 0})), ints({-1, 1, 0}));
  EXPECT_SAME(pow(ints({2, 1, -1, 0}), ints({-1, -5, -3, -1})), ints({0, 1, -1, 0}));
  EXPECT_SAME(cast({1.9, -1.9, 1e20, -1e20, kNaN}, DType::int32),
              ints({1, -1, INT32_MAX, INT32_MIN, 0}));
  EXPECT_SAME(clipByValue(ints({0, 16777219}), 1, 16777217), ints({1, 16777217}));
  EXPECT_REFUSED(clipByValue({1}, 2, 1), "clipByValue: the minimum 2 is above the maximum 1");
}

TEST_P(Semantics, ABoolIsStoredAsZeroOrOne) {
  for (const Tensor& flag : {sub(false, true), add(true, true), cast(256, DType::boolean)}) {
    EXPECT_EQ(*reinterpret_cast<const uint8_t*>(flag.data<bool>().data()), 1);
  }
  EXPECT_SAME(cast({0.5, 256, -1, 0}, DType::boolean), {true, true, true, false});
}

TEST_P(Semantics, IntegersAreExactAndWrap) {
  EXPECT_SAME(add(ints({16777217}), ints({0})), ints({16777217}));
  EXPECT_SAME(mul(ints({2147483647}), ints({2147483647})), ints({1}));
  EXPECT_SAME(div(ints({INT32_MIN}), ints({-1})), ints({INT32_MIN}));
  EXPECT_SAME(floorDiv({1e10}, {2}), {5e9});
}

TEST_P(Semantics, IntegersMeetWholeNumbersExactly) {
  const Tensor x = ints({123456789, -2000000001, 16777217});
  EXPECT_SAME(x % 10, ints({9, 9, 7}));
  EXPECT_SAME(x % 1000000007, ints({123456789, 13, 16777217}));
  EXPECT_SAME(floorDiv(x, 2), ints({61728394, -1000000001, 8388608}));
  EXPECT_SAME(mod(123456789, ints({10, 7})), ints({9, 1}));
  EXPECT_SAME(x == 16777217, {false, false, true});
  EXPECT_SAME(x != 16777216, {true, true, true});
  EXPECT_SAME(x > 123456788, {true, false, false});
  EXPECT_SAME(-2000000000 <= x, {true, false, true});
  EXPECT_SAME(ints({INT32_MAX}) < 0x1p31, {true});
  EXPECT_SAME(ints({INT32_MIN}) > -0x1p31 - 1, {true});
  // A float32 tensor, a fraction or a divisor of 0 still gives float32.
  EXPECT_SAME(x % tensor({10, 10, 2}), {9, 9, 1});
  EXPECT_SAME(x == tensor({123456792, 0, 16777216}), {false, false, false});
  EXPECT_SAME(ints({7, 8}) % 2.5, {2, 0.5});
  EXPECT_SAME(floorDiv(ints({7}), 0), {kInf});
  EXPECT_SAME(grad([](const Tensor& b) { return mod(ints({7, 9}), b); })(4), -3);
}

TEST_P(Semantics, FloorDivFloorsTheRoundedQuotient) {
  EXPECT_SAME(floorDiv({1, 6, -1}, {0.1, 0.2, 0.3}), {10, 30, -4});
}

TEST_P(Semantics, NaNGoesThrough) {
  EXPECT_SAME(maximum({kNaN, 1}, {1, kNaN}), {kNaN, kNaN});
  EXPECT_SAME(relu({kNaN, -kInf, kInf}), {kNaN, 0, kInf});
  EXPECT_SAME(clipByValue({kNaN, -kInf}, 0, 1), {kNaN, 0});
  EXPECT_SAME(max({1, kNaN, 2}), kNaN);
  EXPECT_SAME(sign({kNaN}), {0});
  EXPECT_SAME(argMax({kNaN, 1, 3, kNaN, 3}), ints(2));
  EXPECT_SAME(argMin({{kNaN, kInf}, {kNaN, kNaN}}, 1), ints({1, 0}));
}

TEST_P(Semantics, BroadcastsAtHighRank) {
  EXPECT_SAME(sub(tensor({10, 20}, {2, 1, 1, 1, 1, 1, 1}), tensor({1, 2}, {1, 1, 1, 1, 1, 1, 2})),
              tensor({9, 8, 19, 18}, {2, 1, 1, 1, 1, 1, 2}));
  Shape even;
  Shape odd;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    even.append(2 - axis % 2);
    odd.append(1 + axis % 2);
  }
  const std::vector<int> result =
      (range(0, 256).reshape(even) * 256 + range(0, 256).reshape(odd)).toVector<int>();
  for (int i = 0; i < 1 << 16; ++i) {
    int expected = 0;
    for (int bit = 0; bit < 16; ++bit) expected |= (i >> bit & 1) << (bit / 2 + bit % 2 * 8);
    ASSERT_EQ(result[i], expected) << i;
  }
}

TEST_P(Semantics, ReducesEmptyAxes) {
  EXPECT_SAME(sum(zeros({0, 2}), 0), {0, 0});
  EXPECT_SAME(prod(zeros({0, 2}), 0), {1, 1});
  EXPECT_SAME(mean(zeros({0, 2}), 0), {kNaN, kNaN});
  EXPECT_SAME(max(zeros({0, 2}), 1), zeros({0}));
  EXPECT_SAME(max(zeros({0, 2}), 0), {-kInf, -kInf});
  EXPECT_SAME(min(zeros({0}, DType::int32)), ints(INT32_MAX));
  EXPECT_SAME(grad([](const Tensor& x) { return max(x); })(zeros({0})), zeros({0}));
}

TEST_P(Semantics, SumsAreAccurateAtAnyLengthOnAnyAxis) {
  EXPECT_SAME(sum(fill({1000000}, 0.1)), 100000, 0.1);
  for (const int64_t columns : {1, 2, 3, 50, 700, 2500}) {
    const int64_t rows = 2000000 / columns;
    const double total = static_cast<double>(rows) * 0.1F;
    EXPECT_SAME(sum(fill({rows, columns}, 0.1), 0), fill({columns}, total), 1e-6 * total);
    EXPECT_SAME(sum(fill({columns, rows}, 0.1), 1), fill({columns}, total), 1e-6 * total);
    // Added one by one to the 1, each of the others would be lost.
    const Tensor uneven = concat({ones({1, columns}), fill({rows, columns}, 5.9e-8)});
    const double exact = 1 + static_cast<double>(rows) * 5.9e-8F;
    EXPECT_SAME(sum(uneven, 0), fill({columns}, exact), 1e-6 * exact);
  }
}

TEST_P(Semantics, ProductsDoNotOverflowOnTheWay) {
  EXPECT_SAME(prod(range(0, 64)), 0);
  EXPECT_SAME(prod(range(0, 5000)), 0);
  for (const int64_t pairs : {40, 512, 9000}) {
    EXPECT_SAME(prod(broadcastTo({1024, 1.0 / 1024}, {pairs, 2}).reshape({-1})), 1);
  }
  EXPECT_SAME(prod({{1e30, 1e-30, kInf}, {1e30, 1e-30, 0}}, 0), {kInf, 0, kNaN});
}

TEST_P(Semantics, GradientsAreSummedToTheirInputsShapes) {
  const auto [da, db] = grads(squaredDifference)(tensor({{1, 2}, {3, 4}}), tensor({1, 0}));
  EXPECT_SAME(da, {{0, 4}, {4, 8}});
  EXPECT_SAME(db, {-4, -12});
  EXPECT_SAME(grads(maximum)(tensor({{1, 5}, {3, 0}}), tensor({2, 2}))[1], {1, 1});
  EXPECT_SAME(grads(sub)(zeros({0, 2}), ones({1, 2}))[1], {{0, 0}});
  EXPECT_SAME(grad([](const Tensor& a) {
                return squaredDifference(a, {1, 5});
              })({2, 3}, {10, 100}),
              {20, -400});
}

TEST_P(Semantics, SecondDerivative) {
  EXPECT_SAME(grad(grad([](const Tensor& x) { return exp(x) + x * x; }))(0.5), std::exp(0.5) + 2,
              1e-6);
}

TEST_P(Semantics, GradientsAtTiesAndZeros) {
  EXPECT_SAME(grad([](const Tensor& x) { return max(x); })({3, 1, 3}), {0.5, 0, 0.5});
  EXPECT_SAME(grad([](const Tensor& x) { return (x - x.max()).sum(); })({2, 2, 2}), {0, 0, 0},
              1e-6);
  EXPECT_SAME(grad([](const Tensor& x) { return min(x, 1, true); })({{1, 1}, {4, 2}, {kNaN, 0}}),
              {{0.5, 0.5}, {0, 1}, {0, 0}});
  EXPECT_SAME(grad([](const Tensor& x) { return norm(x, kInf); })({-3, 1, 3}), {-0.5, 0, 0.5});
  const auto product = [](const Tensor& x) { return prod(x, 1); };
  EXPECT_SAME(grad(product)({{2, 0, 3}, {0, 0, 5}}), {{0, 6, 0}, {0, 0, 0}});
  EXPECT_SAME(grad(grad(product))({{2, 0, 3}, {0, 0, 5}}), {{3, 5, 2}, {5, 5, 0}});
  EXPECT_SAME(grad([](const Tensor& x) { return pow(x, {0, 1, 2}); })({0, 0, 0}), {0, 1, 0});
  EXPECT_SAME(grad(elu)({200}), {1});
}

TEST_P(Semantics, ComplexNumbers) {
  const Tensor z = complex({1, 2}, {3, -4});
  EXPECT_SAME(z, {Complex(1, 3), Complex(2, -4)});
  EXPECT_SAME(z - scalar(Complex(1, 1)), {Complex(0, 2), Complex(1, -5)});
  EXPECT_SAME(z + ints({{1}, {2}}), complex({{2, 3}, {3, 4}}, {{3, -4}, {3, -4}}));
  EXPECT_SAME(z * z, {Complex(-8, 6), Complex(-12, -16)});
  EXPECT_SAME(abs(-complex({3, 3e30}, {4, 0})), {5, 3e30});
  EXPECT_SAME(z == scalar(Complex(1, 3)), {true, false});
  EXPECT_SAME(where({false, true}, z, 7), {Complex(7, 0), Complex(2, -4)});
  EXPECT_SAME(mean(z), scalar(Complex(1.5, -0.5)));
  EXPECT_SAME(real(z), {1, 2});
  EXPECT_SAME(imag(z), {3, -4});
  EXPECT_SAME(cast(complex({1, 0}, {0, 1}), DType::boolean), {true, false});
  EXPECT_SAME(z.broadcastTo({2, 2}).transpose().slice({1}), {{Complex(2, -4), Complex(2, -4)}});
  EXPECT_SAME(grad([&](const Tensor& x) { return imag(z * x) + abs(complex(x, 4)); })(3),
              -1 + 2 * 0.6, 1e-6);
  EXPECT_REFUSED(squaredDifference(z, z),
                 "squaredDifference: argument 'a' must be real, but is complex64");
  EXPECT_REFUSED(max(z), "max: ", "complex64");
  EXPECT_REFUSED(complex({1, 2}, {1}), "complex: shapes [2] and [1] differ");
}

/// Compares with the standard library, on both sides of each axis, and by the slope in each part.
void expectComplexFunction(const std::function<Tensor(const Tensor&)>& op,
                           std::complex<double> (*exact)(const std::complex<double>&)) {
  const auto partsOf = [](std::complex<double> z) { return tensor({z.real(), z.imag()}); };
  const auto onParts = [&](const Tensor& parts) {
    const Tensor y = op(complex(parts.slice(0, 1), parts.slice(1, 1)));
    return concat({real(y), imag(y)});
  };
  for (const std::complex<double> z : {Complex(0.5, 0.25), {-1.5, 0.75}, {-0.25, -2}, {2, -1}}) {
    EXPECT_SAME(onParts(partsOf(z)), partsOf(exact(z)), 1e-5) << z;
    const std::complex<double> slope = (exact(z + 1e-6) - exact(z - 1e-6)) / 2e-6;
    EXPECT_SAME(grad(onParts)(partsOf(z), tensor({1, 0})), partsOf(std::conj(slope)), 2e-5) << z;
  }
}

#define EXPECT_COMPLEX(ours, ...)                                                     \
  do {                                                                                \
    SCOPED_TRACE(#ours);                                                              \
    expectComplexFunction([](const Tensor& z) { return ours; },                       \
                          [](const std::complex<double>& z) { return __VA_ARGS__; }); \
  } while (false)

TEST_P(Semantics, ComplexFunctions) {
  EXPECT_COMPLEX(z / (z * z + 1), z / (z * z + 1.0));
  EXPECT_COMPLEX(pow(z, z), std::pow(z, z));
  EXPECT_COMPLEX(exp(z) + expm1(z), 2.0 * std::exp(z) - 1.0);
  EXPECT_COMPLEX(log(z) + log1p(z), std::log(z) + std::log(z + 1.0));
  EXPECT_COMPLEX(sqrt(z) + rsqrt(z), std::sqrt(z) + 1.0 / std::sqrt(z));
  EXPECT_COMPLEX(sin(z) + 2 * cos(z) - tan(z), std::sin(z) + 2.0 * std::cos(z) - std::tan(z));
  EXPECT_COMPLEX(tanh(z) + sigmoid(z), std::tanh(z) + 1.0 / (1.0 + std::exp(-z)));
  EXPECT_COMPLEX(asin(z) + 2 * acos(z) - atan(z), std::asin(z) + 2.0 * std::acos(z) - std::atan(z));
  EXPECT_COMPLEX(asinh(z) + acosh(z) - atanh(z), std::asinh(z) + std::acosh(z) - std::atanh(z));
}

TEST_P(Semantics, ComplexProducts) {
  EXPECT_COMPLEX(matMul(stack({z, z + 1}, 1), stack({z, -z * 2})).flatten(), -z * z - 2.0 * z);
  EXPECT_COMPLEX(prod(concat({z, z + 1, z - 1}), 0, true), z * z * z - z);
  EXPECT_COMPLEX(cumsum(concat({z, z * z, z})).slice(1, 1), z + z * z);
  EXPECT_COMPLEX(cumprod(concat({z, z + 1, z}), 0, true, true).slice(0, 1), z * z + z);
}

TEST_P(Semantics, StringsMoveAndCompare) {
  const Tensor words = tensor({{"a", "a string too long to be stored in place"}, {"", "é"}});
  EXPECT_SAME(words.transpose().slice({1}), {{"a string too long to be stored in place", "é"}});
  EXPECT_SAME(concat({words, words}, 1).gather(ints({2}), 1).squeeze(), {"a", ""});
  EXPECT_SAME(words == scalar("a"), {{true, false}, {false, false}});
  EXPECT_SAME(words > tensor({"", "z"}), {{true, false}, {false, true}});
  EXPECT_SAME(fill({2}, "x"), {"x", "x"});
}

WEFT_TEST_ON(Semantics, devices());

}  // namespace
}  // namespace weft::test
