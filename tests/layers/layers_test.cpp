#include "layers/keras_record.h"

namespace weft::test {
namespace {

namespace L = layers;

const Shape kSteps{3, 5, 4};
const Shape kImage{2, 6, 5, 4};
const Shape kVolume{2, 4, 3, 5, 2};
constexpr DataFormat kFirst = DataFormat::channelsFirst;

struct Given {
  bool padded = false;
  bool ids = false;
  L::Mode mode = L::Mode::inference;
};
constexpr Given kPadded{.padded = true};

/// Outputs, masks, gradients and moving averages, as the record has them.
void compareLayer(const std::string& name, const L::Layer& layer, const std::vector<Shape>& shapes,
                  const Given& given = {}) {
  SCOPED_TRACE(name);
  L::Values xs;
  for (int i = 0; i < std::ssize(shapes); ++i) {
    const Tensor x = wave(shapes[i], i);
    xs.push_back({given.ids ? floor(abs(x) * 3.99) : x});
    if (given.padded && x.rank() == 3)
      xs[i].mask = wave({shapes[i][0], shapes[i][1]}, 20 + i) > -0.4;
  }
  layer.apply(xs);
  setWaves(layer);
  L::Values ys;
  const auto loss = [&] {
    L::Scope scope(given.mode);
    ys = layer.apply(xs);
    Tensor total = 0;
    for (const Tensor& y : ys.tensors()) total += sum(y * wave(y.shape(), 30));
    return scope.regularized(total);
  };
  const Variables weights = L::variables(layer);
  const auto result =
      weights.empty() ? ValueAndGrads<VariableGrads>{loss(), {}} : variableGrads(loss);
  Tensors parts = ys.tensors();
  if (ys[0].mask.defined()) parts.push_back(ys[0].mask);
  parts.push_back(result.value);
  for (const Variable& weight : weights) {
    if (weight.trainable()) parts.push_back(result.grads[weight]);
  }
  for (const Variable& weight : weights) {
    if (!weight.trainable()) parts.push_back(weight);
  }
  expectAsInKeras(name, fingerprints(parts));
}

TEST(Layers, DenseAndActivationsAreKerass) {
  compareLayer(
      "dense",
      L::dense(3, {.activation = "gelu", .kernel = {.regularizer = regularizers::l1l2(0.1, 0.2)}}),
      {kSteps}, kPadded);
  for (const std::string name : {"elu", "selu", "relu6", "hard_sigmoid", "hard_swish", "softmax",
                                 "log_softmax", "softplus", "softsign", "swish", "mish"}) {
    std::string ours = name;
    if (const size_t gap = ours.find("_s"); gap != std::string::npos) ours.replace(gap, 2, "S");
    compareLayer(name, L::sequential({L::dense(6), L::activation(ours)}), {kSteps});
  }
  compareLayer(
      "rectifiers",
      L::sequential({L::prelu({1}), L::leakyReLU(), L::elu(0.5), L::reLU({0.6, 0.1, 0.2})}),
      {kSteps});
  compareLayer("embedding",
               L::sequential({L::embedding(4, 3, {.maskZero = true}), L::globalAveragePooling1d()}),
               {{3, 5}}, {.ids = true});
  compareLayer("masking", L::sequential({L::masking(), L::timeDistributed(L::dense(2)), L::gru(2)}),
               {{3, 5, 1}}, {.ids = true});
}

TEST(Layers, ConvolutionsAndPoolingAreKerass) {
  const L::ConvArgs halving{.strides = 2, .padding = "same"};
  compareLayer("conv1d", L::conv1d(3, 2, {.padding = "causal", .dilationRate = 2}), {kSteps});
  compareLayer(
      "conv2d",
      L::conv2d(6, {3, 2}, {.strides = 2, .padding = "same", .groups = 2, .activation = "relu"}),
      {kImage});
  compareLayer("conv2dFirst", L::conv2d(3, 2, {.dataFormat = kFirst}), {kImage});
  compareLayer("conv3d", L::conv3d(2, 2, {.strides = {1, 1, 2}, .padding = "same"}), {kVolume});
  compareLayer("conv1dTranspose", L::conv1dTranspose(2, 2, {.strides = 3}), {kSteps});
  compareLayer("conv2dTranspose", L::conv2dTranspose(2, {3, 4}, halving), {kImage});
  compareLayer("conv3dTranspose", L::conv3dTranspose(3, 3, {.strides = 2}), {kVolume});
  compareLayer("depthwise1d",
               L::sequential({L::depthwiseConv1d(2, {.depthMultiplier = 2}),
                              L::separableConv1d(3, 2, {.strides = 2})}),
               {kSteps});
  compareLayer("depthwise2d",
               L::sequential({L::depthwiseConv2d(3, halving),
                              L::separableConv2d(3, 2, {.depthMultiplier = 2})}),
               {kImage});
  compareLayer(
      "pool1d",
      L::sequential({L::maxPooling1d(2, {.strides = 1}),
                     L::averagePooling1d(3, {.padding = "same"}), L::globalMaxPooling1d()}),
      {kSteps});
  compareLayer("pool2d",
               L::sequential({L::averagePooling2d(2, {.padding = "same"}),
                              L::maxPooling2d(2, {.strides = 1}),
                              L::globalAveragePooling2d({.keepDims = true})}),
               {kImage});
  compareLayer("pool3d",
               L::sequential({L::maxPooling3d(2, {.strides = 1}), L::averagePooling3d(2),
                              L::globalMaxPooling3d({.dataFormat = kFirst})}),
               {kVolume});
}

TEST(Layers, NormalizationsAreKerass) {
  compareLayer("batchNorm", L::batchNormalization({.axis = 1}), {kImage});
  compareLayer("batchNormTraining", L::batchNormalization({.momentum = 0.8}), {kImage},
               {.mode = L::Mode::training});
  compareLayer("batchNormMasked", L::batchNormalization({.momentum = 0.8}), {kSteps},
               {.padded = true, .mode = L::Mode::training});
  compareLayer("layerNorm",
               L::sequential({L::layerNormalization(),
                              L::layerNormalization({.axes = {1, 3}, .center = false})}),
               {kImage});
  compareLayer("groupNorm", L::groupNormalization(2), {kImage});
  compareLayer("rmsNorm", L::rmsNormalization(), {kSteps});
}

TEST(Layers, RecurrenceAndAttentionAreKerass) {
  const L::RecurrentArgs both{.returnSequences = true, .returnState = true};
  compareLayer("simpleRNN",
               L::simpleRNN(3, {.returnSequences = true, .returnState = true, .goBackwards = true}),
               {kSteps}, kPadded);
  compareLayer("lstm", L::lstm(3, both), {kSteps, {3, 3}, {3, 3}}, kPadded);
  compareLayer("lstmRelu", L::lstm(3, {.activation = "relu", .recurrentActivation = "hardSigmoid"}),
               {kSteps}, kPadded);
  compareLayer("gru", L::gru(3, both), {kSteps});
  compareLayer("gruResetBefore", L::gru(3, {.resetAfter = false}), {kSteps}, kPadded);
  compareLayer("bidirectional", L::bidirectional(L::lstm(2, both)), {kSteps}, kPadded);
  compareLayer("bidirectionalSum", L::bidirectional(L::gru(2), L::MergeMode::sum), {kSteps},
               kPadded);
  compareLayer("attentionCausal", L::multiHeadAttention(2, 3, {.causal = true}), {kSteps});
  compareLayer("attentionCross",
               L::multiHeadAttention(2, 3, {.valueDim = 2, .outputDim = 5, .causal = true}),
               {kSteps, {3, 6, 2}});
  compareLayer("attentionMasked", L::multiHeadAttention(2, 3), {kSteps, {3, 6, 2}}, kPadded);
}

TEST(Layers, MergingAndReshapingAreKerass) {
  const std::pair<std::string, L::Layer> merges[] = {{"add", L::add()},
                                                     {"subtract", L::subtract()},
                                                     {"multiply", L::multiply()},
                                                     {"average", L::average()},
                                                     {"maximum", L::maximum()},
                                                     {"minimum", L::minimum()},
                                                     {"concatenate", L::concatenate()},
                                                     {"concatenateSteps", L::concatenate(1)}};
  for (const auto& [name, layer] : merges) compareLayer(name, layer, {kSteps, kSteps}, kPadded);
  compareLayer("addRanks", L::add(), {kSteps, {3, 4}});
  compareLayer("dot", L::dot({1, 2}, true), {kSteps, {3, 2, 5}});
  compareLayer(
      "reshaping",
      L::sequential({L::permute({2, 3, 1}), L::reshape({-1, 3}), L::flatten(), L::repeatVector(2)}),
      {kImage});
  compareLayer("borders",
               L::sequential({L::zeroPadding2d({{1, 0}, {2, 1}}), L::upSampling2d({2, 3}),
                              L::cropping2d({{0, 3}, {1, 2}})}),
               {kImage});
  compareLayer("bilinear", L::upSampling2d(2, L::Interpolation::bilinear), {kImage});
}

TEST(Layers, ConstraintsAreKerass) {
  const Tensor w = wave({3, 6}, 0);
  expectAsInKeras("maxNorm", fingerprints({constraints::maxNorm(1.2)(w)}));
  expectAsInKeras("minMaxNorm", fingerprints({constraints::minMaxNorm(1.1, 1.3, 0.5)(w)}));
  expectAsInKeras("unitNorm", fingerprints({constraints::unitNorm()(w)}));
  expectAsInKeras("nonNeg", fingerprints({constraints::nonNeg()(w)}));
}

TEST(Layers, InitializersHaveTheirVariance) {
  const auto variance = [](const initializers::Initializer& f) {
    return mean(square(f({2, 50, 150}, 1))).item<double>();
  };
  EXPECT_NEAR(variance(initializers::glorotUniform()), 1.0 / 200, 2e-4);
  EXPECT_NEAR(variance(initializers::heNormal()), 2.0 / 100, 8e-4);
  const Tensor wide = initializers::orthogonal(2)({3, 8}, 1);
  EXPECT_SAME(matMul(wide, wide, false, true), 4 * eye(3), 1e-5);
  const L::Layer cell = L::lstm(1);
  cell(ones({1, 1, 1}));
  EXPECT_SAME(cell.weight("bias"), tensor({0, 1, 0, 0}));
}

struct TwoBlocks {
  std::vector<L::Layer> blocks{L::dense(4), L::batchNormalization()};
  L::Layer again = blocks[0];
  Variable gain = variable(2);
  WEFT_MEMBERS(blocks, again, gain)

  Tensor operator()(const Tensor& x) const { return gain * again(blocks[1](blocks[0](x))); }
};

TEST(Layers, AStructNamesSavesAndLoadsItsWeights) {
  const Tensor x = wave({3, 4}, 0);
  const TwoBlocks model;
  const Tensor y = model(x);
  std::string names;
  for (const auto& weight : L::getWeights(model)) names += weight.name + ' ';
  EXPECT_EQ(names,
            "blocks/0/kernel blocks/0/bias blocks/1/gamma blocks/1/beta blocks/1/moving_mean "
            "blocks/1/moving_variance gain ");
  EXPECT_EQ(L::countParams(model), 37);

  const ScratchFile file;
  L::saveWeights(file.path, model);
  const L::Layer fresh = L::layerOf(TwoBlocks());
  L::loadWeights(file.path, fresh);
  EXPECT_REFUSED(fresh(ones({3, 5})), "dense", "'kernel'", "[4,4]", "[5,4]");
  EXPECT_SAME(compile([&](const Tensor& given) { return fresh(given); })(x), y, 1e-6);

  NamedTensors more = L::getWeights(model);
  more[0].tensor = zeros({4, 4});
  more.push_back({"blocks/0/extra", 1});
  EXPECT_REFUSED(L::setWeights(model, more), "no weight named 'blocks/0/extra'");
  EXPECT_SAME(model(x), y);
  const L::Layer plain = L::dense(1, {.useBias = false});
  L::setWeights(plain, {{"kernel", ones({4, 1})}, {"bias", ones({1})}});
  EXPECT_REFUSED(plain(x), "no use for the loaded weight 'bias'");
}

TEST(Layers, ACompiledFunctionFollowsTheModeAndFreezing) {
  const L::Layer norm = L::batchNormalization({.momentum = 1, .epsilon = 0});
  const auto f = compile([&](const Tensor& x) { return norm(x); });
  const Tensor x = tensor({{1}, {5}});
  EXPECT_SAME(f(x), x, 1e-6);
  const L::Scope scope(L::Mode::training);
  EXPECT_SAME(f(x), tensor({{-1}, {1}}), 1e-6);
  L::setTrainable(norm, false);
  EXPECT_SAME(f(x), x, 1e-6);
  L::setTrainable(norm, true);
  EXPECT_TRUE(norm.weight("gamma").trainable());
  EXPECT_FALSE(norm.weight("moving_mean").trainable());
  const L::Layer costly = L::dense(1, {.kernel = {.regularizer = regularizers::l2()}});
  EXPECT_REFUSED(compile([&](const Tensor& given) { return costly(given); })(x), "Scope", "inside");
}

TEST(Layers, WeightsAreMadeInsideACompiledStep) {
  const L::Layer line =
      L::dense(1, {.useBias = false,
                   .kernel = {initializers::ones(), regularizers::l2(1), constraints::nonNeg()}});
  train::Optimizer sgd = train::sgd(0.25);
  const auto step = compile([&](const Tensor& x) {
    L::Scope scope(L::Mode::training);
    const Tensor loss = sgd.minimize([&] { return scope.regularized(sum(line(x))); });
    scope.constrain();
    return loss;
  });
  EXPECT_SAME(step(tensor({{1, 8}})), scalar(11));
  EXPECT_SAME(line.weight("kernel"), tensor({{0.25}, {0}}));
}

TEST(Layers, DropoutFollowsTheScopesSeed) {
  uint64_t seed = 1;
  const L::Layer drop = L::dropout(0.25);
  const auto plain = [&](const Tensor& x) {
    const L::Scope scope(L::Mode::training, [&] { return seed; });
    return drop(x);
  };
  const auto compiled = compile(plain);
  const Tensor x = ones({4000});
  const Tensor first = compiled(x);
  EXPECT_NEAR(mean(first == 0).item<double>(), 0.25, 0.03);
  EXPECT_NEAR(max(first).item<double>(), 4.0 / 3, 1e-6);
  seed = 2;
  EXPECT_FALSE(same(compiled(x), first));
  EXPECT_SAME(compiled(x), plain(x));
  EXPECT_SAME(drop(x), x);
}

TEST(Layers, TheSlowerPathsOfDropoutAgreeWhenNothingDrops) {
  const Tensor x = wave(kSteps, 0);
  for (const L::Layer& layer : {L::multiHeadAttention(2, 3, {.dropout = 1e-12, .causal = true}),
                                L::Layer(L::gru(3, {.recurrentDropout = 1e-12}))}) {
    layer(x);
    setWaves(layer);
    const Tensor expected = layer(x);
    const L::Scope scope(L::Mode::training, [] { return 1; });
    EXPECT_SAME(layer(x), expected, 1e-5);
  }
}

TEST(Layers, RefuseBadArguments) {
  EXPECT_REFUSED(L::dense(0), "dense", "units");
  EXPECT_REFUSED(L::activation("rulu"), "rulu", "relu");
  EXPECT_REFUSED(L::dropout(1), "rate");
  EXPECT_REFUSED(L::conv2d(1, 3, {.padding = "causal"}), "conv2d", "causal");
  EXPECT_REFUSED(L::conv2d(1, 3)(ones({4, 4, 1})), "conv2d", "[4,4,1]");
  EXPECT_REFUSED(L::dense(1).weight("kernel"), "first call");
  EXPECT_REFUSED(L::lstm(2)(ones({1, 2, 3}), ones({1, 2})), "lstm", "2 states");
}

}  // namespace
}  // namespace weft::test
