// Epilogues and depth-first chains in plans, against the same ops run one at a time.
#include <random>

#include "graphs.h"

namespace weft::test {
namespace {

class Epilogues : public Graphs {
 protected:
  using Network = std::function<Tensor(const Tensor& x)>;

  static Tensor signs(const Shape& shape) { return sign(wholes(shape)); }

  /// Checks it at each shape, and returns its kernels for the first.
  KernelNames check(const Network& network, std::initializer_list<Shape> shapes) {
    graph = {};
    graph.outputs = {
        anyLengths("network", {graph.addInput()}, [network](auto& v) { return network(v[0]); })};
    const runtime::Function f(graph);
    for (const Shape& shape : shapes) {
      const Tensor x = wholes(shape);
      // Adding 0 makes the zeros of either sign the same.
      EXPECT_SAME(f({x})[0] + 0, interpret(graph, {x})[0] + 0) << toString(shape);
    }
    return kernelsOf(f, {wholes(*shapes.begin())});
  }

  /// Every part of an epilogue, and a program with operands of three kinds of broadcast.
  static Tensor finish(const Tensor& sums, const Tensor& other, int64_t channels) {
    const Tensor row = wholes({channels});
    const Tensor y = prelu((sums + row) * (abs(row) + 1) + other, row);
    return where(other > 0, abs(y) * row, y) - max(other, -1, true) + 2;
  }

  static int count(const KernelNames& names, std::string_view start) {
    return static_cast<int>(
        std::ranges::count_if(names, [&](const auto& name) { return name.starts_with(start); }));
  }
};

TEST_F(Epilogues, EveryKindOfProductTakesAResidualAndAProgram) {
  // Wide, narrow, of one column, with a long sum, with few rows, and with a transposed b.
  for (const auto& [rows, depth, columns] : std::vector<std::array<int64_t, 3>>{
           {200, 20, 300}, {50, 70, 3}, {9, 40, 1}, {5, 5000, 19}, {2, 30, 41}, {1, 8, 8}}) {
    for (const bool transposes : {false, true}) {
      const auto network = [transposes, depth = depth, columns = columns](const Tensor& x) {
        const Tensor b = signs(transposes ? Shape{columns, depth} : Shape{depth, columns});
        const Tensor other = cumsum(matMul(x, signs({depth, columns})), 0);
        return finish(matMul(x, b, false, transposes), other, columns);
      };
      const KernelNames names = check(network, {{rows, depth}, {rows + 3, depth}, {1, depth}});
      EXPECT_TRUE(names.back().starts_with("MatMulWithEpilogue+")) << names.back();
    }
  }
}

TEST_F(Epilogues, EachMatrixOfABatchHasItsOwnPartOfTheOperands) {
  const auto network = [](const Tensor& x) {
    return finish(matMul(x, signs({7, 11, 11})), cumsum(x, 1), 11);
  };
  EXPECT_TRUE(check(network, {{7, 5, 11}, {7, 40, 11}}).back().starts_with("MatMulWithEpilogue+"));
}

TEST_F(Epilogues, EveryKindOfConvolutionTakesAResidualAndAProgram) {
  // Tiny, pointwise, by Winograd's method, in groups, and depthwise with and without strips.
  for (const Shape& filter : {Shape{3, 3, 2, 2}, Shape{1, 1, 27, 27}, Shape{3, 3, 70, 70},
                              Shape{3, 3, 5, 20}, Shape{5, 5, 1, 19}, Shape{2, 2, 1, 19}}) {
    const int64_t channels = filter[3];
    const auto network = [=](const Tensor& x) {
      return finish(conv2d(x, signs(filter), 1, "same"), cumsum(x, 1), channels);
    };
    const KernelNames names = check(network, {{2, 3, 3, channels}, {2, 13, 21, channels}});
    EXPECT_TRUE(names.back().starts_with("Convolution+")) << names.back();
  }
}

TEST_F(Epilogues, SoDoesATransposedConvolution) {
  // With a window of 1, no tap reaches most outputs.
  for (const int64_t size : {1, 2, 3}) {
    const auto network = [=](const Tensor& x) {
      const Shape shape{1, 2 * x.shape()[1], 2 * x.shape()[2], 5};
      const Tensor other = image::resizeNearestNeighbor(x, {shape[1], shape[2]});
      return finish(conv2dTranspose(x, signs({size, size, 5, 5}), shape, 2, "same"), other, 5);
    };
    for (const Shape& shape : {Shape{1, 3, 4, 5}, Shape{1, 40, 50, 5}}) {
      EXPECT_TRUE(check(network, {shape}).back().starts_with("ConvolutionInputGrad+"));
    }
  }
}

TEST_F(Epilogues, ClampsInAnyOrderBecomeOne) {
  const auto network = [](const Tensor& x) {
    return minimum(maximum(relu(minimum(relu6(matMul(x, signs({9, 9}))), 4)), 1), 5);
  };
  EXPECT_EQ(check(network, {{20, 9}}), KernelNames{"MatMulWithEpilogue"});
  check([](const Tensor& x) { return maximum(relu6(matMul(x, signs({9, 9}))), 7); }, {{20, 9}});
}

TEST_F(Epilogues, SumsThatAreBroadcastAtAnotherShapeAreRightToo) {
  const auto network = [](const Tensor& x) {
    const Tensor sums = matMul(max(x, 0, true), signs({6, 6}));
    return abs(sums + x) * abs(matMul(min(x, 1, true), signs({6, 6})) - x);
  };
  check(network, {{1, 1, 6}, {1, 4, 6}, {3, 1, 6}, {3, 4, 6}, {1, 1, 6}});
}

TEST_F(Epilogues, RandomChainsOfConvolutionsKeepTheirResults) {
  std::mt19937 random(2);
  const auto upTo = [&](int64_t most) { return static_cast<int64_t>(random() % most) + 1; };
  int chains = 0;
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    setNumThreads(static_cast<int>(upTo(3)));
    std::vector<Network> layers;
    int64_t channels = 3;
    for (int64_t left = 1 + upTo(4); left > 0; --left) {
      const bool isDepthwise = upTo(2) == 1;
      const int64_t size = 2 * upTo(3) - 1;
      const Shape filter{size, size, isDepthwise ? 1 : channels, isDepthwise ? channels : upTo(20)};
      channels = filter[3];
      const int64_t stride = upTo(5) == 1 ? 2 : 1;
      const int64_t dilation = stride == 1 && upTo(4) == 1 ? 2 : 1;
      const Padding padding = upTo(3) == 1 ? Padding(upTo(3) + size - 1) : Padding("same");
      layers.emplace_back([=, hasProgram = upTo(2) == 1](const Tensor& x) {
        const Tensor y = conv2d(x, signs(filter), stride, padding, {.dilations = dilation});
        return clipByValue(hasProgram ? abs(y) - wholes({channels}) : y, -9, 9);
      });
    }
    const auto network = [layers](Tensor x) {
      for (const Network& layer : layers) x = layer(x);
      return x;
    };
    const KernelNames names =
        check(network, {{upTo(2), 60 + upTo(9), 30, 3}, {1, 75, 9, 3}, {3, 2, 3, 3}});
    chains += count(names, "ConvolutionChain");
  }
  EXPECT_GE(chains, 8);
}

}  // namespace
}  // namespace weft::test
