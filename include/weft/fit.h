// The training loop, and the pieces that it is usually given. See docs/cpp-fit.md.
#pragma once

#include <weft/layer.h>
#include <weft/losses.h>
#include <weft/model.h>
#include <weft/tensorboard.h>
#include <weft/train.h>

namespace weft::train {

struct AdamwOptions {
  double weightDecay = 0.004;  ///< Each step takes this share of a weight, times the learning rate.
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-7;
  bool decayVectors = true;  ///< Whether variables of rank 0 and 1, such as biases, decay too.
};

/// Adam, with a decay of the weights that doesn't pass through its running means.
Optimizer adamw(double learningRate = 0.001, const AdamwOptions& options = {});

/// The gradients, scaled down alike if their norm as one vector is above `maxNorm`.
VariableGrads clipByGlobalNorm(VariableGrads grads, double maxNorm);

/// The learning rate after a number of steps.
using Schedule = std::function<double(int64_t step)>;

struct CosineDecayOptions {
  double alpha = 0;         ///< The share of the rate at which it ends.
  int64_t warmupSteps = 0;  ///< Before the decay, the rate rises from 0 over so many steps.
};

Schedule cosineDecay(double rate, int64_t decaySteps, const CosineDecayOptions& options = {});

/// rate * decayRate^(step / decaySteps). A staircase rounds the exponent down.
Schedule exponentialDecay(double rate, int64_t decaySteps, double decayRate,
                          bool staircase = false);

Schedule polynomialDecay(double rate, int64_t decaySteps, double endRate, double power = 1);

/// Each rate holds up to and at its boundary, and the last, which has none, from then on.
Schedule piecewiseConstantDecay(std::vector<int64_t> boundaries, std::vector<double> rates);

}  // namespace weft::train

namespace weft::losses {

/// `softmaxCrossEntropy` for integer labels, which have the logits' shape without its last axis.
/// A label that is no class is an error, unless its weight is 0.
Tensor sparseSoftmaxCrossEntropy(const Tensor& labels, const Tensor& logits,
                                 const CrossEntropyOptions& options = {});

}  // namespace weft::losses

namespace weft {

/// Examples, along the first axis of each tensor.
struct Batch {
  Batch(const Tensor& input, Tensor labels = {}, Tensor weights = {})
      : Batch(Tensors{input}, std::move(labels), std::move(weights)) {}
  template <std::same_as<Tensors> List>
  Batch(List inputs, Tensor labels = {}, Tensor weights = {})
      : x(std::move(inputs)), y(std::move(labels)), sampleWeight(std::move(weights)) {}

  Tensors x;
  Tensor y;
  Tensor sampleWeight;  ///< One for each example, or for each of its steps.
};

/// Gives a batch, or nothing at the end of the epoch. It runs on another thread, a batch ahead.
using Generator = std::function<std::optional<Batch>(int64_t epoch, int64_t step)>;

/// Tensors to cut into batches, or a generator of them.
struct Dataset {
  Dataset(const Tensor& x, const Tensor& y = {}, const Tensor& sampleWeight = {})
      : all(Batch(x, y, sampleWeight)) {}
  explicit Dataset(const std::same_as<Batch> auto& examples) : all(examples) {}
  template <std::invocable<int64_t, int64_t> F>
  Dataset(F f) : generator(std::move(f)) {}

  std::optional<Batch> all;
  Generator generator;
};

/// What `fit` trains: a layer, a loaded model, or a struct with `WEFT_MEMBERS` that takes a tensor.
struct Network {
  Network(const layers::Layer& given) : layer(given) {}
  Network(const Model& model);
  template <class T>
    requires requires(const T& model) { model.members(); }
  Network(const T& model) : layer(layers::layerOf(model)) {}

  layers::Layer layer;
};

/// A loss or a metric, by its name or as a function that gives a number for each example or step.
struct Measure {
  using Function = std::function<Tensor(const Tensor& labels, const Tensor& predictions)>;

  Measure(const char* known);
  Measure(std::string label, Function f) : name(std::move(label)), function(std::move(f)) {}

  std::string name;
  Function function;
};

/// Means by name: "loss", each metric's, and those with "val_" in front.
using Logs = std::map<std::string, double>;

struct Progress {
  int64_t epoch = 0;                  ///< From 0.
  int64_t step = 0;                   ///< How many of this epoch's are done.
  std::optional<int64_t> steps = {};  ///< How many it has, if that is known.
  Logs logs = {};                     ///< Of this epoch so far.
  bool stop = false;                  ///< A callback sets this to end the training.
};

struct Callback {
  std::function<void(Progress&)> onEpochBegin = {};
  std::function<void(Progress&)> onBatchEnd = {};
  std::function<void(Progress&)> onEpochEnd = {};
};

/// Draws a line for each epoch on a terminal's stream, which must outlive it.
Callback progressBar(std::ostream& out);

/// Writes each epoch's logs for TensorBoard, as "epoch_loss" and so on, in the runs "train" and
/// "val" of a folder. It is inline so that only a program that uses it must link weft::model.
inline Callback tensorBoard(const std::string& logdir) {
  using Writers = std::map<std::string, SummaryWriter>;
  return {.onEpochEnd = [logdir, writers = std::make_shared<Writers>()](Progress& progress) {
    for (const auto& [name, value] : progress.logs) {
      const bool isValidation = name.starts_with("val_");
      const std::string run = (logdir.empty() ? "." : logdir) + (isValidation ? "/val" : "/train");
      SummaryWriter& writer = writers->try_emplace(run, run).first->second;
      writer.scalar("epoch_" + name.substr(isValidation ? 4 : 0), value, progress.epoch + 1);
    }
  }};
}

struct EarlyStopping {
  std::string monitor = "val_loss";
  int64_t patience = 0;  ///< It stops after so many epochs in a row that are no better.
  double minDelta = 0;
  std::optional<bool> maximize = {};  ///< By default, whether it watches an accuracy.
  bool restoreBestWeights = false;
};

struct EvaluateOptions {
  std::vector<Measure> metrics = {};
  int64_t batchSize = 32;
  bool compile = true;  ///< False for a model that `compile` refuses.
};

struct FitOptions {
  int64_t epochs = 1;
  int64_t batchSize = 32;  ///< This and `shuffle` are for tensors, not generators.
  bool shuffle = true;
  uint64_t seed = 0;  ///< Of the shuffling and the dropout.
  std::vector<Measure> metrics = {};
  std::optional<Dataset> validationData = {};
  train::Schedule schedule = {};
  /// It is traced with the step, between computing the gradients and clipping them.
  std::function<void(VariableGrads&)> onGradients = {};
  std::optional<double> globalClipNorm = {};
  std::optional<EarlyStopping> earlyStopping = {};
  std::string checkpoint = {};  ///< A manifest to save after each epoch, and to resume from.
  int64_t checkpointSteps = 0;  ///< If not 0, it is also saved every so many steps.
  std::vector<Callback> callbacks = {};
  bool verbose = true;  ///< Whether to draw `progressBar`, if standard error is a terminal.
  bool compile = true;  ///< False for a model that `compile` refuses.
};

/// Trains a model's first output towards the labels, and gives the logs of each whole epoch.
std::vector<Logs> fit(const Network& model, const train::Optimizer& optimizer, const Measure& loss,
                      const Dataset& data, const FitOptions& options = {});

/// The loss and the metrics over all the data, in inference mode.
Logs evaluate(const Network& model, const Measure& loss, const Dataset& data,
              const EvaluateOptions& options = {});

/// The model's first output for all the data, computed a batch at a time in inference mode.
Tensor predict(const Network& model, const Dataset& data, int64_t batchSize = 32);

}  // namespace weft
