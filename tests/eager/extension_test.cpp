// What users can add: ops, kernels, gradients and backends.
#include <cmath>

#include "support.h"

namespace weft::test {
namespace {

using Extension = Engine;

TEST_F(Extension, BinaryOpBroadcastsFusesAndHasGradients) {
  const BinaryOp gap = binaryOp("gap", [](const Tensor& a, const Tensor& b) { return abs(a - b); });
  EXPECT_SAME(gap({{1}, {5}}, {2, 3}), {{1, 2}, {3, 2}});
  EXPECT_SAME(grads(gap)(tensor({{1}, {5}}), tensor({2, 7}))[1], {0, 2});
  const Tensor x = range(0, 1000);
  EXPECT_EQ(kernelsOf([&] { return sum(gap(x, 3)); }), std::vector<std::string>{"Sub+Abs+Sum"});
  EXPECT_REFUSED(gap({1, 2}, {1, 2, 3}), "gap: shapes [2] and [3] do not broadcast");
  EXPECT_SAME(binaryOp("first", [](const Tensor& a, const Tensor&) { return a; })(1, {0, 0}),
              {1, 1});
}

TEST_F(Extension, BinaryKernelTakesAnyCallable) {
  const BinaryOp length = binaryKernel("length", [](auto a, auto b) { return std::hypot(a, b); });
  EXPECT_SAME(length({{3}, {0}}, ints({4, 0})), {{5, 3}, {4, 0}});
  EXPECT_SAME(length(fill({100003}, 2) + 1, 4), fill({100003}, 5));
  EXPECT_SAME(binaryKernel("copysign", ::copysignf)({1, 2}, -1), {-1, -2});
  EXPECT_SAME(binaryKernel("near", [](double a, double b) { return a - b < 1; })({1, 5}, 1),
              {true, false});

  EXPECT_SAME(binaryKernel("xor", std::bit_xor<int>())(ints(16777217), ints(2)), ints(16777219));
  EXPECT_REFUSED(binaryKernel("Sub", std::minus<float>()), "'Sub' is the name of a kernel");

  // It must see no lane past the end, where the divisor could be 0.
  const BinaryOp rest = binaryKernel("rest", [](int a, int b) { return a % b; });
  EXPECT_SAME(rest(ints({16777217, 7, 9}), ints({2, 4, 5})), ints({1, 3, 4}));
  EXPECT_REFUSED(rest({1.5}, ints(2)), "rest: argument 'a' must be int32, but is float32");
}

TEST_F(Extension, BinaryKernelThrowsAtItsCall) {
  const BinaryOp picky = binaryKernel(
      "picky", [](float a, float) { return a == 70000 ? throw Error("picky", "no") : a; });
  setNumThreads(4);
  EXPECT_REFUSED(picky(range(0, 100000), 0), "picky: no");
  EXPECT_SAME(picky(range(0, 60000), 0), range(0, 60000));
}

TEST_F(Extension, BinaryKernelTakesARegisteredGradient) {
  const BinaryOp times = binaryKernel("times", std::multiplies<float>());
  EXPECT_REFUSED(grads(binaryKernel("bare", std::plus<float>()))(1, 2), "bare: it has no gradient");
  registerGradient("times", [](const GradientCall& call) {
    return Tensors{call.dys[0] * call.inputs[1], call.dys[0] * call.inputs[0]};
  });
  EXPECT_SAME(grads(times)(tensor({1, 2}), 5)[1], 3);
}

Arrays reversed(const Arrays& inputs, const Attrs& attrs) {
  const HostBuffer& in = inputs.at(0).host();
  HostBuffer out(DType::float32, in.size());
  for (int64_t i = 0; i < in.size(); ++i)
    out.data<float>()[i] =
        in.data<float>()[in.size() - 1 - i] + static_cast<float>(attrs.number("plus"));
  return {{inputs[0].shape, std::move(out)}};
}

TEST_F(Extension, KernelsRunByName) {
  registerKernel("Reversed", "cpu", reversed);
  EXPECT_SAME(runKernel("Reversed", {range(0, 300) * 2}, {{"plus", 1}})[0], range(599, 0, -2));
  EXPECT_SAME(runKernel("SquaredDifference", {tensor({1, 2}), 4})[0], {9, 4});
  EXPECT_SAME(runKernel("LeakyRelu", {-2}, {{"alpha", 0.5}})[0], -1);
  EXPECT_REFUSED(runKernel("Reversed", {1}), "attribute 'plus' must be given");
  EXPECT_REFUSED(runKernel("Nothing", {}), "no kernel is named 'Nothing'");

  registerKernel("Twice", [](const Tensors& in, const Attrs&) { return Tensors{in.at(0) * 2}; });
  EXPECT_SAME(grad([](const Tensor& x) { return runKernel("Twice", {x})[0]; })(1), 2);

  EXPECT_SAME(runKernel("Sum", {ones({2, 3})}, {{"axis", {0, 1}}})[0], 6);
  EXPECT_REFUSED(runKernel("ClipByValue", {1}, {{"clipValueMin", 3}, {"clipValueMax", 1}}),
                 "above the maximum");
  EXPECT_REFUSED(registerKernel("Add", [](const Tensors& in, const Attrs&) { return in; }),
                 "for one backend");

  registerKernel("Liar", "cpu", [](const Arrays& in, const Attrs&) {
    return Arrays{{{9}, in[0].buffer}};
  });
  EXPECT_REFUSED(runKernel("Liar", {1}),
                 "Liar: the kernel returned shape [9] with a buffer of 1 elements");
}

TEST_F(Extension, BuiltInKernelsTrustNoArgument) {
  for (const char* name :
       {"Sub", "Select", "Cast", "Sum", "Mean", "ArgMax", "Reshape", "BroadcastTo", "Transpose",
        "Slice", "PadV2", "Concat", "GatherV2", "GatherV2Grad", "OneHot", "Complex", "Real",
        "StringCompare", "BroadcastCopy"}) {
    EXPECT_REFUSED(runKernel(name, {}, {{"shape", Shape{2}}}), ": ") << name;
    EXPECT_REFUSED(runKernel(name, {ones({2}), ones({3, 3}), tensor({"a"})}, {{"axis", 0.5}}), ": ")
        << name;
  }
}

TEST_F(Extension, ABackendNeedsOnlyTheKernelsItWants) {
  registerBackend("toy", [] { return std::make_unique<Backend>(); });
  registerKernel("Erf", "toy", [](const Arrays& in, const Attrs&) {
    return reversed(in, {{"plus", 0}});
  });
  setBackend("toy");
  EXPECT_EQ(getBackend(), "toy");
  const ProfileInfo run = profile([] { return transpose(erf(tensor({{1, 2}, {3, 4}}) + 1)); });
  EXPECT_SAME(run.result, {{5, 3}, {4, 2}});
  std::string where;
  for (const KernelInfo& kernel : run.kernels) where += kernel.name + "@" + kernel.backend + " ";
  EXPECT_EQ(where, "Add@cpu Erf@toy Transpose@cpu ");

  registerBackend("broken",
                  []() -> std::unique_ptr<Backend> { throw Error("broken", "no hardware"); });
  EXPECT_REFUSED(setBackend("broken"), "no hardware");
  EXPECT_REFUSED(setBackend("tpu"), "setBackend: no backend is named 'tpu'; there are: cpu");
  EXPECT_REFUSED(registerBackend("cpu", [] { return std::make_unique<Backend>(); }),
                 "already registered");
  EXPECT_EQ(getBackend(), "toy");
}

}  // namespace
}  // namespace weft::test
