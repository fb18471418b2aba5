// Variables and optimizers. ops/train_rows.cpp checks the arithmetic of each against tfjs.
#include "support.h"

namespace weft::test {
namespace {

TEST(Variables, StandWhereverATensorCan) {
  const Variable v = variable({{1, -2}, {3, 4}}, {.name = "v"});
  EXPECT_SAME(2 * v - v / 1 + -v, zeros({2, 2}));
  EXPECT_SAME(v.relu().sum(), 8);
  EXPECT_SAME(v.mul(v).reshape({4}), {1, 4, 9, 16});
  EXPECT_SAME(v.reshape({-1}), {1, -2, 3, 4});
  EXPECT_SAME(v.sum(0, true), {{4, 2}});
  EXPECT_SAME(v.slice({1, 0}, {1, 1}), tensor({3}, Shape{1, 1}));
  EXPECT_SAME(concat({v, v}).max(), 4);
  EXPECT_SAME(grad(square)(v), v + v);
  EXPECT_EQ(v.toVector<int>(), (std::vector{1, -2, 3, 4}));
  EXPECT_EQ(v.toString(), v.value().toString());
  EXPECT_SAME(variable(tensor({"a", "b"})), tensor({"a", "b"}));
}

TEST(Variables, AreSharedByCopiesButNotByTheirValues) {
  const Variable v = variable(ones({1000}));
  const Variables copies{v};
  const Tensor deferred = v + 1;
  copies[0] *= 6;
  v -= 2;
  v /= 2;
  v += 1;
  EXPECT_SAME(copies[0], fill({1000}, 3));
  EXPECT_SAME(deferred, fill({1000}, 2));
}

TEST(Variables, KeepNoDeferredChain) {
  const Variable v = variable(zeros({1000}));
  const int64_t before = memory().numDataBuffers;
  for (int i = 0; i < 5; ++i) {
    v.assign(v + range(0, 1000));
    EXPECT_EQ(memory().numDataBuffers, before);
  }
}

std::string namesIn(const VariableGrads& grads) {
  std::string names;
  for (const VariableGrad& each : grads) names += each.variable.name();
  return names;
}

TEST(VariableGrads, AreForTheTrainableVariablesThatTheResultNeeds) {
  const Variable a = variable(2, {.name = "a"});
  const Variable b = variable(3, {.name = "b"});
  const Variable frozen = variable(5, {.trainable = false, .name = "f"});
  const Variable count = variable(ints(1), {.name = "c"});
  const Variable idle = variable(7, {.name = "i"});
  const Tensor earlier = a;
  const auto f = [&] {
    exp(idle);
    return b * b * a * frozen * count + earlier;
  };
  const auto [value, grads] = variableGrads(f);
  EXPECT_SAME(value, 92);
  EXPECT_EQ(namesIn(grads), "ab");
  EXPECT_SAME(grads[a], 45);
  EXPECT_SAME(grads[1].grad, 60);
  EXPECT_REFUSED(grads[frozen], "no gradient for variable 'f'");

  EXPECT_EQ(namesIn(variableGrads(f, {b}).grads), "b");
  EXPECT_EQ(namesIn(variableGrads(f, {b, frozen, b, a, idle}).grads), "ba");
  EXPECT_REFUSED(variableGrads(f, {frozen, idle}), "no trainable variable of the list");
  EXPECT_REFUSED(variableGrads(f, {}), "no trainable variable of the list");
  frozen.setTrainable(true);
  EXPECT_SAME(variableGrads(f).grads[frozen], 18);
  EXPECT_SAME(variableGrads([=] { return a; }).grads[a], 1);
}

TEST(VariableGrads, NestWithEachOtherAndWithGrad) {
  const Variable a = variable(2);
  const Variable b = variable(3);
  const auto slope = [&] { return variableGrads([&] { return a * a * a * b; }, {a}).grads[a]; };
  const auto second = variableGrads(slope);  // Of 3a²b.
  EXPECT_SAME(second.grads[a], 36);
  EXPECT_SAME(second.grads[b], 12);

  const auto penalty = [&] { return square(grad([&](const Tensor& x) { return a * x * x; })(5)); };
  EXPECT_SAME(variableGrads(penalty).grads[a], 400);  // Of (10a)².
  const auto ofInput = [&](const Tensor& x) {
    return variableGrads([&] { return a * a * x * x; }).grads[a];
  };
  EXPECT_SAME(grad(ofInput)(3), 24);  // Of 4x².
}

TEST(VariableGrads, DoNotFlowThroughAnAssignment) {
  const Variable w = variable(3);
  const Variable average = variable(0, {.trainable = false});
  const auto both = variableGrads([&] {
    average.assign(w * 2);
    return w * average;
  });
  EXPECT_SAME(both.grads[w], 6);
}

TEST(VariableGrads, LeaveNothingBehindAfterAnError) {
  const Variable w = variable({1, 2});
  const int64_t before = memory().numDataBuffers;
  EXPECT_REFUSED(variableGrads([&] { return exp(w) + ones({3}); }), "do not broadcast");
  EXPECT_SAME(w * 2, {2, 4});
  EXPECT_EQ(memory().numDataBuffers, before);
}

/// Each optimizer, and how many tensors a step of it writes.
std::vector<std::pair<train::Optimizer, int>> everyOptimizer() {
  return {{train::sgd(0.01), 1},
          {train::momentum(0.01, 0.9, true), 2},
          {train::rmsprop(0.01), 3},
          {train::rmsprop(0.01, {.momentum = 0.5, .centered = true}), 4},
          {train::adam(), 3},
          {train::adadelta(), 3},
          {train::adamax(0.01, {.decay = 0.1}), 3},
          {train::adagrad(0.01), 2}};
}

using Stepping = OnEveryDevice;

TEST_P(Stepping, WritesAValueAndItsStateInOnePass) {
  constexpr int64_t kSize = 3000;
  const Tensor gradient = randomNormal({kSize}, 0, 1, DType::float32, 1);
  for (auto& [optimizer, written] : everyOptimizer()) {
    const Variable w = variable(range(0, kSize));
    for (int step = 0; step < 3; ++step) {
      auto run = profile([&, &o = optimizer] { o.applyGradients({{w, gradient}}); });
      // The state starts as one number throughout, and ops on it are done on that number.
      if (step == 0) std::erase_if(run.kernels, [](const auto& k) { return k.outputSize == 1; });
      ASSERT_EQ(run.kernels.size(), 1) << written << ", at step " << step;
      EXPECT_EQ(run.kernels[0].outputSize, written * kSize);
      EXPECT_EQ(run.kernels[0].backend, GetParam().backend);
    }
  }
}

WEFT_TEST_ON(Stepping, devices());

TEST(Optimizers, FuseADeferredGradientUnlessItWouldSplitTheStep) {
  const auto noise = [] { return randomNormal({1000}); };
  const Variable w = variable(noise());
  train::Optimizer adam = train::adam();
  const auto passesFor = [&](const Tensor& gradient) {
    std::vector<int64_t> sizes;
    for (const auto& kernel : profile([&] { adam.applyGradients({{w, gradient}}); }).kernels) {
      sizes.push_back(kernel.outputSize);
    }
    return sizes;
  };
  adam.applyGradients({{w, noise()}});
  EXPECT_EQ(passesFor(noise() + 0.01 * w), (std::vector<int64_t>{3000}));
  EXPECT_EQ(passesFor(noise() * noise() * noise()), (std::vector<int64_t>{1000, 3000}));
}

TEST(Optimizers, RunInConstantMemory) {
  const Tensor target = range(0, 500);
  for (auto& [optimizer, written] : everyOptimizer()) {
    const Variable w = variable(ones({500}));
    const auto loss = [&] { return mean(squaredDifference(w, target)); };
    optimizer.minimize(loss);
    const MemoryInfo before = memory();
    for (int step = 0; step < 20; ++step) {
      optimizer.minimize(loss);
      ASSERT_EQ(memory().numDataBuffers, before.numDataBuffers);
      ASSERT_EQ(memory().numBytes, before.numBytes);
    }
  }
}

TEST(Optimizers, LeaveAValueAloneWhereItsGradientIsZero) {
  for (auto& [optimizer, written] : everyOptimizer()) {
    const Variable w = variable({1, 2});
    optimizer.applyGradients({{w, zeros({2})}});
    EXPECT_SAME(w, {1, 2});
  }
}

TEST(Optimizers, StayFiniteOnASteadyGradient) {
  const Variable w = variable(zeros({200}));
  train::Optimizer centered = train::rmsprop(0.01, {.decay = 0.5, .centered = true});
  for (int step = 0; step < 40; ++step) centered.applyGradients({{w, range(1, 201) * 1.37}});
  EXPECT_SAME(all(isFinite(w)), true);
}

TEST(Optimizers, KeepEachVariablesStateApartWhateverTheList) {
  const Variable a = variable(0);
  const Variable b = variable(0);
  train::Optimizer optimizer = train::momentum(1, 1);
  const auto loss = [&] { return a + 10 * b; };
  EXPECT_SAME(optimizer.minimize(loss, {a}), 0);
  EXPECT_SAME(optimizer.minimize(loss, {b}), -1);
  optimizer.applyGradients(optimizer.computeGradients(loss, {b, a}).grads);
  optimizer.applyGradients({{a, Tensor()}});
  EXPECT_SAME(a, -3);
  EXPECT_SAME(b, -30);
  EXPECT_EQ(optimizer.iterations(), 4);
}

TEST(Optimizers, ResumeExactlyFromTheirWeights) {
  auto resumed = everyOptimizer();
  auto next = resumed.begin();
  for (auto& [first, written] : everyOptimizer()) {
    const auto stepsOf = [](train::Optimizer& optimizer, const Variables& v) {
      for (int i = 0; i < 3; ++i) optimizer.minimize([&] { return sum(square(v[0] * v[1] - 9)); });
    };
    const Variables old{variable({1, 2}, {.name = "layer/w"}), variable(3)};
    stepsOf(first, old);
    const Variables fresh{variable(old[0], {.name = "layer/w"}), variable(old[1])};
    train::Optimizer& second = next++->first;
    second.setWeights(first.getWeights());
    stepsOf(first, old);
    stepsOf(second, fresh);
    EXPECT_SAME(fresh[0], old[0]);
    EXPECT_SAME(fresh[1], old[1]);
    EXPECT_EQ(second.iterations(), 6);
  }
}

TEST(Optimizers, GiveUnnamedVariablesTheirOwnStateOrRefuse) {
  const Variable a = variable(0);
  const Variable b = variable(0);
  const auto resumeAfter = [](const Variable& first, const Variable& second) {
    train::Optimizer old = train::momentum(1, 1);
    old.applyGradients({{first, 1}});
    old.applyGradients({{second, 10}});
    first.assign(0);
    second.assign(0);
    train::Optimizer resumed = train::momentum(1, 1);
    resumed.setWeights(old.getWeights());
    return resumed;
  };
  train::Optimizer optimizer = resumeAfter(a, b);
  EXPECT_REFUSED(optimizer.applyGradients({{b, 0}}), "2 variables without a name", "has 1");
  EXPECT_REFUSED(optimizer.applyGradients({{b, 0}, {a, 0}}), "in which they were made");
  optimizer.applyGradients({{a, 0}, {b, 0}});
  EXPECT_SAME(stack({a, b}), {-1, -10});
  optimizer.setWeights(optimizer.getWeights());
  optimizer.applyGradients({{b, 0}});
  EXPECT_SAME(b, -20);

  resumeAfter(b, a).applyGradients({{a, 0}, {b, 0}});
  EXPECT_SAME(stack({a, b}), {-10, -1});
  const Variable numbered = variable(0, {.name = "1"});
  resumeAfter(a, b).applyGradients({{numbered, 0}});
  EXPECT_SAME(numbered, -10);
}

TEST(Optimizers, NameTheirWeightsAsTfjsDoes) {
  train::Optimizer adam = train::adam();
  adam.applyGradients({{variable(1, {.name = "w"}), 1}, {variable(1), 1}});
  std::string names;
  for (const NamedTensor& weight : adam.getWeights()) names += weight.name + ' ';
  EXPECT_EQ(names, "iter w/m 0/m w/v 0/v ");
  EXPECT_SAME(adam.getWeights()["iter"], ints(1));
  EXPECT_REFUSED(adam.getWeights()["w"], "none of the 5 tensors is named 'w'");
}

TEST(Optimizers, ChangeNothingIfAGradientIsRefused) {
  const Variable a = variable({1, 2}, {.name = "a"});
  const Variable b = variable(3, {.name = "b"});
  train::Optimizer adam = train::adam();
  EXPECT_REFUSED(adam.applyGradients({{b, 1}, {a, 1}}),
                 "adam: the gradient is float32 of shape [], but variable 'a' is", "[2]");
  EXPECT_REFUSED(adam.applyGradients({{b, 1}, {variable(ints(1)), ints(1)}}), "adam", "int32");
  EXPECT_REFUSED(adam.applyGradients({{b, 1}, {variable(1, {.name = "b"}), 1}}),
                 "two variables are named 'b'");
  EXPECT_SAME(b, 3);
  EXPECT_EQ(adam.iterations(), 0);
  adam.applyGradients({{b, 1}});
  EXPECT_REFUSED(adam.applyGradients({{variable(1, {.name = "b"}), 1}}), "two variables");
}

TEST(Optimizers, RefuseWeightsThatAreNotTheirs) {
  train::Optimizer adam = train::adam();
  const NamedTensor steps{"iter", ints(4)};
  EXPECT_REFUSED(adam.setWeights({}), "setWeights", "count of steps");
  EXPECT_REFUSED(adam.setWeights({{"iter", ints(-1)}}), "count of steps");
  EXPECT_REFUSED(adam.setWeights({steps, {"w/rms", 1}}), "'w/rms' is no part of the state of adam");
  EXPECT_REFUSED(adam.setWeights({steps, {"m", 1}}), "'m' is no part");
  EXPECT_REFUSED(adam.setWeights({steps, {"w/m", 1}}), "adam needs 'w/v' too");
  EXPECT_REFUSED(adam.setWeights({steps, {"w/m", 1}, {"w/m", 1}}), "'w/m' is given twice");
  EXPECT_EQ(adam.iterations(), 0);

  adam.setWeights({steps, {"w/m", 1}, {"w/v", 1}});
  EXPECT_REFUSED(adam.applyGradients({{variable({1, 2}, {.name = "w"}), {1, 2}}}),
                 "the state from setWeights is float32 of shape []", "[2]");
  EXPECT_REFUSED(adam.applyGradients({{variable(1, {.name = "u"}), 1}}), "such as 'w', not 'u'");
}

}  // namespace
}  // namespace weft::test
