#include <weft/fit.h>

#include <thread>

#include "layers/keras_record.h"

namespace weft::test {
namespace {

const Measure kSparse = "sparseSoftmaxCrossEntropy";

Dataset examples(int64_t begin, int64_t end) {
  const Range rows{begin, end};
  return {wave({17, 4}, 0)[rows], floor(abs(wave({17}, 1)) * 2.99)[rows]};
}

/// y = w * x, from w = 1.
layers::Layer unitLine() {
  return layers::dense(1, {.useBias = false, .kernel = {initializers::ones()}});
}

TEST(Fit, TrainsAsKerasDoes) {
  for (const bool compiles : {true, false}) {
    const layers::WeightOptions held{.regularizer = regularizers::l2(0.01),
                                     .constraint = constraints::maxNorm(0.6)};
    const layers::Layer model =
        layers::sequential({layers::dense(5, {.activation = "tanh", .kernel = held}),
                            layers::batchNormalization({.momentum = 0.8}), layers::dense(3)});
    model(ones({1, 4}));
    setWaves(model);
    const std::vector<Logs> history =
        fit(model, train::adamw(1, {.weightDecay = 0.1}), kSparse, examples(0, 11),
            {.epochs = 3,
             .batchSize = 4,
             .shuffle = false,
             .metrics = {"accuracy"},
             .validationData = examples(11, 17),
             .schedule = train::cosineDecay(0.05, 6, {.alpha = 0.1, .warmupSteps = 2}),
             .globalClipNorm = 0.5,
             .verbose = false,
             .compile = compiles});
    std::vector<double> numbers;
    for (const Logs& logs : history) {
      for (const char* name : {"loss", "accuracy", "val_loss", "val_accuracy"})
        numbers.push_back(logs.at(name));
    }
    expectAsInKeras("fitHistory", numbers);
    const Variables weights = layers::variables(model);
    expectAsInKeras("fitWeights", fingerprints(Tensors(weights.begin(), weights.end())));
    EXPECT_NEAR(evaluate(model, kSparse, examples(11, 17)).at("loss"), numbers[10], 1e-6);
    EXPECT_SAME(predict(model, wave({7, 4}, 0), 3), model(wave({7, 4}, 0)), 1e-6);
  }
}

TEST(Fit, SchedulesAreKerass) {
  std::vector<double> rates;
  for (const train::Schedule& schedule :
       {train::exponentialDecay(0.1, 4, 0.5), train::exponentialDecay(0.1, 4, 0.5, true),
        train::polynomialDecay(0.1, 6, 0.01, 2),
        train::piecewiseConstantDecay({2, 5}, {0.3, 0.2, 0.1})}) {
    for (int step = 0; step < 9; ++step) rates.push_back(schedule(step));
  }
  expectAsInKeras("schedules", rates);
}

TEST(Fit, IntegerLabelsAreAsOneHotOnes) {
  const Tensor logits = wave({2, 2, 3}, 0);
  const Tensor labels = ints({{0, 2}, {-1, 1}});
  const losses::CrossEntropyOptions options{.weights = tensor({{1, 2}, {0, 1}}),
                                            .labelSmoothing = 0.1};
  EXPECT_SAME(losses::sparseSoftmaxCrossEntropy(labels, logits, options),
              losses::softmaxCrossEntropy(oneHot(labels, 3), logits, options), 1e-6);
  EXPECT_REFUSED(eval(losses::sparseSoftmaxCrossEntropy(labels, logits)), "-1");
}

TEST(Fit, ResumesToTheSameBits) {
  const auto run = [](const std::string& checkpoint, int lastStep) {
    layers::setSeed(1);
    const layers::Layer model = layers::sequential(
        {layers::dense(8), layers::dropout(0.3), layers::batchNormalization(), layers::dense(3)});
    int steps = 0;
    const Callback die{.onBatchEnd = [&](Progress&) {
      if (++steps == lastStep) throw Error("test", "killed");
    }};
    const std::vector<Logs> history =
        fit(model, train::adamw(0.05), kSparse, examples(0, 11),
            {.epochs = 4,
             .batchSize = 4,
             .validationData = examples(11, 17),
             .schedule = train::cosineDecay(0.05, 12),
             .earlyStopping = EarlyStopping{.patience = 9, .restoreBestWeights = true},
             .checkpoint = checkpoint,
             .checkpointSteps = checkpoint.empty() ? 0 : 2,
             .callbacks = {die},
             .verbose = false});
    return std::tuple(history, layers::getWeights(model), steps);
  };
  const auto [history, weights, steps] = run("", 0);
  const ScratchFile file;
  EXPECT_REFUSED(run(file.path, 5), "killed");  // The checkpoint is of step 4, within an epoch.
  EXPECT_REFUSED(run(file.path, 6), "killed");  // And now of step 9, at the end of one.
  for (const int left : {3, 0}) {
    const auto [resumedHistory, resumed, resumedSteps] = run(file.path, 0);
    EXPECT_EQ(resumedSteps, left);
    EXPECT_EQ(resumedHistory, history);
    for (const auto& [name, value] : weights) EXPECT_SAME(resumed[name], value) << name;
  }
}

TEST(Fit, ShufflesEachEpochAnew) {
  std::vector<float> seen;
  const layers::Layer spy("spy", [&](const layers::Call& call) {
    for (const float x : call.input().toVector<float>()) seen.push_back(x);
    return layers::Values(call.input() * call.weight("w", {}));
  });
  const Tensor x = range(0, 10);
  fit(spy, train::sgd(0), "meanSquaredError", {x, x},
      {.epochs = 2, .batchSize = 4, .verbose = false, .compile = false});
  ASSERT_EQ(seen.size(), 20U);
  EXPECT_FALSE(std::equal(seen.begin(), seen.begin() + 10, seen.begin() + 10));
  std::sort(seen.begin() + 10, seen.end());
  EXPECT_EQ(std::vector(seen.begin() + 10, seen.end()), x.toVector<float>());
}

TEST(Fit, StopsEarlyAndRestoresTheBestWeights) {
  // The weight halves at each epoch, and so passes the validation's 0.25 in the second.
  const layers::Layer line = unitLine();
  const Tensor one = ones({1, 1});
  std::ostringstream bar;
  const std::vector<Logs> history =
      fit(line, train::sgd(0.25), "meanSquaredError", {one, 0 * one},
          {.epochs = 9,
           .validationData = Dataset(one, one / 4),
           .earlyStopping = EarlyStopping{.patience = 2, .restoreBestWeights = true},
           .callbacks = {progressBar(bar)},
           .verbose = false});
  EXPECT_EQ(history.size(), 4U);
  EXPECT_SAME(line.weight("kernel"), one / 4);
  EXPECT_NE(bar.str().find("Epoch 2 1/1 [====================] loss 0.25 val_loss 0\n"),
            std::string::npos);
}

TEST(Fit, LogsForTensorBoard) {
  const ScratchFile logs;
  const Tensor one = ones({1, 1});
  fit(unitLine(), train::sgd(0), "meanSquaredError", {one, 4 * one},
      {.validationData = Dataset(one, 6 * one),
       .callbacks = {tensorBoard(logs.folder)},
       .verbose = false});
  for (const auto& [run, loss] : {std::pair{"/train", 9.0F}, std::pair{"/val", 25.0F}}) {
    std::ifstream file(std::filesystem::directory_iterator(logs.folder + run)->path(),
                       std::ios::binary);
    const std::string events(std::istreambuf_iterator<char>(file), {});
    const std::string bytes(reinterpret_cast<const char*>(&loss), sizeof(loss));
    EXPECT_NE(events.find(bytes, events.find("epoch_loss")), std::string::npos) << run;
  }
}

TEST(Fit, TakesAGeneratorAndChangedGradients) {
  const layers::Layer line = unitLine();
  const auto generator = [caller = std::this_thread::get_id()](int64_t epoch, int64_t step) {
    EXPECT_EQ(std::this_thread::get_id() != caller, kHasThreads);
    if (epoch == 2) throw Error("generator", "ran dry");
    return step < 3 ? std::optional(Batch(ones({2, 1}), zeros({2}))) : std::nullopt;
  };
  const auto halve = [](VariableGrads& grads) { grads[0].grad /= 2; };
  EXPECT_REFUSED(fit(line, train::sgd(0.5), "meanSquaredError", generator,
                     {.epochs = 3, .onGradients = halve, .verbose = false}),
                 "ran dry");
  EXPECT_SAME(line.weight("kernel"), tensor({{1.0 / 64}}));
}

TEST(Fit, WeighsExamplesAndSkipsMaskedSteps) {
  const layers::Layer model = layers::sequential({layers::masking(), unitLine()});
  const Tensor x = tensor({{{1}, {0}}, {{2}, {3}}});
  const Logs logs = evaluate(model, "meanSquaredError", {x, -ones({2, 2, 1}), tensor({2, 1})},
                             {.metrics = {"meanAbsoluteError"}});
  EXPECT_NEAR(logs.at("loss"), (2 * 4 + 9 + 16) / 3.0, 1e-5);
  EXPECT_NEAR(logs.at("meanAbsoluteError"), 3, 1e-6);
  EXPECT_EQ(
      evaluate(unitLine(), "binaryAccuracy", {tensor({{0.2}, {-1}}), tensor({1, 1})}).at("loss"),
      0.5);
}

TEST(Fit, TunesALoadedModel) {
  const std::string path = WEFT_ROOT "/examples/data/edges.onnx";
  const Model model = loadModel(path);
  const Model alike = loadModel(path);
  const Tensor x = wave({2, 1, 8, 8}, 0);
  const Tensor y = 2 * model.predict(x);
  fit(model, train::sgd(0.01), "meanSquaredError", {x, y}, {.epochs = 2, .verbose = false});
  train::Optimizer sgd = train::sgd(0.01);
  for (int step = 0; step < 2; ++step) {
    sgd.minimize([&] { return losses::meanSquaredError(y, alike.predict(x)); }, alike.variables());
  }
  EXPECT_SAME(predict(model, x), alike.predict(x), 1e-5);
  EXPECT_FALSE(same(2 * model.predict(x), y, 1e-5));
}

struct Forgetful {
  layers::Layer listed = layers::dense(2);
  layers::Layer forgotten = layers::dense(3);
  WEFT_MEMBERS(listed)

  Tensor operator()(const Tensor& x) const { return forgotten(listed(x)); }
};

TEST(Fit, RefusesBadArguments) {
  const layers::Layer model = layers::dense(3);
  const train::Optimizer sgd = train::sgd(1);
  const Dataset data = examples(0, 4);
  EXPECT_REFUSED(fit(Forgetful(), sgd, kSparse, data), "[2,3]", "members");
  EXPECT_REFUSED(fit(model, sgd, kSparse, {ones({4, 4}), ones({3})}), "[4,4]", "[3]");
  EXPECT_REFUSED(fit(model, sgd, kSparse, ones({4, 4})), "no labels");
  EXPECT_REFUSED(fit(model, sgd, kSparse, data, {.batchSize = 0}), "batchSize");
  EXPECT_REFUSED(fit(model, sgd, kSparse, data, {.earlyStopping = EarlyStopping()}), "val_loss");
  const ScratchFile file;
  EXPECT_REFUSED(fit(model, sgd, kSparse, data, {.checkpoint = file.folder + "/no/a.json"}),
                 "folder");
  layers::saveWeights(file.path, model);
  EXPECT_REFUSED(fit(model, sgd, kSparse, data, {.checkpoint = file.path}), "not a checkpoint");
}

}  // namespace
}  // namespace weft::test
