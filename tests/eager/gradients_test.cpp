// The gradient API. Each op's own rule is checked in ops/derivatives_test.cpp.
#include "support.h"

namespace weft::test {
namespace {

Tensor cube(const Tensor& x) { return x * x * x; }

TEST(Gradients, NestToAnyOrder) {
  EXPECT_SAME(grad(cube)(2), 12);
  EXPECT_SAME(grad([calls = 0](const Tensor& x) mutable { return x * ++calls; })(2), 1);
  EXPECT_SAME(grad(grad(grad(cube)))(2), 6);
  EXPECT_SAME(grad(grad(grad(grad(cube))))(2), 0);
}

TEST(Gradients, KeepNestedVariablesApart) {
  const auto outer = [](const Tensor& x) {
    return x * grad([&](const Tensor& y) { return x * y + y; })(x);
  };
  EXPECT_SAME(grad(outer)(3), 7);  // x * (x + 1)

  const Tensor a = scalar(5);
  EXPECT_SAME(grads(sub)(a, a)[1], -1);
  EXPECT_SAME(grad([&](const Tensor& x) { return x * a; })(a), 5);
}

TEST(Gradients, StopWhereTheyAreTold) {
  const auto stopped = [](const Tensor& x) { return x * x * stopGradient(x * x); };
  EXPECT_SAME(stopped(3), 81);
  EXPECT_SAME(grad(stopped)(3), 54);
  EXPECT_SAME(grad(grad(stopped))(3), 18);
  EXPECT_SAME(grad(grad(grad(stopped)))(3), 0);
  EXPECT_SAME(grad(stopGradient)({1, 2}), zeros({2}));
  // A gradient that is stopped is a constant to the next, and x is not harmed by it.
  EXPECT_SAME(grad([](const Tensor& x) { return grad(cube)(x).stopGradient() * x; })(2), 12);
  // Large enough to be deferred and fused.
  const auto straightThrough = [](const Tensor& x) { return x + stopGradient(round(x) - x); };
  const auto [value, slope] = valueAndGrad(straightThrough)(fill({1000}, 1.25));
  EXPECT_SAME(value, ones({1000}));
  EXPECT_SAME(slope, ones({1000}));

  const Tensor counts = ints({1, 2});
  const Tensor same = stopGradient(counts);
  EXPECT_EQ(same.data<int32_t>().data(), counts.data<int32_t>().data());
  EXPECT_REFUSED(stopGradient(Tensor()), "stopGradient");
}

TEST(Gradients, StopBeforeVariables) {
  const Variable w = variable(3);
  const Variable target = variable(5);
  const auto loss = [&] { return square(w - target.stopGradient()) + stopGradient(w) * w; };
  const auto [value, slopes] = variableGrads(loss);
  EXPECT_SAME(value, 13);
  ASSERT_EQ(slopes.size(), 1U);
  EXPECT_SAME(slopes[w], -1);
  train::sgd(1).minimize(loss);
  EXPECT_SAME(w, 4);
  EXPECT_SAME(target, 5);
  EXPECT_REFUSED(variableGrads([&] { return stopGradient(w); }), "no trainable variable");
}

TEST(Gradients, ComeWithTheValue) {
  const auto [value, both] =
      valueAndGrads([](const Tensor& a, const Tensor& b) { return sum(a * b); })(tensor({1, 2}), 3);
  EXPECT_SAME(value, 9);
  EXPECT_SAME(both[0], {3, 3});
  EXPECT_SAME(both[1], 3);

  const Tensors listed = grads([](const Tensors& xs) { return xs[0] * 2; })(
      Tensors{ones({2}), ones({3})}, tensor({1, 10}));
  EXPECT_SAME(listed[0], {2, 20});
  EXPECT_SAME(listed[1], {0, 0, 0});
}

TEST(Gradients, CanBeCustom) {
  const auto straightThrough = customGrad([](const Tensor& x) {
    return CustomGrad{round(x), [](const Tensor& dy) { return Tensors{dy}; }};
  });
  EXPECT_SAME(straightThrough(1.7), 2);
  EXPECT_SAME(grad([&](const Tensor& x) { return square(straightThrough(x)); })(1.7), 4);

  const auto reusing = customGrad([](const Tensor& a, const Tensor& b) {
    const Tensor y = a * a * b;
    return CustomGrad{y, [=](const Tensor& dy) { return Tensors{dy * y, dy}; }};
  });
  EXPECT_SAME(grads(reusing)(tensor({1, 2}), 3)[1], 2);
  EXPECT_SAME(grad(grad([&](const Tensor& a) { return reusing(a, 3); }))(2), 12);
}

TEST(Gradients, RefuseWhatMakesNoSense) {
  EXPECT_REFUSED(grad(cube)(ints({1})),
                 "grad: argument 1 must be float32 or complex64, but is int32");
  EXPECT_REFUSED(grad(cube)({1, 2}, {1}),
                 "grad: dy has shape [1], but the function's result has [2]");
  const auto giving = [](const Tensors& gradients) {
    return customGrad([=](const Tensor& x) {
      return CustomGrad{x, [=](const Tensor&) { return gradients; }};
    });
  };
  EXPECT_REFUSED(grad(giving({ones({3})}))({1, 2}), "customGrad: ", "[3]", "[2]");
  EXPECT_REFUSED(grad(giving({}))({1, 2}), "customGrad: there are 0 gradients for 1 inputs");
}

TEST(Gradients, LeaveNothingBehindAfterAnError) {
  const int64_t before = memory().numDataBuffers;
  EXPECT_REFUSED(grad([](const Tensor& x) { return exp(x) + ones({3}); })({1, 2}),
                 "do not broadcast");
  EXPECT_EQ(memory().numDataBuffers, before);
  EXPECT_SAME(grad(cube)(1), 3);
}

}  // namespace
}  // namespace weft::test
