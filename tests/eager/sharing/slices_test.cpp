#include "support.h"

namespace weft::test {
namespace {

Tensor storedRamp(const Shape& shape) {
  const Tensor x = range(0, static_cast<double>(shape.elements())).reshape(shape);
  eval(x);
  return x;
}

const float* addressOf(const Tensor& x) { return x.data<float>().data(); }

class Subscripts : public OnEveryDevice {};
WEFT_TEST_ON(Subscripts, devices());

// The values are NumPy's, for `np.arange(24).reshape(2, 3, 4)`.
TEST_P(Subscripts, AreNumPys) {
  const Tensor a = storedRamp({2, 3, 4});
  EXPECT_SAME(a[1][-1], tensor({20, 21, 22, 23}));
  EXPECT_SAME((a[{0, size_t{2}, -3}]), scalar(9));
  EXPECT_SAME((a[{-1, Range{1}, Range{.step = 2}}]), tensor({{16, 18}, {20, 22}}));
  EXPECT_SAME((a[{Range{}, Range{.step = -2}, 0}]), tensor({{8, 0}, {20, 12}}));
  EXPECT_SAME((a[{ellipsis, -1}]), tensor({{3, 7, 11}, {15, 19, 23}}));
  EXPECT_SAME((a[{0, newAxis, Range{.end = -1}, 1, newAxis}]), tensor({{{1}, {5}}}));
  EXPECT_SAME((a[{1, 0, Range{99, -99, -3}}]), tensor({15, 12}));
  EXPECT_SAME((a[{1, 0, Range{INT64_MIN, INT64_MAX, INT64_MAX}}]), tensor({12}));
  EXPECT_EQ((a[Range{2, 1}].shape()), (Shape{0, 3, 4}));
  EXPECT_SAME(Variable(a)[0][1], tensor({4, 5, 6, 7}));
}

TEST_P(Subscripts, HaveGradients) {
  const auto f = [](const Tensor& a) {
    return sum(a[{Range{.step = -2}, 1}] * Tensor{5, 7}) + a[1][0];
  };
  EXPECT_SAME(grad(f)(ones({3, 2})), tensor({{0, 7}, {1, 0}, {0, 5}}));
  const Variable v(ones({2, 2}));
  EXPECT_SAME(variableGrads([&] { return sum(v[-1]); }).grads[v], tensor({{0, 0}, {1, 1}}));
}

TEST_P(Subscripts, AreChecked) {
  const Tensor a = ones({2, 3});
  EXPECT_REFUSED(a[2], "index 2 is out of range for axis 0 of shape [2,3]");
  EXPECT_REFUSED((a[{0, -4}]), "index -4 is out of range for axis 1");
  EXPECT_REFUSED(a[SIZE_MAX], "out of range");
  EXPECT_REFUSED(a[0][0][0], "1 axes are sliced, but shape [] has 0");
  EXPECT_REFUSED((a[{ellipsis, ellipsis}]), "only one");
  EXPECT_REFUSED(a[Range{.step = 0}], "is 0");
  EXPECT_REFUSED(Tensor()[0], "no value");
  static_assert(!std::is_assignable_v<decltype(a[0]), Tensor>);
}

class Slices : public Engine {};
class WebGlSlices : public Engine {};

TEST_F(Slices, ContiguousOnesShareMemory) {
  for (const int64_t width : {4, 100, 5000}) {
    const Tensor a = storedRamp({12, width});
    const int64_t before = memory().numBytes;
    const Tensors parts{
        a[5],          slice(a, {5}, {6}), stridedSlice(a, {5}, {7}), split(a, {5, 7})[1],
        unstack(a)[5], a[Range{2}][3]};
    EXPECT_EQ(memory().numBytes, before);
    for (const Tensor& part : parts) EXPECT_EQ(addressOf(part), addressOf(a) + 5 * width);
  }
}

TEST_F(Slices, ASmallOneDoesNotKeepALargeTensorAlive) {
  const int64_t before = memory().numBytes;
  Tensors kept;
  {
    const Tensor a = storedRamp({500, 400});
    kept = {a[3], a[Range{100}][0], a[{7, 7}], a[4] * 2};
    EXPECT_EQ(kept[0].toVector<float>()[1], 1201);
  }
  EXPECT_LT(memory().numBytes - before, 8000);
  EXPECT_SAME(kept[0], range(1200, 1600));
  EXPECT_SAME(kept[1], range(40000, 40400));
  EXPECT_SAME(kept[2], scalar(2807));
  EXPECT_SAME(kept[3], range(3200, 4000, 2));

  Tensor rest = storedRamp({100000});
  while (rest.size() > 1000) rest = rest[Range{rest.size() / 2}];
  EXPECT_LT(memory().numBytes - before, 8000 + 4 * 4000);
  EXPECT_EQ(rest[-1].item<float>(), 99999);
}

TEST_F(Slices, TheirDataOutliveTheWhole) {
  Tensor a = storedRamp({500, 400});
  const Tensor row = a[3];
  const auto values = row.data<float>();
  a = sliceUpdate(std::move(a), zeros({400}), {3});
  a = Tensor();
  EXPECT_EQ(values[399], 1599);
  EXPECT_SAME(row, range(1200, 1600));
}

TEST_F(Slices, AnUpdateIsInPlaceWhenItHasTheOnlyReference) {
  for (const int64_t width : {4, 3000}) {
    Tensor a = storedRamp({9, width});
    const float* address = addressOf(a);
    a = sliceUpdate(std::move(a), fill({width}, -1), {7, 0});
    EXPECT_REFUSED(sliceUpdate(std::move(a), ones({width}), {9}), "doesn't fit");
    EXPECT_EQ(addressOf(a), address);  // NOLINT(bugprone-use-after-move)
    EXPECT_SAME(a[7], fill({width}, -1));
  }
  Tensor a = storedRamp({9, 3000});
  const float* address = addressOf(a);
  const Tensor second = a[2];
  a = sliceUpdate(std::move(a), a[1] * 2, {2});  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(addressOf(a), address);
  EXPECT_SAME(a[2], range(6000, 12000, 2));
  EXPECT_SAME(second, range(6000, 9000));
}

TEST_F(Slices, AnUpdateChangesNothingThatCanBeSeen) {
  using Holder = std::function<Tensor(const Tensor&)>;
  const std::vector<Holder> holders{[](const Tensor& x) { return x; },
                                    [](const Tensor& x) { return x.flatten(); },
                                    [](const Tensor& x) { return x + 1; },
                                    [](const Tensor& x) { return x[0]; },
                                    [](const Tensor& x) { return x[0] + 1; },
                                    [](const Tensor& x) { return x[Range{0, 7}]; },
                                    [](const Tensor& x) { return x.mean(); },
                                    [](const Tensor& x) { return Variable(x).value(); }};
  for (const int64_t width : {4, 100, 3000}) {
    for (const Holder& hold : holders) {
      Tensor a = storedRamp({9, width});
      const Tensor held = hold(a);
      a = sliceUpdate(std::move(a), fill({width}, -1), {0});
      EXPECT_SAME(held, hold(storedRamp({9, width})));
      EXPECT_SAME(a[0], fill({width}, -1));
    }
    const Tensor whole = storedRamp({9, width});
    EXPECT_EQ(sliceUpdate(whole[Range{1}], -1, {0, 0})[0][0].item<float>(), -1);
    EXPECT_EQ(sliceUpdate(Tensor(whole[Range{1}]), -1, {0, 0})[0][0].item<float>(), -1);
    EXPECT_SAME(whole, storedRamp({9, width}));
  }
  const std::vector<float> mine(2000, 1);
  EXPECT_EQ(sliceUpdate(borrow(mine.data(), {2000}), 5, {0})[0].item<float>(), 5);
  EXPECT_EQ(mine[0], 1);
  const auto f = [](const Tensor& x) {
    Tensor y = exp(x);
    return sum(sliceUpdate(std::move(y), 9, {0}) * sliceUpdate(ones({2}), x[0], {1}));
  };
  EXPECT_SAME(grad(f)(tensor({2, 0})), tensor({1, 2}));
}

TEST_F(Slices, AnUpdateMayBeANumberThatFits) {
  EXPECT_SAME(sliceUpdate(zeros({2}, DType::uint8), 255, {-1}), tensor({0, 255}, DType::uint8));
  EXPECT_SAME(sliceUpdate(zeros({2}, DType::int32), 16777217, {0}), ints({16777217, 0}));
  EXPECT_SAME(sliceUpdate(zeros({2}, DType::float64), 0.1, {0}), tensor({0.1, 0}, DType::float64));
  EXPECT_SAME(sliceUpdate(Tensor(0.1), 5, {}).cast(DType::float64), scalar(5, DType::float64));
  EXPECT_REFUSED(sliceUpdate(zeros({2}, DType::uint8), 256, {0}), "sliceUpdate", "uint8");
}

TEST_F(Slices, AnUpdateDropsPackedCopies) {
  const Tensor x = ones({64, 96});
  Tensor w = ones({96, 80});
  for (int round = 0; round < 4; ++round) {
    for (int use = 0; use < 3; ++use) EXPECT_SAME(matMul(x, w), fill({64, 80}, 96 - round));
    w = sliceUpdate(std::move(w), zeros({80}), {round});
  }
}

TEST_F(WebGlSlices, AnUpdateOnTheCpuDropsTheCopyOnTheDevice) {
  Tensor a = storedRamp({2000});
  setBackend("webgl");
  const Tensor before = a + 1;
  eval(before);
  setBackend("cpu");
  a = sliceUpdate(std::move(a), -5, {0});
  setBackend("webgl");
  EXPECT_EQ((a + 1)[0].item<float>(), -4);
  EXPECT_EQ(before[0].item<float>(), 1);
}

}  // namespace
}  // namespace weft::test
