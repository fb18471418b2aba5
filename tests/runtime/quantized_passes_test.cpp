// Quantized graphs, as importers write them. Scales are powers of two, so a plan must give just
// what the ops do one by one.
#include "eager/apply.h"
#include "graphs.h"
#include "ir/quantized/integer_product.h"
#include "ir/quantized/small_weights.h"
#include "runtime/model/weights.h"

namespace weft::test {
namespace {

class QuantizedPasses : public Graphs {
 protected:
  static Tensor codes(const Shape& shape) { return cast(noise(shape) * 40, DType::int8); }
  static Tensor scales(const Shape& shape) {
    return cast(noise(shape) > 0, "float32") / 64 + 1. / 64;
  }

  static Tensor quantized(const Tensor& x, double scale, int zero) {
    return cast(round(x / scale) + cast(zero, DType::uint8), DType::uint8);
  }
  static Tensor dequantized(const Tensor& x, const Tensor& scale, int zero) {
    return (x - cast(zero, x.dtype())) * scale;
  }
  static Tensor rounded(const Tensor& x, double scale, int zero) {
    return dequantized(quantized(x, scale, zero), scale, zero);
  }

  /// On channels-first images.
  static Tensor convolve(const Tensor& x, const Tensor& filter) {
    return transpose(conv2d(transpose(x, {0, 2, 3, 1}), transpose(filter, {2, 3, 1, 0}), 1, "same"),
                     {0, 3, 1, 2});
  }

  /// Checks it on each input, and returns the kernels of the plan for lengths that vary.
  KernelNames check(const std::function<Tensor(const Tensor&)>& f, const Tensors& inputs) {
    graph = {};
    graph.outputs = {anyLengths("f", {graph.addInput()}, [f](auto& x) { return f(x[0]); })};
    const runtime::Function function(graph);
    for (const Tensor& x : inputs) EXPECT_SAME(function({x})[0] + 0, f(x) + 0);
    return kernelsOf(function, {inputs.back()});
  }

  static bool has(const KernelNames& kernels, const std::string& name) {
    return std::ranges::count(kernels, name) > 0;
  }

  const Tensors images{cast(abs(codes({1, 32, 5, 4})), DType::uint8),
                       cast(abs(codes({2, 32, 3, 6})), DType::uint8)};
  const Tensors rows{wholes({1, 3, 128}), wholes({2, 20, 128})};
};

TEST_F(QuantizedPasses, ConvolutionsAndSumsStayInEightBits) {
  const Tensor plain = codes({32, 32, 1, 1});
  const Tensor depthwise = codes({32, 1, 3, 3});
  const Tensor scale = scales({32, 1, 1, 1});
  const Tensor bias = wholes({32, 1, 1});
  const auto block = [&](const Tensor& given) {
    const Tensor x = dequantized(given, 0.125, 30);
    Tensor y = rounded(relu6(convolve(x, dequantized(plain, scale, 0)) + bias), 0.0625, 3);
    y = rounded(convolve(y, dequantized(depthwise, scale, -2)), 0.25, 128);
    return quantized(rounded(relu(y + x), 0.5, 1), 0.5, 1);
  };
  KernelNames kernels = check(block, images);
  std::erase(kernels, "Transpose");
  EXPECT_EQ(kernels, (KernelNames{"IntegerConv", "IntegerConv", "QuantizedAdd"}));
}

TEST_F(QuantizedPasses, ScalesAlongTheDepthLeaveAConvolutionInFloats) {
  const Tensor filter = codes({32, 32, 1, 1});
  const Tensor scale = scales({32, 1, 1});
  const auto layer = [&](const Tensor& x) {
    return convolve(dequantized(x, 0.5, 3), dequantized(filter, scale, 0));
  };
  EXPECT_FALSE(has(check(layer, images), "IntegerConv"));
}

TEST_F(QuantizedPasses, ADynamicProductTakesInItsScaleAndBias) {
  const Tensor weights = codes({128, 9});
  const Tensor scale = scales({9});
  const Tensor bias = wholes({9});
  const auto layer = [&](const Tensor& x) {
    const Results a = applyAll(ir::QuantizeByRange{}, {x});
    const Tensor sums = apply(ir::IntegerMatMul{}, {a[0], weights, a[2], {}, {}, {}, {}});
    return bias + cast(sums, DType::float32) * (a[1] * scale);
  };
  const auto spanning255 = [](const Tensor& x) { return clipByValue(x * 99, -100, 155); };
  EXPECT_EQ(check(layer, {spanning255(rows[0]), spanning255(rows[1])}),
            (KernelNames{"QuantizeByRange", "Multiply", "IntegerMatMul"}));
}

TEST_F(QuantizedPasses, PackedWeightsTakeThePlaceOfTheirElements) {
  for (const bool flips : {false, true}) {
    const auto made = [&] {
      const Tensor x = flips ? cast(codes({515, 131}) + 99, DType::uint8) : codes({131, 515});
      eval(x);
      return x;
    };
    const Tensor weights = runtime::asWeight(made());
    ASSERT_NE(runtime::weightIn(weights), nullptr);
    graph = {};
    graph.outputs = {anyLengths("product", {graph.addInput()}, [&](auto& x) {
      return apply(ir::IntegerMatMul{flips}, {x[0], weights, {}, {}, {}, {}, {}});
    })};
    const runtime::Function function(graph);
    const Tensor x = codes({2, 131});
    EXPECT_SAME(function({x})[0], matMul(x, made(), false, flips));
    EXPECT_EQ(runtime::weightIn(weights)->ifInMemory(), nullptr);
    EXPECT_SAME(weights, made());
  }
}

TEST_F(QuantizedPasses, AShiftAfterALimitIsNotMovedBeforeIt) {
  const Tensor weights = codes({9, 128});
  const auto layer = [&](const Tensor& x) {
    const Tensor y = matMul(rounded(x, 0.5, 99), dequantized(weights, 0.25, 1), false, true);
    return quantized(minimum(relu(y) + 3, 50) * -2, 1, 200);
  };
  EXPECT_TRUE(has(check(layer, rows), "IntegerMatMul"));
}

TEST_F(QuantizedPasses, ProductsAndGathersReadSmallWeightsAsTheyAre) {
  const Tensor bytes = codes({128, 128});
  const Tensor halves = cast(bytes, DType::float16);
  const Tensor nibbles = cast(abs(codes({128, 64})), DType::uint8);
  const Tensor perColumn = scales({128});
  const Tensor perRow = scales({128, 1});
  const Tensor perBlock = scales({128, 4});
  const std::vector<std::function<Tensor()>> matrices{
      [&] { return cast(halves, DType::float32); },
      [&] { return cast(transpose(halves), DType::float32); },
      [&] { return dequantized(bytes, 0.5, 3); },
      [&] { return dequantized(bytes, perColumn, 0); },
      [&] { return transpose(dequantized(bytes, perRow, -1)); },
      [&] { return dequantized(bytes, perRow, 1); },
      [&] {
        return apply(ir::DequantizeBlocks{{true, {}, 1, 32}}, {nibbles, perBlock, 8});
      }};
  for (const auto& matrix : matrices) {
    EXPECT_EQ(check([&](const Tensor& x) { return matMul(x, matrix()); }, rows),
              KernelNames{"CodedMatMul"});
    const KernelNames kernels = check([&](const Tensor& x) { return gather(matrix(), x); },
                                      {ints({{5, 127}}), ints({{0}, {9}, {9}})});
    EXPECT_EQ(kernels.back(), "DequantizeBlocks");
  }
}

}  // namespace
}  // namespace weft::test
