// What is particular to the webgl backend. Its ops are checked by the tests of every device.
#include <cmath>
#include <thread>

#include "backends/webgl/device.h"
#include "support.h"

namespace weft::test {
namespace {

class WebGl : public Engine {
 protected:
  void SetUp() override { setBackend("webgl"); }

  static std::string placesOf(const std::function<Tensor()>& f) {
    std::string places;
    for (const KernelInfo& kernel : profile(f).kernels)
      places += kernel.name + "@" + kernel.backend + " ";
    return places;
  }

  static int64_t programs() { return webgl::Device::instance().programsCompiled(); }
};

TEST_F(WebGl, FusesAChainIntoItsReduction) {
  const Tensor x = range(0, 10);
  EXPECT_EQ(placesOf([&] { return sum(tanh(x * 2) + x); }), "Multiply+Tanh+Add+Sum@webgl ");
}

TEST_F(WebGl, MovesTensorsOnlyWhenTheyAreNeeded) {
  const MemoryInfo before = memory();
  {
    const Tensor y = transpose(fill({64, 1024}, 2) * 3) + 1;
    eval(y);
    EXPECT_EQ(memory().numBytes, before.numBytes);
    EXPECT_EQ(memory().numBytesInGPU - before.numBytesInGPU, 4 * y.size());

    const Tensor deferredOnGpu = y + 1;
    setBackend("cpu");
    const Tensor deferredOnCpu = deferredOnGpu * 2;
    setBackend("webgl");
    EXPECT_EQ(placesOf([&] { return max(deferredOnCpu); }), "Multiply@cpu Max@webgl ");
    EXPECT_SAME(max(deferredOnCpu), 16);
  }
  EXPECT_EQ(memory().numBytesInGPU, before.numBytesInGPU);
}

TEST_F(WebGl, ComputesAWaitingLossWhereItWasMade) {
  const Tensor loss = valueAndGrad([](const Tensor& x) { return sum(x); })(range(0, 10)).value;
  setBackend("cpu");
  EXPECT_EQ(placesOf([&] { return loss; }), "Sum@webgl ");
  EXPECT_SAME(loss, 45);
}

TEST_F(WebGl, LeavesToTheCpuWhatItLacks) {
  EXPECT_EQ(placesOf([] { return reverse(tensor({"a", "b"})); }), "Reverse@cpu ");
  const BinaryOp plus = binaryKernel("plus", std::plus<float>());
  EXPECT_EQ(placesOf([&] { return -plus({1, 2}, 3); }), "plus@cpu Neg@webgl ");
}

TEST_F(WebGl, CompilesNothingForNewShapesAndHoldsBoundedMemory) {
  const auto step = [](int64_t rows, int64_t columns) {
    const Tensor x = ones({rows, columns});
    eval(x);
    const Tensor y = transpose(squaredDifference(x, range(0, static_cast<double>(columns))));
    EXPECT_SAME(sum(y.slice({2}, {1})), rows);
  };
  for (const int64_t rows : {40, 41, 400, 401}) {
    for (const int64_t columns : {8, 9}) step(rows, columns);
  }
  const int64_t compiled = programs();
  const MemoryInfo before = memory();
  for (int64_t i = 0; i < 300; ++i) step(5 + i * 37 % 700, 5 + i * 11 % 90);
  EXPECT_EQ(programs(), compiled);
  EXPECT_EQ(memory().numBytesInGPU, before.numBytesInGPU);
  EXPECT_LT(memory().numBytesCached - before.numBytesCached, 10 << 20);
}

#ifndef __EMSCRIPTEN__
TEST_F(WebGl, GivesItsTexturesBackWhenIdle) {
  eval(exp(ones({1 << 20})));
  EXPECT_GT(memory().numBytesCached, 0);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (memory().numBytesCached > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  EXPECT_EQ(memory().numBytesCached, 0);
  EXPECT_SAME(sum(ones({1 << 20}) * 2), 1 << 21);
}
#endif

TEST_F(WebGl, TakesMoreInputsAndOutputsThanOneShaderCan) {
  const Tensor x = range(0, 7);
  Tensors terms;
  Tensor total = 0;
  for (int i = 1; i <= 24; ++i) {
    terms.push_back(x + i);
    total += sum(terms.back());  // Each is a scalar on the device, and so needs a texture unit.
  }
  eval(terms);
  EXPECT_SAME(total, 24 * 21 + 7 * 300);
  EXPECT_SAME(terms[22], range(23, 30));
}

TEST_F(WebGl, SumsTheGradientOfAPopularIndex) {
  const Tensor indices = minimum(range(0, 200000, 1, DType::int32), ints(2)).reshape({2, -1});
  const auto picked = [&](const Tensor& x) { return gather(x, indices, 1, 1); };
  EXPECT_SAME(grad(picked)(ones({2, 4})), {{1, 1, 99998, 0}, {0, 0, 100000, 0}});
}

TEST_F(WebGl, DividesExactlyWhereItCan) {
  const Tensor whole = range(1, 4000);
  EXPECT_SAME(whole * whole / whole, whole);
  EXPECT_SAME(sqrt(whole * whole), whole);
  EXPECT_SAME(pow({2, -3, 10}, {10, 3, -2}), {1024, -27, 0.01});
}

TEST_F(WebGl, DividesByADenormalOrElseByZero) {
  const std::vector<float> dividends{1e-30F, 1e-10F, 1e30F};
  const auto quotients = (tensor(dividends) / 1e-38).toVector<float>();
  for (size_t i = 0; i < dividends.size(); ++i) {
    EXPECT_TRUE(quotients[i] == kInf || std::abs(quotients[i] / 1e38 / dividends[i] - 1) < 1e-6)
        << dividends[i] << " gave " << quotients[i];
  }
}

TEST_F(WebGl, DividesIndicesExactlyUpToTheLargestSize) {
  for (const int32_t divisor : {1, 3, 7, 1023, 1025, 65537, 262145, 3000017, 536870913, 1 << 30}) {
    std::vector<int32_t> indices;
    for (int64_t near = divisor; near <= 1 << 30; near += near / 50 + 1) {
      for (const int offset : {-1, 0, 1}) indices.push_back(near / divisor * divisor + offset);
    }
    HostBuffer buffer(DType::int32, std::ssize(indices));
    std::ranges::copy(indices, buffer.data<int32_t>());
    webgl::Device& device = webgl::Device::instance();
    const BufferPtr input = device.upload(std::make_shared<HostBuffer>(std::move(buffer)));
    webgl::Shader shader;
    const std::string sampler = shader.sampler(*input);
    shader.line(
        "void compute(int texel, ivec2 here) {{ result0 = quotient(fetch({}, texel), {}); }}",
        sampler, shader.divisor(divisor));
    for (int32_t& index : indices) index /= divisor;
    EXPECT_SAME(
        tensor(device.launch(shader, input->size(), DType::int32)->download(), {input->size()}),
        tensor(indices));
  }
}

TEST_F(WebGl, BroadcastsExactlyOnBothSidesOfTheSizeWhereDivisionChanges) {
  for (const int64_t columns : {4, 28, 1236, 4093, 2000004}) {
    for (const int64_t rows : {(1 << 23) / columns, (1 << 23) / columns + 1}) {
      const auto counting = [](int64_t count) { return range(0, count, 1, DType::int32); };
      const Tensor flat = (counting(rows) * ints(columns)).reshape({rows, 1}) + counting(columns);
      EXPECT_SAME(all(flat.reshape({-1}) == counting(rows * columns)), true) << columns;
    }
  }
}

TEST_F(WebGl, RunsAUsersSnippet) {
  const BinaryOp gap = binaryKernel("gap", {"return (a - b) * (a - b); // }"});
  EXPECT_SAME(gap({{1}, {5}}, {2, 3, 4}), {{1, 4, 9}, {9, 4, 1}});
  EXPECT_EQ(placesOf([&] { return gap(exp({1, 2}), 1); }), "Exp+gap@webgl ");
  // The two forms differ here only to show which is used.
  EXPECT_SAME(binaryKernel("*/ name", {"return a;", "return b;"})({1, 2}, 7), {7, 7});

  const BinaryOp both = binaryKernel("xor", [](int a, int b) { return a ^ b; }, {"return a ^ b;"});
  EXPECT_SAME(both(ints({16777217, 3}), ints(2)), ints({16777219, 1}));
  EXPECT_SAME(binaryKernel("above", std::greater<float>(), {"return a > b;"})({1, 3}, 2),
              {false, true});

  setBackend("cpu");
  EXPECT_SAME(both(ints(1), ints(3)), ints(2));
  EXPECT_REFUSED(gap(1, 2), "gap: it has only GLSL, so it can't run on the backend 'cpu'");
}

TEST_F(WebGl, RefusesABadSnippetAtItsCall) {
  EXPECT_REFUSED(binaryKernel("bad", {"return a + nonesuch;"})(1, 2),
                 "bad: the GLSL doesn't compile", "nonesuch");
  EXPECT_REFUSED(binaryKernel("bad", {"return a;", "return nonesuch;"})(1, 2), "nonesuch");
  for (const char* snippet : {"return a; } float f() { return 1.0;", "#define a b\nreturn a;",
                              "return a; /*", "{ return a;"}) {
    EXPECT_REFUSED(binaryKernel("bad", {snippet})(1, 2),
                   "bad: the GLSL must be the body of a function")
        << snippet;
  }
  EXPECT_SAME(scalar(1) + 2, 3);
}

TEST_F(WebGl, RefusesATensorTooLargeForTheDevice) {
  EXPECT_REFUSED(eval(ones({1 << 16, 1 << 16})),
                 "webgl: ", "4294967296 elements is too large for the device");
  EXPECT_REFUSED(pad({1}, {{0, 1LL << 32}}), "too large for the device");
  EXPECT_SAME(scalar(1) + 2, 3);
}

}  // namespace
}  // namespace weft::test
