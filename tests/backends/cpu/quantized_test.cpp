// Sizes around each tile and block, with extreme values, against plain loops. Scales are powers of
// two, so every result is exact.
#include "backends/cpu/modelled_tiles.h"
#include "eager/apply.h"
#include "ops/quantized/plain_loops.h"
#include "support.h"

namespace weft::test {
namespace {

class QuantizedKernels : public Engine {
 protected:
  void TearDown() override {
    cpu::preferIntegerTile(nullptr);
    Engine::TearDown();
  }

  DType anyByte() { return random.oneIn(2) ? DType::int8 : DType::uint8; }

  /// Half of them are at one end of the range.
  Ref codes(const Shape& shape, DType dtype) {
    const auto [least, most] = limitsOf(dtype);
    Ref all{shape, dtype, std::vector<double>(shape.elements())};
    for (double& code : all.values) {
      code = std::clamp(random.between(least - 128, most + 128), least, most);
    }
    return all;
  }

  Ref wholes(const Shape& shape, int64_t most, DType dtype = DType::float32) {
    Ref all{shape, dtype, std::vector<double>(shape.elements())};
    for (double& value : all.values) value = random.between(-most, most);
    return all;
  }

  Ref powersOfTwo(const Shape& shape, int middle) {
    Ref all = wholes(shape, 1);
    for (double& value : all.values) value = std::ldexp(1, middle + static_cast<int>(value));
    return all;
  }

  static Tensors inputsOf(const Refs& x, size_t count) {
    Tensors inputs(count);
    for (size_t i = 0; i < x.size(); ++i) {
      if (x[i].shape != Shape{0}) inputs[i] = x[i].toTensor();
    }
    return inputs;
  }

  static void expectOnEveryTile(ir::OpRef op, const Refs& x, const Ref& wanted) {
    const Tensors inputs = inputsOf(x, op.schema().count);
    const Tensor expected = wanted.toTensor();
    const auto expectOn = [&](const cpu::IntegerTile& tile) {
      cpu::preferIntegerTile(&tile);
      EXPECT_SAME(apply(op, inputs), expected) << tile.name << x[0].shape << x[1].shape;
      cpu::preferIntegerTile(nullptr);
    };
    for (const Device& device : cpuTargets()) {
      SCOPED_TRACE(device.name);
      use(device);
      for (const cpu::IntegerTile* tile : cpu::integerTiles()) expectOn(*tile);
    }
    use(cpuTargets()[0]);
    for (const cpu::IntegerTile& tile : cpu::modelled::kTiles) expectOn(tile);
  }

  /// With random dtypes, zero points and rescaling.
  template <class Def, class Loops>
  void check(Def op, const Shape& image, const Shape& weights, int64_t channels, Loops loops) {
    const auto perChannel = [&] {
      return random.oneIn(4) ? Shape{0} : random.oneIn(3) ? Shape{} : Shape{channels};
    };
    Refs x{codes(image, anyByte()), codes(weights, anyByte())};
    x.push_back(wholes({}, 127, DType::int8));
    if (x[0].dtype == DType::uint8) x[2] = {{}, DType::uint8, {x[2].values[0] + 127}};
    x.push_back(codes(perChannel(), x[1].dtype));
    x.push_back(wholes(perChannel(), 999, DType::int32));
    if (!random.oneIn(3)) {
      x.push_back(powersOfTwo({channels}, -9));
      x.push_back(wholes(perChannel(), 9));
      op.rescaling = random.oneIn(3) ? ir::Rescaling{DType::float32, -99}
                                     : ir::Rescaling{anyByte(), {}, 150, random.between(0, 99)};
    }
    expectOnEveryTile(op, x, loops(op, x));
  }

  void checkProduct(int64_t rows, int64_t depth, int64_t columns) {
    const bool flips = random.oneIn(3);
    check(ir::IntegerMatMul{flips}, {rows, depth},
          flips ? Shape{columns, depth} : Shape{depth, columns}, columns, integerMatMulByLoops);
  }

  void checkConv(const Shape& image, const Shape& filter, int64_t stride, int64_t pad,
                 int64_t dilation = 1) {
    check(ir::IntegerConv{{{stride}, {{}, {pad}}, {dilation}}}, image, filter, filter[-1],
          integerConvByLoops);
  }

  Random random{5};
};

TEST_F(QuantizedKernels, ProductsAreExactAroundEachTile) {
  for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7}) {
    for (const int64_t columns : {1, 8, 15, 17, 32, 48, 65}) {
      checkProduct(rows, random.between(1, 19), columns);
    }
  }
  for (const int64_t depth : {0, 31, 33, 63, 64, 65, 128, 130}) checkProduct(2, depth, 35);
  for (const int64_t rows : {16, 31, 32, 33, 97}) checkProduct(rows, 37, 113 - rows);
  checkProduct(0, 3, 3);
  check(ir::IntegerMatMul{}, {3, 2, 34}, {3, 34, 9}, 9, integerMatMulByLoops);
}

TEST_F(QuantizedKernels, NoPairOfTermsSaturates) {
  // Each two terms of a row sum to just below, at and just above what 16 bits are safe for.
  Ref terms{{0, 36}, DType::uint8};
  for (const int sum : {0, 127, 128, 129, 255, 256, 257, 258, 383, 384, 385, 510}) {
    for (int i = 0; i < 36; ++i) terms.values.push_back(i % 2 == 0 ? sum / 2 : sum - sum / 2);
    ++terms.shape[0];
  }
  const Ref weights = tabulate({36, 2}, DType::int8, [](auto& i) { return i[1] ? 127 : -128; });
  for (const double zero : {0, 128}) {
    const Refs x{terms, weights, {{}, DType::uint8, {zero}}};
    expectOnEveryTile(ir::IntegerMatMul{}, x, integerMatMulByLoops({}, x));
  }
}

TEST_F(QuantizedKernels, ConvolutionsAreExactAtTheirEdges) {
  for (const int64_t stride : {1, 2}) {
    checkConv({2, 5, 6, 3}, {3, 3, 3, 9}, stride, 1);
    checkConv({1, 4, 5, 35}, {1, 1, 35, 17}, stride, stride - 1);
    checkConv({1, 6, 5, 10}, {2, 3, 5, 6}, stride, 2, 2);
    checkConv({1, 4, 4, 3}, {3, 3, 1, 6}, stride, 1);
    checkConv({1, 3, 4, 4, 2}, {2, 3, 2, 2, 5}, stride, 1);
    checkConv({3, 40, 12}, {4, 12, 3}, stride, 5);
  }
}

TEST_F(QuantizedKernels, DepthwiseConvolutionsAreExact) {
  for (const int64_t channels : {2, 7, 16, 33, 64, 70}) {
    checkConv({2, 4, 5, channels}, {3, 3, 1, channels}, 1 + channels % 2, 1);
    checkConv({1, 6, 5, channels}, {2, 4, 1, channels}, 1, 2, 2);
  }
  checkConv({1, 11, 13, 9}, {5, 5, 1, 9}, 1, 2);
  checkConv({1, 3, 3, 4, 5}, {3, 1, 3, 1, 5}, 1, 1);
}

TEST_F(QuantizedKernels, ThreadsShareALargeProduct) {
  setNumThreads(3);
  const Refs x{codes({100, 70}, DType::uint8), codes({70, 130}, DType::uint8)};
  EXPECT_SAME(apply(ir::IntegerMatMul{}, inputsOf(x, 7)), integerMatMulByLoops({}, x).toTensor());
}

TEST_F(QuantizedKernels, ARangeSpansAllItsParts) {
  const Tensor steps = concat({tensor({-55}), wholes({9000}, 50).toTensor(), tensor({200})});
  const Tensor x = concat({ones({4100}), tensor({kNaN}), ones({5000})});
  for (const Device& device : cpuTargets()) {
    use(device);
    EXPECT_SAME(applyAll(ir::QuantizeByRange{}, {steps / 4})[0], cast(steps + 55, DType::uint8));
    EXPECT_SAME(applyAll(ir::QuantizeByRange{}, {x})[1], kNaN);
  }
}

TEST_F(QuantizedKernels, AScaleHasTheGradientOfItsRange) {
  const auto scaleOf = [](const Tensor& x) { return applyAll(ir::QuantizeByRange{}, {x})[1]; };
  EXPECT_SAME(grad(scaleOf)(tensor({-2, 1, 5})) * 255, tensor({-1, 0, 1}), 1e-6);
}

TEST_F(QuantizedKernels, CodedMatricesAreWidenedExactly) {
  const auto checkCoded = [&](ir::BlockCoding coding, DType dtype, int64_t height, int64_t width,
                              int64_t rows) {
    Refs weights{isFloating(dtype) ? wholes({height, width}, 99, dtype)
                                   : codes({height, width / (coding.isPacked ? 2 : 1) + 1}, dtype)};
    if (!isFloating(dtype)) {
      coding.columns = width;
      const Shape blocks{coding.blockRows > 0 ? ceilDiv(height, coding.blockRows) : 1,
                         coding.blockColumns > 0 ? ceilDiv(width, coding.blockColumns) : 1};
      weights.push_back(powersOfTwo(blocks, 0));
      weights.push_back(wholes(random.oneIn(2) ? blocks : Shape{random.between(0, 1)}, 9));
    }
    const Tensor matrix = dequantizeByLoops(coding, weights).toTensor();
    for (const bool flips : {false, true}) {
      Refs x{wholes({rows, flips ? width : height}, 3)};
      x.insert(x.end(), weights.begin(), weights.end());
      const ir::CodedMatMul op{coding, flips};
      const Tensors inputs = inputsOf(x, 4);
      const Tensor expected = codedMatMulByLoops(op, x).toTensor();
      for (const Device& device : cpuTargets()) {
        use(device);
        SCOPED_TRACE(device.name + toString({height, width, rows}));
        EXPECT_SAME(apply(op, inputs), expected);
        EXPECT_SAME(apply(ir::DequantizeBlocks{coding}, std::span(inputs).subspan(1)), matrix);
      }
    }
  };
  const std::vector<std::pair<ir::BlockCoding, DType>> forms{{{true, {}, 1, 32}, DType::uint8},
                                                             {{true, {}, 1, 6}, DType::uint8},
                                                             {{true, {}, 1, 0}, DType::uint8},
                                                             {{false, {}, 1, 16}, DType::uint8},
                                                             {{false, {}, 2, 3}, DType::int8},
                                                             {{false, {}, 20, 1}, DType::int8},
                                                             {{false, {}, 0, 1}, DType::uint8},
                                                             {{}, DType::int8},
                                                             {{}, DType::float16},
                                                             {{}, DType::bfloat16}};
  for (const auto& [coding, dtype] : forms) {
    for (const int64_t rows : {1, 7, 13}) {
      checkCoded(coding, dtype, 1, 1, rows);
      checkCoded(coding, dtype, 35, 64 + rows % 7 * 2, rows);
      checkCoded(coding, dtype, 5, 301, rows);
      checkCoded(coding, dtype, 259, 3, rows);
    }
  }
  checkCoded({true, {}, 1, 32}, DType::uint8, 2, 4200, 1);
  checkCoded({}, DType::float16, 3, 5, 400);
}

}  // namespace
}  // namespace weft::test
