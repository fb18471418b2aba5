// Casts, promotion and element-wise ops beyond tfjs's five dtypes.

#include <cmath>
#include <random>

#include "base/dtype.h"
#include "support.h"

namespace weft::test {
namespace {

using Int64s = std::vector<int64_t>;
using Doubles = std::vector<double>;

constexpr int64_t kOdd = (int64_t{1} << 53) + 1;  // The first integer that no double holds.

Tensor longs(const Literal& values) { return tensor(values, DType::int64); }
Tensor doubles(const Literal& values) { return tensor(values, DType::float64); }

/// The value of a 16-bit float's bits, by the definition. An infinity is the next power of two.
long double valueOfBits(int bits, int fraction) {
  const int exponent = bits >> fraction;
  const int steps = (bits & ((1 << fraction) - 1)) + (exponent > 0 ? 1 << fraction : 0);
  return std::ldexp(static_cast<long double>(steps),
                    std::max(exponent, 1) - ((1 << (14 - fraction)) - 1) - fraction);
}

/// By a search among all of them.
long double nearest16Bits(long double x, int fraction) {
  if (x != x) return x;
  const int infinity = 0x7fff >> fraction << fraction;
  int low = 0;
  for (int step = 1 << 14; step > 0; step /= 2) {
    if (low + step < infinity && valueOfBits(low + step, fraction) <= std::abs(x)) low += step;
  }
  const long double middle = (valueOfBits(low, fraction) + valueOfBits(low + 1, fraction)) / 2;
  const int bits = low + (std::abs(x) == middle ? low % 2 : std::abs(x) > middle ? 1 : 0);
  return std::copysign(bits == infinity ? HUGE_VALL : valueOfBits(bits, fraction), x);
}

template <class T>
long double expectedCast(long double x) {
  if constexpr (std::same_as<T, bool>) {
    return x != 0 ? 1 : 0;
  } else if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    return x != x ? 0 : std::clamp<long double>(std::trunc(x), Limits::min(), Limits::max());
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(x);
  } else {
    return nearest16Bits(x, std::same_as<T, Float16> ? 10 : 7);
  }
}

std::vector<long double> exactValues(const Tensor& x) {
  return withRealType(x.dtype(), [&]<class T>(T) {
    return std::vector<long double>(x.data<T>().begin(), x.data<T>().end());
  });
}

bool areSame(long double a, long double b) { return a == b || (a != a && b != b); }

std::vector<DType> realDTypes() {
  std::vector<DType> dtypes;
  dtypes.reserve(kDTypeTraits.size());
  for (const DTypeTraits& traits : kDTypeTraits) dtypes.push_back(dtypeNamed(traits.name));
  std::erase_if(dtypes, [](DType dtype) { return !isReal(dtype); });
  return dtypes;
}

/// Powers of two and their neighbours, and the ties of each format with theirs.
Tensor awkwardValues(DType dtype) {
  Doubles reals{kNaN, kInf, 0, 0.5, 2.5, 254.9, 65519.9, 65520, 3.39e38, 1e300, 1e-45};
  Int64s wholes{0, INT64_MAX};
  for (const int power : {-134, -25, -24, -14, 0, 7, 8, 11, 15, 16, 24, 30, 31, 53, 62, 63}) {
    for (const int tie : {8, 11, 24}) {
      for (const int side : {-1, 0, 1}) {
        reals.push_back(std::ldexp(1 + std::ldexp(1, -tie) + side * 0x1p-50, power));
        reals.push_back(std::ldexp(1 + side * std::ldexp(1, -tie), power));
        if (power < 0 || power > 62) continue;
        wholes.push_back((int64_t{1} << power) + ((int64_t{1} << power) >> tie) + side);
      }
    }
  }
  const Tensor some = isFloating(dtype) ? tensor(reals, "float64") : tensor(wholes, "int64");
  return cast(concat({some, -some}), dtype);
}

class DTypes : public OnEveryDevice {};
WEFT_TEST_ON(DTypes, devices());

TEST_P(DTypes, CastsRoundOnceAndSaturate) {
  for (const DType from : realDTypes()) {
    const Tensor x = awkwardValues(from);
    const auto given = exactValues(x);
    for (const DType to : realDTypes()) {
      if (!GetParam().isCpu() && fitsInWord(from) && fitsInWord(to)) continue;
      const auto got = exactValues(cast(x, to));
      for (size_t i = 0; i < given.size(); ++i) {
        const auto wanted = withRealType(to, [&]<class T>(T) { return expectedCast<T>(given[i]); });
        ASSERT_PRED2(areSame, got[i], wanted) << from << " " << given[i] << " to " << to;
      }
    }
  }
}

TEST_P(DTypes, EveryFloat16IsLoadedAndStored) {
  std::vector<Float16> all(1 << 16);
  for (size_t i = 0; i < all.size(); ++i) all[i].bits = static_cast<uint16_t>(i);
  const Tensor widened = tensor(all).cast("float32");
  const auto floats = widened.data<float>();
  const auto back = widened.toVector<Float16>();
  for (int bits = 0; bits < 1 << 16; ++bits) {
    const int magnitude = bits & 0x7fff;
    const long double size = magnitude == 0x7c00 ? HUGE_VALL : valueOfBits(magnitude, 10);
    ASSERT_PRED2(areSame, floats[bits], magnitude > 0x7c00 ? NAN : bits > 0x7fff ? -size : size);
    ASSERT_EQ(back[bits].bits, magnitude > 0x7c00 ? (bits & 0x8000) | 0x7e00 : bits);
  }
}

TEST_P(DTypes, EachIsBroadcastAndChosen) {
  for (const DType dtype : realDTypes()) {
    for (const auto& [rows, columns] : {std::pair{700, 3}, {3, 1100}, {2, 2}}) {
      const Tensor column = cast(range(0, rows) % 100, dtype).reshape({rows, 1});
      const Tensor row = cast(range(0, columns) % 90, dtype);
      const Tensor isLeft = range(0, columns) < columns / 2;
      const Tensor chosen = where(isLeft, column, row);
      ASSERT_EQ(chosen.dtype(), dtype);
      const auto got = chosen.toVector<int>();
      for (int i = 0; i < rows * columns; ++i) {
        const int wanted = i % columns < columns / 2 ? i / columns % 100 : i % columns % 90;
        ASSERT_EQ(got[i], dtype == DType::boolean ? std::min(wanted, 1) : wanted) << dtype << i;
      }
    }
  }
}

TEST_P(DTypes, AFrameIsBrightened) {
  std::vector<uint8_t> pixels(10007);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<uint8_t>(i * 7);
  const Tensor frame = tensor(pixels, DType::uint8);
  const auto brighten = [&] { return cast(frame * 1.2 + 10, DType::uint8); };
  if (GetParam().isCpu()) {
    EXPECT_EQ(kernelsOf(brighten), std::vector<std::string>{"Cast+Multiply+Add+Cast"});
  }
  for (uint8_t& pixel : pixels) {
    pixel = static_cast<uint8_t>(std::min(static_cast<float>(pixel) * 1.2F + 10, 255.F));
  }
  EXPECT_EQ(brighten().toVector<uint8_t>(), pixels);
}

TEST_P(DTypes, Int64ArithmeticIsExact) {
  const Tensor a = longs({kOdd, -kOdd, INT64_MIN, INT64_MAX, 7});
  const Tensor b = longs({2, 2, -1, 1, 0});
  EXPECT_EQ((a + b).toVector<int64_t>(), (Int64s{kOdd + 2, 2 - kOdd, INT64_MAX, INT64_MIN, 7}));
  EXPECT_EQ((a * b).toVector<int64_t>(), (Int64s{2 * kOdd, -2 * kOdd, INT64_MIN, INT64_MAX, 0}));
  EXPECT_EQ((a / b).toVector<int64_t>(),
            (Int64s{kOdd / 2, -kOdd / 2 - 1, INT64_MIN, INT64_MAX, 0}));
  EXPECT_EQ((a % b).toVector<int64_t>(), (Int64s{1, 1, 0, 0, 0}));
  EXPECT_EQ(abs(a).toVector<int64_t>(), (Int64s{kOdd, kOdd, INT64_MIN, INT64_MAX, 7}));
  EXPECT_EQ(ceil(a).toVector<int64_t>(), a.toVector<int64_t>());
  EXPECT_EQ(sign(a).toVector<int64_t>(), (Int64s{1, -1, -1, 1, 1}));
  EXPECT_EQ(bitwiseAnd(a, 3).toVector<int64_t>(), (Int64s{1, 3, 0, 3, 3}));
  EXPECT_EQ(pow(longs({3, -1, 2}), longs({39, -3, -1})).toVector<int64_t>(),
            (Int64s{4052555153018976267, -1, 0}));
  EXPECT_EQ(clipByValue(a, -kOdd + 2, kOdd + 2).toVector<int64_t>(),
            (Int64s{kOdd, 2 - kOdd, 2 - kOdd, kOdd + 2, 7}));
  EXPECT_EQ(step(longs(-1), kOdd).item<int64_t>(), kOdd);
  EXPECT_REFUSED(clipByValue(a, kOdd, kOdd - 1), "9007199254740993 is above");
}

TEST_P(DTypes, AProgramMayMixWidths) {
  const Tensor x = range(0, 3001) / 100;
  const Tensor times = cast(range(0, 3001), "int64") + kOdd;
  const auto twice = binaryKernel("twice", [](float a, float b) { return 2 * a + b; });
  const Tensor steps = cast(times - kOdd, "float32");
  const Tensor wide = cast(exp(x), "float64") * 2;
  const Tensor narrow = cast(wide, "uint8");
  eval(wide, narrow);
  EXPECT_SAME(cast(wide / 2, "float32"), exp(x));
  EXPECT_SAME(narrow.cast("float32"), floor(minimum(exp(x) * 2, 255)));
  EXPECT_SAME(twice(steps, 1), range(1, 6003, 2));
}

class Promotion : public Engine {};

TEST_F(Promotion, TakesTheHigherAndWidensTheNarrow) {
  for (const auto& [a, b, result] : {std::array{"uint8", "uint8", "int32"},
                                     {"bool", "int8", "int32"},
                                     {"uint16", "int64", "int64"},
                                     {"int64", "float16", "float32"},
                                     {"float16", "bfloat16", "float32"},
                                     {"int64", "float64", "float64"},
                                     {"float64", "float32", "float64"}}) {
    EXPECT_SAME(ones({2}, a) - fill({2}, 3, b), fill({2}, -2, result));
  }
  EXPECT_SAME(sqrt(longs(4)), 2);
  EXPECT_SAME(tensor({17}, "uint8") % 10, ints({7}));
  EXPECT_SAME(isFinite(doubles({1e300, kInf})), {true, false});
}

TEST_F(Promotion, ABareNumberIsNotRoundedBeside64Bits) {
  EXPECT_SAME(doubles(1) * 0.1, doubles(0.1));
  EXPECT_SAME(where(false, doubles(1), 0.1), doubles(0.1));
  EXPECT_SAME(leakyRelu(doubles(-1), 0.1), doubles(-0.1));
  EXPECT_SAME(clipByValue(doubles({0, 1}), 0.1, 0.3), doubles({0.1, 0.3}));
  for (const int64_t whole : {kOdd, -kOdd, INT64_MAX, INT64_MAX - 1, INT64_MIN, INT64_MIN + 1}) {
    EXPECT_EQ((longs(0) + whole).item<int64_t>(), whole);
  }
  EXPECT_SAME(longs(7) / 2, 3.5);
  EXPECT_SAME(longs(7) * 0.5, 3.5);
  EXPECT_SAME(longs(1) * 1e30, 1e30);
  EXPECT_EQ(Tensor(0.1).item<double>(), 0.1F);
}

TEST_F(Promotion, Int64IsComparedExactly) {
  const Tensor near = longs({kOdd - 1, kOdd, INT64_MAX});
  EXPECT_SAME(near == kOdd, {false, true, false});
  EXPECT_SAME(near == doubles(0x1p53), {true, false, false});
  EXPECT_SAME(near > scalar(0x1p53), {false, true, true});
  EXPECT_SAME(near < doubles(0x1p63), {true, true, true});
  EXPECT_SAME(near < 0x1p63, {true, true, true});
  EXPECT_SAME(longs({1700000000, 1700000001}) < 1700000000.5, {true, false});
  EXPECT_SAME(near % scalar(10), {2, 3, 7});
}

TEST_F(Promotion, ValuesComeInAndGoOutExactly) {
  EXPECT_EQ(tensor(std::vector<long long>{kOdd}, "int64").item<long long>(), kOdd);
  EXPECT_EQ(tensor(std::vector<uint64_t>{kOdd}, "int64").item<uint64_t>(), kOdd);
  EXPECT_EQ(tensor(std::vector<uint32_t>{4000000001}, "float64").item<uint32_t>(), 4000000001);
  EXPECT_EQ(tensor(Doubles{0.1}, "float64").item<double>(), 0.1);
  EXPECT_EQ(longs(-kOdd).item<size_t>(), 0);
  EXPECT_EQ(tensor(Doubles{0.1}).dtype(), DType::float32);
  EXPECT_EQ(tensor(std::vector{BFloat16(3)}).dtype(), DType::bfloat16);
  EXPECT_EQ(longs({kOdd}).toString(), "Tensor\n    [9007199254740993]");
  EXPECT_EQ(doubles({1700000000.125, 1e-9}).toString(), "Tensor\n    [1700000000.125, 1e-9]");
  EXPECT_EQ(tensor({0.5, 65504}, "float16").toString(), "Tensor\n    [0.5, 65504]");
  EXPECT_EQ(tensor({65, -1}, "int8").toString(), "Tensor\n    [65, -1]");
}

TEST_F(Promotion, NothingOf32BitsRoundsAnArgumentInSilence) {
  const auto gap = binaryKernel("gap", [](float a, float b) { return a - b; });
  EXPECT_SAME(gap(tensor(1, "uint8"), tensor(3, "float16")), -2);
  EXPECT_REFUSED(gap(doubles(1), 1), "gap: argument 'a' must be float32, but is float64");
  EXPECT_REFUSED(gap(1, longs(1)), "gap: argument 'b' must be float32, but is int64");
  EXPECT_REFUSED(complex(doubles(1), doubles(1)), "is float64", "cast it to float32");
}

TEST_F(Promotion, ABackendGetsOnlyTheDTypesThatItKnows) {
  struct Greedy : Backend {
    bool runs(const Program& /*program*/) const override { return true; }
  };
  registerBackend("greedy", [] { return std::make_unique<Greedy>(); });
  registerKernel("Cumsum", "greedy", [](const Arrays& inputs, const Attrs&) { return inputs; });
  setBackend("greedy");
  EXPECT_EQ(sum(cumsum(doubles({0.1, 0.2})) * 2).item<double>(), 0.2 + (0.1 + 0.2) * 2);
  EXPECT_REFUSED(eval(scalar(1) + 1), "doesn't override map");
}

struct Function64 {
  const char* name;
  Tensor (*op)(const Tensor&);
  long double (*exact)(long double);
};

#define WEFT_AS(name, ...)                                                                    \
  Function64 {                                                                                \
    #name, [](const Tensor& x) { return name(x); }, [](long double x) { return __VA_ARGS__; } \
  }
#define WEFT_AS_IN_C(name) WEFT_AS(name, std::name(x))

std::vector<Function64> functions64() {
  return {WEFT_AS_IN_C(exp),
          WEFT_AS_IN_C(expm1),
          WEFT_AS_IN_C(log),
          WEFT_AS_IN_C(log1p),
          WEFT_AS_IN_C(erf),
          WEFT_AS_IN_C(sin),
          WEFT_AS_IN_C(cos),
          WEFT_AS_IN_C(tan),
          WEFT_AS_IN_C(asin),
          WEFT_AS_IN_C(acos),
          WEFT_AS_IN_C(atan),
          WEFT_AS_IN_C(sinh),
          WEFT_AS_IN_C(cosh),
          WEFT_AS_IN_C(tanh),
          WEFT_AS_IN_C(asinh),
          WEFT_AS_IN_C(acosh),
          WEFT_AS_IN_C(atanh),
          WEFT_AS_IN_C(sqrt),
          WEFT_AS(rsqrt, 1 / std::sqrt(x)),
          WEFT_AS(sigmoid, 1 / (1 + std::exp(-x))),
          WEFT_AS(softplus, x > 100 ? x : std::log1p(std::exp(x))),
          WEFT_AS(logSigmoid, x < -100 ? x : -std::log1p(std::exp(-x))),
          WEFT_AS(elu, x > 0 ? x : std::expm1(x)),
          WEFT_AS(selu,
                  1.05070098735548049342L * (x > 0 ? x : 1.67326324235437728482L * std::expm1(x)))};
}

#undef WEFT_AS
#undef WEFT_AS_IN_C

class Float64 : public Engine {};

TEST_F(Float64, FunctionsAreWithin4UlpOverTheirRange) {
  Doubles points{kNaN, kInf, 0, 1, 710.4, 745, 1.7e308, 5e-324};
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    const double spread = std::ldexp(static_cast<double>(random()), -31) - 1;
    points.insert(points.end(), {std::exp2(spread * 1020), std::exp2(spread * 12),
                                 1 + spread * std::exp2(-i % 50)});
  }
  const Tensor x = concat({tensor(points, "float64"), -tensor(points, "float64")});
  const auto given = x.toVector<double>();
  for (const auto& [name, op, exact] : functions64()) {
    const auto got = op(x).toVector<double>();
    for (size_t i = 0; i < given.size(); ++i) {
      const long double wanted = exact(given[i]);
      const double size = std::abs(static_cast<double>(wanted));
      if (areSame(got[i], static_cast<double>(wanted))) continue;
      ASSERT_LE(std::abs(got[i] - wanted), 4 * (std::nextafter(size, kInf) - size))
          << name << " of " << given[i];
    }
  }
}

TEST_F(Float64, GradientsKeepItsPrecision) {
  for (const auto& [name, op, exact] : functions64()) {
    const double x = std::string_view(name) == "acosh" ? 1.3 : 0.3;
    const long double h = 1e-4L;
    const auto across = [&, f = exact](long double by) { return f(x + by) - f(x - by); };
    const auto slope = static_cast<double>((8 * across(h) - across(2 * h)) / (12 * h));
    EXPECT_SAME(grad(op)(doubles(x)), doubles(slope), 1e-12) << name;
  }
  const auto cube = [](const Tensor& x) { return mean(pow(x, 3) * 0.1); };
  EXPECT_SAME(grad(cube)(fill({1000}, 0.7, "float64")), fill({1000}, 1.47e-4, "float64"), 1e-18);
}

TEST_F(Float64, GradientsPassThroughCasts) {
  for (const char* dtype : {"float16", "bfloat16", "float32", "float64"}) {
    const auto f = [](const Tensor& x) { return sum(cast(x, "float64") * x * ones({4, 1})); };
    EXPECT_SAME(grad(f)(tensor({1, 3}, dtype)), tensor({8, 24}, dtype));
    EXPECT_SAME(grad(grad(f))(tensor({1, 3}, dtype)), tensor({8, 8}, dtype));
  }
}

TEST_F(Float64, AnOptimizerKeepsAVariablesDType) {
  const Variable precise = variable(doubles({1}));
  const Variable half = variable(tensor({1}, "float16"));
  train::Optimizer momentum = train::momentum(0.25, 0.1);
  for (int i = 0; i < 2; ++i) momentum.minimize([&] { return sum(precise * 1e-9 + half); });
  EXPECT_SAME(precise.value(), doubles({1 - 0.525e-9}), 3e-16);
  EXPECT_SAME(half.value(), tensor({0.475}, "float16"));
  EXPECT_SAME(momentum.getWeights()[1].tensor, doubles({1.1e-9}), 1e-24);
}

}  // namespace
}  // namespace weft::test
