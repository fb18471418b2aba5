// A compiled function must give what the plain one gives, or say why it can't.
#include <map>

#include "support.h"

namespace weft::test {
namespace {

using Compile = OnEveryDevice;
using CompileOnCpu = Engine;

Tensor seeded(const Shape& shape, uint64_t seed) {
  return randomNormal(shape, 0, 1, "float32", seed);
}

TEST_P(Compile, TracesOnceForEachShapeAndDType) {
  int traces = 0;
  const auto f =
      compile([&](const Tensor& x, const Tensor& y) { return ++traces, sum(x * y, -1); });
  EXPECT_SAME(f({1, 2}, {3, 4}), Tensor(11));
  EXPECT_SAME(f({5, 6}, {1, 1}), Tensor(11));
  EXPECT_EQ(traces, 1);
  EXPECT_SAME(f({{1, 2}, {3, 4}}, 2), Tensor({6, 14}));
  EXPECT_SAME(f(ints({1, 2}), ints({3, 4})), ints(11));
  EXPECT_SAME(f({1, 0}, {3, 4}), Tensor(3));
  EXPECT_EQ(traces, 3);
  EXPECT_REFUSED(f({1, 2}, {1, 2, 3}), "mul", "[2]", "[3]");
}

TEST_F(CompileOnCpu, KeepsABoundedNumberOfTraces) {
  const auto f = compile([](const Tensor& x) { return x + range(0, x.size()); });
  const auto buffersAfter = [&](int first, int last) {
    for (int n = first; n < last; ++n) eval(f(ones({n})));
    return memory().numDataBuffers;
  };
  const int64_t full = buffersAfter(2, 50);
  EXPECT_EQ(buffersAfter(50, 100), full);
}

TEST_F(CompileOnCpu, TakesAndGivesTensorsInsideOtherValues) {
  const Tensor x{3, 1, 2};
  const auto [values, indices] = compile([](const Tensor& a, int k) { return topk(a, k); })(x, 2);
  EXPECT_SAME(values, Tensor({3, 2}));
  EXPECT_SAME(indices, ints({0, 2}));

  const auto pick = compile([](const Tensors& xs, bool last) {
    return std::tuple(last ? xs.back() : xs.front(), xs.size(), Tensor());
  });
  EXPECT_SAME(std::get<0>(pick({x, -x}, true)), -x);
  EXPECT_SAME(std::get<0>(pick({x, -x}, false)), x);
  EXPECT_EQ(std::get<1>(pick({x, x, x}, false)), 3);
  EXPECT_FALSE(std::get<2>(pick({x, Tensor()}, false)).defined());

  const auto named = compile([](const NamedTensors& in) {
    return std::map<std::string, Tensor>{{"difference", in["a"] - in["b"]}};
  });
  EXPECT_SAME(named({{"a", 5}, {"b", 3}}).at("difference"), Tensor(2));
  EXPECT_SAME(named({{"b", 5}, {"a", 3}}).at("difference"), Tensor(-2));

  const auto generic = compile([](const auto&... xs) { return (xs + ...); });
  EXPECT_SAME(generic(x, x, x, 1), Tensor({10, 4, 7}));
  const std::array<float, 2> frame{1, 2};
  EXPECT_SAME(generic(borrow(frame.data(), Shape{2}), 1), Tensor({2, 3}));
}

TEST_F(CompileOnCpu, TakesANumberAsPlainCodeDoes) {
  int traces = 0;
  const auto f = compile([&](const Tensor& x, const Tensor& y) { return ++traces, x + y; });
  for (const double y : {0.5, 1.5, 2.5}) EXPECT_SAME(f(ones({2}), y), fill({2}, 1 + y));
  EXPECT_EQ(traces, 1);
  for (const double y : {0.1, 0.3}) EXPECT_EQ(f(scalar(1, "float64"), y).item<double>(), 1 + y);
  EXPECT_EQ(f(scalar(1, "float64"), scalar(0.1)).item<double>(), 1.0 + 0.1F);
  EXPECT_SAME(f(scalar(1, "int64"), 16777218), scalar(16777219, "int64"));
}

TEST_P(Compile, ReadsAndAssignsVariablesInOrder) {
  const Variable total(tensor({1, 2}));
  const Variable step(scalar(10));
  const auto f = compile([&](const Tensor& x) {
    const Tensor before = total;
    total += x * step;
    total *= 2;
    return Tensors{before, total};
  });
  const Tensors first = f({1, 1});
  EXPECT_SAME(first[0], Tensor({1, 2}));
  EXPECT_SAME(first[1], Tensor({22, 24}));
  for (const double value : {1, 2, 3}) {
    total.assign({0, 1});
    step.assign(value);
    f({1, 1});
    EXPECT_SAME(total, Tensor({2 * value, 2 + 2 * value}));
  }

  const auto reset = compile([](const Variable& v) { v.assign(zerosLike(v)); });
  const Variable other(tensor({5, 5}));
  reset(total);
  reset(other);
  EXPECT_SAME(total + other, zeros({2}));
}

TEST_P(Compile, DrawsFreshRandomNumbersUnlessSeeded) {
  const Variable logits(zeros({1, 1000}));
  const auto f = compile([&](const Tensor& x) {
    return Tensors{randomUniform({8}),         dropout(x, 0.5),
                   multinomial(logits, 8),     randomUniform({8}) * 1,
                   multinomial({0, 0, 0}, 64), seeded({8}, 3)};
  });
  const Tensors a = f(ones({64}));
  const Tensors b = f(ones({64}));
  for (int i = 0; i < 5; ++i) EXPECT_FALSE(same(a[i], b[i])) << i;
  EXPECT_FALSE(same(a[0], a[3]));
  EXPECT_SAME(b[5], seeded({8}, 3));
}

struct Learner {
  explicit Learner(const train::Optimizer& given, DType dtype = DType::float32)
      : optimizer(given), w(seeded({5, 3}, 1).cast(dtype)), b(zeros({3}, dtype)) {}

  /// Two steps, so that the second depends on the first's count.
  Tensor steps(const Tensor& x) {
    const auto loss = [&] { return mean(square(tanh(matMul(x, w) + b) - 0.5)); };
    optimizer.minimize(loss);
    return optimizer.minimize(loss);
  }

  void expectAs(const Learner& other, double tolerance) const {
    EXPECT_SAME(w, other.w, tolerance);
    EXPECT_SAME(b, other.b, tolerance);
    const NamedTensors state = optimizer.getWeights();
    ASSERT_EQ(state.size(), other.optimizer.getWeights().size());
    for (const auto& [name, value] : other.optimizer.getWeights()) {
      EXPECT_SAME(state[name], value, tolerance) << name;
    }
  }

  train::Optimizer optimizer;
  Variable w;
  Variable b;
};

TEST_P(Compile, TrainsAsPlainCodeDoes) {
  const std::vector<train::Optimizer (*)()> makers{
      [] { return train::adam(0.1); },          [] { return train::sgd(0.1); },
      [] { return train::momentum(0.1, 0.9); }, [] { return train::adamax(0.1, {.decay = 0.1}); },
      [] { return train::rmsprop(0.1); },       [] { return train::adagrad(0.1); },
      [] { return train::adadelta(0.1); }};
  for (const auto make : std::span(makers).first(GetParam().isCpu() ? makers.size() : 1)) {
    Learner plain(make());
    Learner compiled(make());
    const auto steps = compile([&](const Tensor& x) { return compiled.steps(x); });
    NamedTensors saved;
    for (int i = 0; i < 7; ++i) {
      const Tensor x = seeded({i == 1 ? 2 : 4, 5}, i);
      EXPECT_SAME(steps(x), plain.steps(x), 1e-4);
      if (i == 1) saved = plain.optimizer.getWeights();
      for (Learner* each : {&plain, &compiled}) {
        if (i == 2) each->optimizer.setLearningRate(0.02);
        if (i == 3) each->optimizer.setWeights(saved);
        if (i == 4) each->steps(x);
        if (i == 5) each->b.setTrainable(false);
      }
      compiled.expectAs(plain, 1e-4);
    }
  }
}

TEST_F(CompileOnCpu, TrainsFloat64WithNothingRounded) {
  Learner plain(train::adam(0.1), DType::float64);
  Learner compiled(train::adam(0.1), DType::float64);
  const auto steps = compile([&](const Tensor& x) { return compiled.steps(x); });
  const Tensor x = seeded({4, 5}, 2).cast("float64");
  for (int i = 0; i < 3; ++i) EXPECT_SAME(steps(x), plain.steps(x), 1e-13);
  compiled.expectAs(plain, 1e-13);
}

TEST_F(CompileOnCpu, ChangesNothingIfItFails) {
  const Learner untouched(train::adam(0.1));
  Learner learner(train::adam(0.1));
  const Tensor x = seeded({4, 5}, 2);
  EXPECT_REFUSED(compile([&](const Tensor& a) { learner.steps(a).print(); })(x), "compile",
                 "print");
  learner.expectAs(untouched, 0);

  const auto f = compile([&](const Tensor& index) { return gather(x, index) + learner.steps(x); });
  EXPECT_REFUSED(f(ints({9})), "GatherV2", "9");
  learner.expectAs(untouched, 0);
  f(ints({1}));
  EXPECT_REFUSED(f(ints({9})), "GatherV2", "9");
  EXPECT_EQ(learner.optimizer.iterations(), 2);
}

TEST_P(Compile, TracesAgainWhenValuesGiveAnotherShape) {
  const Variable total(scalar(0));
  int traces = 0;
  const auto f = compile([&](const Tensor& x) {
    ++traces;
    total.assign(total + sum(booleanMask(x, x > 0)));
    return x * where(x < 0).shape()[0];
  });
  EXPECT_SAME(f({1, -2, 3}), Tensor({1, -2, 3}));
  EXPECT_SAME(f({-4, 5, 6}), Tensor({-4, 5, 6}));
  EXPECT_EQ(traces, 1);
  EXPECT_SAME(f({0, 1, 1}), Tensor({0, 0, 0}));
  EXPECT_SAME(f({-1, -2, 7}), Tensor({-2, -4, 14}));
  EXPECT_EQ(traces, 3);
  EXPECT_SAME(total.value(), Tensor(24));
}

TEST_F(CompileOnCpu, RunsAProgramsOwnKernelAtEachCall) {
  const auto runs = std::make_shared<int>();
  registerKernel("CompileTestCopy", "cpu",
                 [runs](const Arrays& in, const Attrs&) { return ++*runs, in; });
  registerGradient("CompileTestCopy", [](const GradientCall& call) { return call.dys; });
  const auto copy = [](const Tensor& x) { return runKernel("CompileTestCopy", {x})[0]; };
  const auto f = compile(grad([&](const Tensor& x) { return sum(square(copy(copy(x) * 3))); }));
  EXPECT_SAME(f({1, 2}), Tensor({18, 36}));
  *runs = 0;
  EXPECT_SAME(f({3, 4}), Tensor({54, 72}));
  EXPECT_EQ(*runs, 2);
}

TEST_F(CompileOnCpu, SaysWhatItCannotRepeat) {
  const Tensor x{1, 2, 2};
  const Variable v(x);
  train::Optimizer sgd = train::sgd(0.1);
  const auto run = [&](const std::function<void(const Tensor&)>& f) { compile(f)(x); };
  EXPECT_REFUSED(run([](const Tensor& a) { sum(a).item<float>(); }), "compile", "values");
  EXPECT_REFUSED(run([&](const Tensor&) { v.toVector<float>(); }), "compile", "values");
  EXPECT_REFUSED(run([](const Tensor&) { randomUniform({}).item<float>(); }), "compile", "values");
  EXPECT_REFUSED(run([](const Tensor& a) { unique(a + randomUniform({3})); }), "compile", "random");
  EXPECT_REFUSED(run([&](const Tensor&) { variable(x); }), "makes a variable");
  EXPECT_REFUSED(run([](const Tensor&) { train::sgd(1); }), "makes an optimizer");
  EXPECT_REFUSED(run([&](const Tensor&) { sgd.iterations(); }), "count of steps");
  EXPECT_REFUSED(run([&](const Tensor&) { sgd.setLearningRate(1); }), "setLearningRate");
  EXPECT_REFUSED(run([](const Tensor&) { rand({2}, [] { return 1; }); }), "rand");

  Tensor kept;
  run([&](const Tensor& a) { kept = a * 2; });
  EXPECT_REFUSED(kept.print(), "compile", "kept");
  EXPECT_SAME(compile([&](const Tensor& a) { return a * sum(x).item<float>(); })(x), x * 5);
}

TEST_P(Compile, ComposesWithGradAndWithItself) {
  const Tensor x{1, 2, 3};
  const auto cube = compile([](const Tensor& a) { return a * a * a + stopGradient(a); });
  EXPECT_SAME(cube(x), Tensor({2, 10, 30}));
  EXPECT_SAME(grad(cube)(x), Tensor({3, 12, 27}));
  EXPECT_SAME(compile(grad(cube))(x), Tensor({3, 12, 27}));
  EXPECT_SAME(compile(grad(cube))(x, {1, 0, 2}), Tensor({3, 0, 54}));
  EXPECT_SAME(grad(compile(grad(cube)))(x), Tensor({6, 12, 18}));
  EXPECT_SAME(compile([&](const Tensor& a) { return cube(a) - a; })(x), Tensor({1, 8, 27}));

  const auto product = compile([](const Tensor& a, const Tensor& b) { return a * b; });
  const auto [value, both] = compile(valueAndGrads(product))(x, x + 1);
  EXPECT_SAME(value, Tensor({2, 6, 12}));
  EXPECT_SAME(both[1], x);

  const Variable w(x);
  const auto loss = compile([&] { return sum(square(w)); });
  EXPECT_SAME(loss(), Tensor(14));
  EXPECT_SAME(variableGrads(loss).grads[w], 2 * x);
  EXPECT_SAME(compile([&] { return variableGrads(loss); })().grads[w], 2 * x);
}

std::vector<Device> oneOfEachBackend() {
  std::vector<Device> all = devices();
  all.erase(all.begin() + 1, std::ranges::find(all, false, &Device::isCpu));
  return all;
}

WEFT_TEST_ON(Compile, oneOfEachBackend());

}  // namespace
}  // namespace weft::test
