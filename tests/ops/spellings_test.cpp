// Calls written as tfjs's documentation would have them. Most are compared with another spelling
// of the same call, which tests/ops compares with tfjs.
#include "support.h"

namespace weft::test {
namespace {

Tensor sampleOfShape(const Shape& shape) {
  return randomUniform(shape, 0.1, 0.9, DType::float32, shape.elements());
}

TEST(Spellings, ADTypeMayBeAString) {
  const Tensor x = {1.5, 0};
  EXPECT_SAME(cast(x, "int32"), ints({1, 0}));
  EXPECT_SAME(x.cast(std::string("bool")), tensor({true, false}));
  EXPECT_SAME(x.asType("int32"), ints({1, 0}));
  EXPECT_SAME(x.toInt().toFloat(), tensor({1, 0}));
  EXPECT_SAME(x.toBool(), tensor({true, false}));
  EXPECT_SAME(tensor({1, 2}, "int32"), ints({1, 2}));
  EXPECT_SAME(tensor({1, 2}, {2, 1}, "int32"), ints({{1}, {2}}));
  EXPECT_SAME(tensor(std::vector{1.5, 2.5}, "int32"), ints({1, 2}));
  EXPECT_SAME(tensor(std::vector{1, 2}, {1, 2}, "float32"), tensor({{1, 2}}));
  EXPECT_SAME(scalar(3, "int32"), ints(3));
  EXPECT_SAME(fill({2}, 7, "int32"), ints({7, 7}));
  EXPECT_SAME(zeros({1}, "bool"), tensor({false}));
  EXPECT_SAME(ones({1}, "int32"), ints({1}));
  EXPECT_SAME(range(0, 4, 2, "int32"), ints({0, 2}));
  EXPECT_SAME(eye(1, 2, {}, "int32"), ints({{1, 0}}));
  EXPECT_SAME(oneHot({1}, 2, 5, 3, "float32"), tensor({{3, 5}}));
  EXPECT_SAME(randomUniform({9}, 0, 5, "int32", 1), randomUniformInt({9}, 0, 5, 1));
  EXPECT_SAME(randomNormal({2}, 4, 0, "int32"), ints({4, 4}));
  EXPECT_SAME(rand(
                  {1}, [] { return 2; }, "int32"),
              ints({2}));
  EXPECT_REFUSED(cast(x, "int128"), "'int128'", "int32", "float32");
}

TEST(Spellings, OtherChoicesMayBeStringsToo) {
  const Tensor x = sampleOfShape({1, 4, 5, 4}) - 0.5;
  const Tensor filter = sampleOfShape({2, 2, 4, 3});
  EXPECT_SAME(pool(x, 2, "avg", "valid"), avgPool(x, 2, 1, "valid"));
  EXPECT_SAME(x.pool(2, "max", "valid"), maxPool(x, 2, 1, "valid"));
  EXPECT_SAME(maxPool(x, 2, 2, 0, "ceil"), maxPool(x, 2, 2, 0, RoundingMode::ceil));
  EXPECT_SAME(x.avgPool(2, 3, 0, "round"), avgPool(x, 2, 3, 0, RoundingMode::round));
  EXPECT_SAME(x.avgPool(2, 2, 0, "floor"), avgPool(x, 2, 2, 0));
  EXPECT_SAME(depthToSpace(x, 2, "NHWC"), depthToSpace(x, 2));
  EXPECT_SAME(x.depthToSpace(2, "NCHW"), depthToSpace(x, 2, DataFormat::channelsFirst));
  for (const char* name : {"NWC", "NHWC", "NDHWC"}) {
    EXPECT_TRUE(Choice<DataFormat>(name) == DataFormat::channelsLast) << name;
  }
  for (const char* name : {"NCW", "NCHW", "NCDHW"}) {
    EXPECT_TRUE(Choice<DataFormat>(name) == DataFormat::channelsFirst) << name;
  }
  EXPECT_SAME(fused::conv2d(x, filter, 1, "same", {.activation = "leakyrelu"}),
              leakyRelu(conv2d(x, filter, 1, "same")));
  EXPECT_SAME(fused::matMul({{1, -9}}, {{1}, {1}}, {.bias = 1, .activation = "relu"}),
              zeros({1, 1}));

  EXPECT_REFUSED(pool(x, 2, "min", 0), "poolingType", "'min'", "avg, max");
  EXPECT_REFUSED(maxPool(x, 2, 2, 0, "up"), "dimRoundingMode", "'up'", "floor, round, ceil");
  EXPECT_REFUSED(conv2d(x, filter, 1, 0, "HWC"), "dataFormat", "'HWC'", "NHWC, NCHW");
  EXPECT_REFUSED(fused::matMul(x, x, {.activation = "gelu"}), "activation", "'gelu'", "relu6");
}

TEST(Spellings, BracesGiveIndicesAndMasksTheirDType) {
  const Tensor x = {10, 20, 30};
  EXPECT_SAME(gather(x, {2, 0}), tensor({30, 10}));
  EXPECT_SAME(gather(x, 1), scalar(20));
  EXPECT_SAME(gather(x, {}), zeros({0}));
  EXPECT_SAME(gather(x, variable(ints({1}))), tensor({20}));
  EXPECT_SAME(x.gather({{0}, {1}}), tensor({{10}, {20}}));
  EXPECT_SAME(x.gatherND({{2}}), tensor({30}));
  EXPECT_SAME(oneHot({0, 1}, 2), ints({{1, 0}, {0, 1}}));
  EXPECT_SAME(scatterND({2, 0}, {5, 6}, {3}), tensor({6, 0, 5}));
  EXPECT_SAME(x.tensorScatterUpdate({{1}}, {7}), tensor({10, 7, 30}));
  EXPECT_SAME(sparseToDense({0, 2}, {1, 2}, {3}, 9), tensor({1, 9, 2}));
  EXPECT_SAME(x.unsortedSegmentSum({0, 1, 0}, 2), tensor({40, 20}));
  EXPECT_SAME(broadcastArgs({2, 1}, {3}), ints({2, 3}));
  EXPECT_SAME(bincount({1, 1}, {}, 2), tensor({0, 2}));
  EXPECT_SAME(denseBincount({{1, 1}}, {}, 2, true), tensor({{0, 1}}));
  EXPECT_SAME(inTopK({{1, 2}, {4, 3}}, {1, 1}), tensor({true, false}));
  EXPECT_SAME(image::cropAndResize(fill({1, 2, 2, 1}, 3), {{0, 0, 1, 1}}, {0}, {1, 1}),
              fill({1, 1, 1, 1}, 3));
  EXPECT_SAME(sparse::sparseSegmentSum(x, {0, 1}, {0, 0}), tensor({30}));
  EXPECT_SAME(sparse::sparseSegmentMean(x, {0, 1}, {0, 0}), tensor({15}));
  EXPECT_SAME(sparse::sparseReshape({{1, 1}}, {2, 2}, {4}).outputIndices, ints({{3}}));
  EXPECT_SAME(sparse::sparseFillEmptyRows({{1, 0}}, {5}, {2, 1}, 7).outputValues, tensor({7, 5}));
  EXPECT_SAME(raggedGather({{0, 1, 3}}, x, {1}).outputDenseValues, tensor({20, 30}));
  EXPECT_SAME(raggedTensorToTensor({}, x, 0, {{0, 1, 3}}, {"ROW_SPLITS"}),
              tensor({{10, 0}, {20, 30}}));
  EXPECT_SAME(string::stringNGrams({"a", "b"}, {0, 2}, "|", {2}, "<", ">", -1, false).nGrams,
              tensor({"<|a", "a|b", "b|>"}));

  EXPECT_SAME(where({1, 0, 1}, x, 0), tensor({10, 0, 30}));
  EXPECT_SAME(x.where({false, true, true}, 0), tensor({0, 20, 30}));
  EXPECT_SAME(where({0, 1}), ints({{1}}));
  EXPECT_SAME(x.booleanMask({1, 0, 1}), tensor({10, 30}));
}

TEST(Spellings, BracedIndicesAreNeverRounded) {
  EXPECT_SAME(IndexTensor({16777217}), ints({16777217}));
  EXPECT_REFUSED(gather({1, 2}, {0.5}), "gather", "int32", "float32");
  EXPECT_REFUSED(gather({1, 2}, {kNaN}), "gather", "int32", "float32");
  EXPECT_REFUSED(oneHot({4294967296}, 2), "oneHot", "int32", "float32");
  EXPECT_REFUSED(gather({1, 2}, {true, false}), "gather", "int32", "bool");
  EXPECT_REFUSED(gather({1, 2}, tensor({0})), "gather", "int32", "float32");
  EXPECT_REFUSED(booleanMask({1, 2}, {0, 2}), "booleanMask", "bool", "float32");
}

TEST(Spellings, OptionsOfWindowsMayFollowOneByOne) {
  const Tensor x = sampleOfShape({1, 4, 5, 4});
  const Tensor filter = sampleOfShape({2, 2, 4, 1});
  const Tensor first =
      conv2d(x, filter, 2, 0, {DataFormat::channelsFirst, {1, 2}, RoundingMode::ceil});
  EXPECT_SAME(conv2d(x, filter, 2, 0, "NCHW", {1, 2}, "ceil"), first);
  EXPECT_SAME(x.conv2d(filter, 2, 0, "NCHW", {1, 2}, "ceil"), first);
  EXPECT_SAME(x.conv2d(filter, 2, 0, {"NCHW", {1, 2}, "ceil"}), first);
  EXPECT_SAME(conv2d(x, filter, 2, 0, "NHWC"), conv2d(x, filter, 2, 0, {}));
  EXPECT_SAME(x.conv2d(filter, 2, 0, {.dataFormat = "NCHW"}),
              conv2d(x, filter, 2, 0, {DataFormat::channelsFirst}));
  EXPECT_SAME(x.pool(2, "max", 0, {.strides = 2}), maxPool(x, 2, 2, 0));
  EXPECT_SAME(x.conv2d(filter, 2, 0), conv2d(x, filter, 2, 0));
  EXPECT_SAME(x.conv2d(filter, 1, 0, {.dilations = 2}), conv2d(x, filter, 1, 0, "NHWC", 2));
  EXPECT_SAME(x.depthwiseConv2d(filter, 1, 0, "NHWC", 2),
              depthwiseConv2d(x, filter, 1, 0, {.dilations = 2}));

  const Tensor pointwise = sampleOfShape({1, 1, 4, 2});
  EXPECT_SAME(x.separableConv2d(filter, pointwise, 1, "same", {1, 2}, "NCHW"),
              separableConv2d(x, filter, pointwise, 1, "same",
                              {.dataFormat = "NCHW", .dilations = {1, 2}}));
  const Tensor rows = x.squeeze();
  const Tensor taps = sampleOfShape({2, 5, 1});
  EXPECT_SAME(rows.conv1d(taps, 1, 0, "NCW", 2), conv1d(rows, taps, 1, 0, {"NCW", 2}));
  const Tensor cube = sampleOfShape({1, 2, 2, 4, 4});
  EXPECT_SAME(x.conv3d(cube, 1, "same", "NDHWC", 2), conv3d(x, cube, 1, "same", {.dilations = 2}));
  EXPECT_SAME(x.conv3dTranspose(cube, x.shape(), 1, "same"),
              conv3dTranspose(x, cube, x.shape(), 1, "same"));
  const Tensor y = sampleOfShape({1, 2, 3, 1});
  EXPECT_SAME(y.conv2dTranspose(filter, x.shape(), 2, 0, "ceil"),
              conv2dTranspose(y, filter, x.shape(), 2, 0, {.dimRoundingMode = "ceil"}));
  EXPECT_SAME(x.pool(2, "max", 0, {2, 1}, {1, 2}),
              pool(x, 2, "max", 0, {.dilations = {2, 1}, .strides = {1, 2}}));
  EXPECT_SAME(x.maxPool3d(2, 1, "same"), maxPool3d(x, 2, 1, "same"));
  EXPECT_SAME(x.avgPool3d(2, 1, "same"), avgPool3d(x, 2, 1, "same"));
  EXPECT_SAME(x.maxPoolWithArgmax(2, 1, 0).indexes, maxPoolWithArgmax(x, 2, 1, 0).indexes);
}

TEST(Spellings, OptionsOfOtherOpsMayFollowOneByOne) {
  const Tensor v = {1, 2, 3};
  EXPECT_SAME(cumsum(v, 0, true), tensor({0, 1, 3}));
  EXPECT_SAME(v.cumsum(0, false, true), tensor({6, 5, 3}));
  EXPECT_SAME(v.cumsum(0, {.reverse = true}), tensor({6, 5, 3}));
  EXPECT_SAME(v.cumprod(0, true, true), tensor({6, 3, 1}));
  EXPECT_SAME(stridedSlice(v, {1}, {2}, {1}, 1), tensor({1, 2}));
  EXPECT_SAME(v.stridedSlice({1}, {2}, {1}, 0, 1), tensor({2, 3}));
  EXPECT_SAME(v.stridedSlice({1}, {2}, {1}, {.endMask = 1}), tensor({2, 3}));
  EXPECT_SAME(v.stridedSlice({1}, {2}, {1}, 0, 0, 0, 0, 1), scalar(2));
  EXPECT_SAME(batchNorm(v, 1, 3, {1, 2, 3}, 4, 1), tensor({1, 4, 7}));
  EXPECT_SAME(v.batchNorm(1, 3, v), batchNorm(v, 1, 3, {.offset = v}));
  EXPECT_SAME(v.batchNorm(1, 3, 0, v), batchNorm(v, 1, 3, {.scale = v}));

  const Tensor x = sampleOfShape({1, 3, 4, 3});
  EXPECT_SAME(localResponseNormalization(x, 1), x.localResponseNormalization({.depthRadius = 1}));
  EXPECT_SAME(x.localResponseNormalization(1, 2), localResponseNormalization(x, {1, 2}));
  EXPECT_SAME(localResponseNormalization(x, {}), x.localResponseNormalization());
  EXPECT_SAME(x.resizeBilinear({5, 5}, true),
              image::resizeBilinear(x, {5, 5}, {.alignCorners = true}));
  EXPECT_SAME(x.resizeNearestNeighbor({5, 5}, false, true),
              x.resizeNearestNeighbor({5, 5}, {.halfPixelCenters = true}));
  const Tensor box = {{0, 0, 2, 1}};
  EXPECT_SAME(image::cropAndResize(x, box, {0}, {3, 3}, "nearest"),
              image::cropAndResize(x, box, {0}, {3, 3}, {.method = "nearest"}));
  EXPECT_SAME(image::rotateWithOffset(x, 1, {1, 2, 3}),
              image::rotateWithOffset(x, 1, {.fillValue = {1, 2, 3}}));
  const Tensor shift = {{1, 0, 1.5, 0, 1, 0, 0, 0}};
  EXPECT_SAME(image::transform(x, shift, "bilinear"),
              image::transform(x, shift, {.interpolation = "bilinear"}));
  EXPECT_SAME(image::transform(x, shift, "nearest", "wrap", 0, {2, 2}),
              image::transform(x, shift, {"nearest", "wrap", 0, {2, 2}}));
  EXPECT_SAME(image::threshold({{{100}, {200}}}, "binary", true), ints({{{255}, {0}}}));

  const Tensor boxes = {{0, 0, 1, 1}, {0, 0, 1, 0.4}, {2, 2, 3, 3}};
  const Tensor scores = {3, 2, -1};
  EXPECT_SAME(image::nonMaxSuppression(boxes, scores, 3, 0.3), ints({0, 2}));
  EXPECT_SAME(image::nonMaxSuppression(boxes, scores, 3, {}), ints({0, 1, 2}));
  EXPECT_SAME(image::nonMaxSuppressionWithScore(boxes, scores, 3, 1, 0).selectedScores,
              tensor({3, 2}));
  EXPECT_SAME(image::nonMaxSuppressionPadded(boxes, scores, 3, 0.3, 0, true).selectedIndices,
              ints({0, 0, 0}));
}

TEST(Spellings, OptionsOfLossesMayFollowOneByOne) {
  const Tensor y = {{0, 1}, {1, 0}};
  const Tensor p = {{0.2, 0.5}, {0.9, 0.4}};
  const Tensor w = {1, 3};
  constexpr auto kSum = losses::Reduction::sum;
  EXPECT_SAME(losses::computeWeightedLoss(y, {2, 3}, kSum), scalar(5));
  EXPECT_SAME(losses::absoluteDifference(y, p, w),
              losses::absoluteDifference(y, p, {.weights = w}));
  EXPECT_SAME(losses::meanSquaredError(y, p, {1, 3}),
              losses::meanSquaredError(y, p, {.weights = w}));
  EXPECT_SAME(losses::cosineDistance(y, p, 0, w), losses::cosineDistance(y, p, 0, {.weights = w}));
  EXPECT_SAME(losses::hingeLoss(y, p, w, kSum), losses::hingeLoss(y, p, {w, kSum}));
  EXPECT_SAME(losses::huberLoss(y, 9 * p, w), losses::huberLoss(y, 9 * p, {.weights = w}));
  EXPECT_SAME(losses::logLoss(1, 0, 2), losses::logLoss(1, 0, {.weights = 2}));
  EXPECT_SAME(losses::sigmoidCrossEntropy(y, p, w, 0.1),
              losses::sigmoidCrossEntropy(y, p, {w, 0.1}));
  EXPECT_SAME(losses::softmaxCrossEntropy(y, p, w),
              losses::softmaxCrossEntropy(y, p, {.weights = w}));
}

TEST(Spellings, OptionsOfTrainingMayFollowOneByOne) {
  const auto trained = [](train::Optimizer optimizer) {
    const Variable x = tensor({1, 1e-6}).variable();
    const Variable other = variable(2);
    optimizer.minimize([&] { return x.square().sum(); }, true);
    optimizer.minimize([&] { return (x * other).square().sum(); }, true, {x});
    EXPECT_SAME(other, scalar(2));
    return x.value();
  };
  EXPECT_SAME(trained(train::adam(0.1, 0.5)), trained(train::adam(0.1, {.beta1 = 0.5})));
  EXPECT_SAME(trained(train::adam(0.1, {})), trained(train::adam(0.1)));
  EXPECT_SAME(trained(train::adamax(0.1, 0.5)), trained(train::adamax(0.1, {.beta1 = 0.5})));
  EXPECT_SAME(trained(train::adadelta(0.1, 0.5)), trained(train::adadelta(0.1, {.rho = 0.5})));
  EXPECT_SAME(trained(train::rmsprop(0.1, 0.5)), trained(train::rmsprop(0.1, {.decay = 0.5})));

  EXPECT_FALSE(variable(1, false).trainable());
  EXPECT_TRUE(variable(1, {}).trainable());
  EXPECT_EQ(variable(1, true, "w").name(), "w");
  EXPECT_FALSE(scalar(1).variable(false, "w").trainable());
  EXPECT_EQ(scalar(1).variable({.name = "w"}).name(), "w");
}

TEST(Spellings, OpsChain) {
  const Tensor a = {1, 2};
  const Tensor b = {2, 4};
  EXPECT_SAME(a.concat({b, a}), tensor({1, 2, 2, 4, 1, 2}));
  EXPECT_SAME(a.concat({b}), tensor({1, 2, 2, 4}));
  EXPECT_SAME(a.concat({3, 4}), tensor({1, 2, 3, 4}));
  EXPECT_SAME(a.stack(Tensors{b, b}, 1), tensor({{1, 2, 2}, {2, 4, 4}}));
  EXPECT_SAME(a.stack({3, 4}), tensor({{1, 2}, {3, 4}}));
  EXPECT_SAME(a.reshapeAs(zeros({2, 1})).ensureShape({-1, 1}), tensor({{1}, {2}}));
  EXPECT_SAME(a.slice(1).asScalar(), scalar(2));
  EXPECT_SAME(a.diag(), tensor({{1, 0}, {0, 2}}));
  EXPECT_SAME(a.outerProduct(b), tensor({{2, 4}, {4, 8}}));
  EXPECT_SAME(b.moments().variance, scalar(1));
  EXPECT_SAME(a.setdiff1d(b).values, tensor({1}));
  EXPECT_SAME(a.inTopK(1), scalar(true));
  EXPECT_SAME(a.searchSorted(b), ints({1, 2}));
  EXPECT_SAME(a.lowerBound(b), ints({1, 2}));
  EXPECT_SAME(a.upperBound(b), ints({2, 2}));
  EXPECT_SAME(a.toInt().bincount(b, 3), tensor({0, 2, 4}));
  EXPECT_SAME(a.toInt().denseBincount(b, 3, true), tensor({0, 1, 1}));
  EXPECT_SAME(a.multinomial(9, 1), multinomial(a, 9, 1));
  EXPECT_SAME(a.dropout(0.5, {}, 1), dropout(a, 0.5, {}, 1));
}

TEST(Spellings, ListsMayBeBracesOrVectorsOfInt) {
  EXPECT_SAME(linalg::gramSchmidt({{2, 0}, {1, 3}}), eye(2), 1e-6);
  EXPECT_SAME(linalg::gramSchmidt({tensor({2, 0}), tensor({1, 3})})[1], tensor({0, 1}), 1e-6);
  const std::vector<int> lengths{2, 1};
  EXPECT_SAME(ones(lengths).tile(lengths), ones({4, 1}));
  static_assert(!std::convertible_to<bool, Axes>);
}

TEST(Spellings, GradsTakesBracesAndLists) {
  const auto [da, db] = grads(mul)({1, 2}, {3, 4});
  EXPECT_SAME(da, tensor({3, 4}));
  EXPECT_SAME(db, tensor({1, 2}));
  const auto [dc, dd] = grads(mul)({da, db}, {1, 10});
  EXPECT_SAME(dc, tensor({1, 20}));
  EXPECT_SAME(dd, tensor({3, 40}));
  const auto three = [](const Tensor& a, const Tensor& b, const Tensor& c) { return a * b + c; };
  EXPECT_SAME(valueAndGrads(three)({1, 2}, db, 1).value, tensor({2, 5}));
  const auto ofList = [](const auto& xs) { return xs[0] * xs[1]; };
  EXPECT_SAME(grads(ofList)({da, db}).back(), da);
  EXPECT_SAME(grads(square)({db}, da)[0], tensor({6, 16}));
  EXPECT_SAME(grad([](auto& x) { return x * x; })({1, 2}), tensor({2, 4}));
}

TEST(Spellings, PartsOfTemporariesAreCopies) {
  static_assert(std::same_as<decltype(Tensor().shape()), Shape>);
  const Tensor& named = NamedTensors{{"w", 3}}["w"];
  EXPECT_SAME(named, scalar(3));
  const Variable w = variable(3);
  const Tensor& slope = variableGrads([&] { return w * w; }).grads[w];
  EXPECT_SAME(slope, scalar(6));
}

}  // namespace
}  // namespace weft::test
