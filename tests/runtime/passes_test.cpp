#include <numeric>
#include <random>

#include "graphs.h"

namespace weft::test {
namespace {

class Passes : public Graphs {
 protected:
  using Layer = std::function<Tensor(const Tensor& x)>;

  /// A 3x3 convolution of channels-first images, as an importer writes it.
  static Tensor convolve(const Tensor& x, const Padding& padding = "same") {
    const Tensor filter = transpose(wholes({8, 8, 3, 3}), {2, 3, 1, 0});
    return transpose(conv2d(transpose(x, {0, 2, 3, 1}), filter, 1, padding), {0, 3, 1, 2});
  }

  static Tensor perChannel() { return reshape(tensor({1, -2, 0.5, 4, 1, 2, -1, 2}), {8, 1, 1}); }

  /// Checks a chain of layers at several shapes, and returns its kernels for the first and the
  /// last.
  std::array<KernelNames, 2> check(const std::vector<Layer>& layers) {
    graph = {};
    ValueId x = graph.addInput();
    for (const Layer& layer : layers)
      x = anyLengths("layer", {x}, [layer](auto& v) { return layer(v[0]); });
    graph.outputs = {x};
    const runtime::Function f(graph);
    const Tensors inputs{wholes({2, 8, 6, 7}), wholes({1, 8, 8, 8}), wholes({3, 8, 9, 5})};
    // Adding 0 makes the zeros of either sign the same.
    for (const Tensor& input : inputs)
      EXPECT_SAME(f({input})[0] + 0, interpret(graph, {input})[0] + 0);
    return {kernelsOf(f, {inputs[0]}), kernelsOf(f, {inputs[2]})};
  }
};

TEST_F(Passes, ChannelsStayLastAndConvolutionsTakeInTheirNeighbours) {
  const auto kernels = check({
      [](const Tensor& x) {
        return pad(x, {{0, 0}, {0, 0}, {1, 2}, {2, 0}});
      },
      [](const Tensor& x) { return convolve(x, "valid"); },
      [](const Tensor& x) { return relu6((x - perChannel()) * perChannel() + 3); },
      [](const Tensor& x) { return prelu(convolve(x) / 2, perChannel()) + x; },
      [](const Tensor& x) {
        return x * max(x, {2, 3}, true);
      },
      [](const Tensor& x) {
        return sum(convolve(x), {2, 3});
      },
  });
  const KernelNames expected{"Transpose",   "Convolution", "Convolution+Add", "Max", "Multiply",
                             "Convolution", "Sum"};
  EXPECT_EQ(kernels[0], expected);
  EXPECT_EQ(kernels[1], expected);
}

TEST_F(Passes, AProductTakesInTransposesAndItsBias) {
  const auto kernels = check({[](const Tensor& x) {
    const Tensor scores = matMul(transpose(x, {0, 1, 3, 2}), x);
    return sigmoid(matMul(transpose(scores, {0, 3, 2, 1}), transpose(wholes({40, 8}))) * 0.25 + 1);
  }});
  EXPECT_EQ(kernels[1], (KernelNames{"BatchMatMul", "Transpose", "MatMulWithEpilogue+Sigmoid"}));
}

TEST_F(Passes, AShuffleOfChannelsOrOfPixelsIsOneTranspose) {
  const auto shuffle = [](const Shape& parts, const std::vector<int64_t>& order,
                          const Shape& shape) {
    return [=](const Tensor& x) {
      return convolve(abs(reshape(transpose(reshape(convolve(x), parts), order), shape)));
    };
  };
  for (const Layer& layer : {Layer(shuffle({2, 2, 4, 6, 7}, {0, 2, 1, 3, 4}, {2, 8, 6, 7})),
                             Layer(shuffle({2, 8, 3, 2, 7}, {0, 1, 2, 4, 3}, {2, 8, 3, 14}))}) {
    graph = {};
    graph.outputs = {node("layer", {graph.addInput()}, [layer](auto& v) { return layer(v[0]); })};
    const runtime::Function f(graph);
    const Tensor x = wholes({2, 8, 6, 7});
    EXPECT_SAME(f({x})[0], interpret(graph, {x})[0]);
    // One more at each end.
    EXPECT_EQ(std::ranges::count(kernelsOf(f, {x}), "Transpose"), 3);
  }
}

TEST_F(Passes, RandomTransposesAndReshapesKeepTheirResults) {
  std::mt19937 random(3);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    const auto moves = [seed = random()](const Tensors& inputs) {
      std::mt19937 own(seed);
      Tensor x = inputs[0];
      for (int step = 0; step < 5; ++step) {
        std::vector<int64_t> order(x.rank());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, own);
        std::vector<int64_t> lengths(2 + own() % 4, 1);
        for (const int64_t prime : {2, 2, 2, 2, 3, 3, 5}) lengths[own() % lengths.size()] *= prime;
        x = own() % 2 == 0 ? transpose(x, order) : reshape(x, std::span<const int64_t>(lengths));
      }
      return x;
    };
    graph = {};
    graph.outputs = {node("moves", {graph.addInput()}, moves)};
    const Tensor x = reshape(range(0, 720), {2, 12, 6, 5});
    EXPECT_SAME(runtime::Function(graph)({x})[0], moves({x})) << round;
  }
}

TEST_F(Passes, WorkIsNotDoneTwice) {
  const auto kernels = check({[](const Tensor& x) { return cumsum(x * 2, 1) - cumsum(x * 2, 1); }});
  EXPECT_EQ(kernels[1], (KernelNames{"Multiply", "Cumsum", "Sub"}));
}

TEST_F(Passes, RandomChainsKeepTheirResults) {
  const std::vector<Layer> layers{
      [](const Tensor& x) { return convolve(clipByValue(round(x), -9, 9)); },
      [](const Tensor& x) { return x * perChannel(); },
      [](const Tensor& x) { return perChannel() - x; },
      [](const Tensor& x) { return x - 1; },
      [](const Tensor& x) { return minimum(-2, x); },
      [](const Tensor& x) { return relu(x); },
      [](const Tensor& x) { return leakyRelu(x, 0.5); },
      [](const Tensor& x) { return x + min(x, 1, true); },
      [](const Tensor& x) { return x - max(x, 0); },
      [](const Tensor& x) { return x + expandDims(cast(argMax(x, 2), "float32"), 2); },
      [](const Tensor& x) {
        return concat({x, abs(x)}, -2);
      },
      [](const Tensor& x) {
        return pad(x, {{0, 0}, {0, 0}, {0, 1}, {2, 1}});
      },
      [](const Tensor& x) {
        return pad(x, {{1, 0}, {0, 0}, {0, 1}, {0, 0}}, 1);
      },
      [](const Tensor& x) {
        return slice(x, {0, 0, 1});
      },
      [](const Tensor& x) {
        return stridedSlice(x, {0, 0, 0, 0}, {99, 99, 99, 99}, {1, 1, 1, 2});
      },
      [](const Tensor& x) {
        return gather(x, {1, 0, 0, 7, 4, 3, 2, 5}, 1);
      },
      [](const Tensor& x) {
        return transpose(x, {0, 1, 3, 2});
      },
      [](const Tensor& x) { return where(softmax(x * 512, 1) > 0.05, x, 0); },
  };
  std::mt19937 random(1);
  for (int round = 0; round < 60 && !HasFailure(); ++round) {
    std::vector<size_t> chosen(6);
    for (int i = 1; i < 5 + round % 2; ++i) chosen[i] = random() % layers.size();
    SCOPED_TRACE(testing::PrintToString(chosen));
    std::vector<Layer> chain;
    chain.reserve(chosen.size());
    for (const size_t i : chosen) chain.push_back(layers[i]);
    check(chain);
  }
}

}  // namespace
}  // namespace weft::test
