// The training loop.
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "eager/recording/effects.h"
#include "eager/variable.h"
#include "fit/batches.h"
#include "fit/checkpoint.h"
#include "fit/evaluate.h"
#include "layers/seeds.h"
#include "ops/floating.h"

namespace weft {
namespace fitting {
namespace {

/// The last epoch that beat all before it, or else the first.
size_t bestEpoch(const EarlyStopping& rule, const std::vector<Logs>& history) {
  const double sign = rule.maximize.value_or(rule.monitor.ends_with("ccuracy")) ? -1 : 1;
  size_t best = 0;
  double least = std::numeric_limits<double>::infinity();
  for (size_t epoch = 0; epoch < history.size(); ++epoch) {
    const double value = sign * history[epoch].at(rule.monitor);
    if (value + rule.minDelta < least) std::tie(best, least) = std::pair(epoch, value);
  }
  return best;
}

class Loop {
 public:
  Loop(const Network& model, const train::Optimizer& optimizer, const Measure& loss,
       const FitOptions& options)
      : model_(model),
        optimizer_(optimizer),
        options_(options),
        measures_("fit", loss, options.metrics),
        callbacks_(options.callbacks),
        trainStep_(
            compiledIf(options.compile, [this](const Batch& batch) { return trainOn(batch); })),
        testStep_(testStep(model, measures_, options.compile)) {
    if (options.verbose && isatty(STDERR_FILENO) != 0) callbacks_.push_back(progressBar(std::cerr));
  }

  std::vector<Logs> run(const Dataset& data) {
    checkOptions();
    if (!options_.checkpoint.empty()) resume();
    bool goesOn = true;
    while (goesOn && std::ssize(at_.history) < options_.epochs && !hasStalled()) {
      goesOn = runEpoch(data);
      save();
    }
    if (!at_.best.empty()) layers::setWeights(model_.layer, at_.best);
    return at_.history;
  }

 private:
  std::set<std::string> logNames() const {
    std::set<std::string> names;
    for (const std::string& name : measures_.names()) {
      names.insert(name);
      if (options_.validationData) names.insert("val_" + name);
    }
    return names;
  }

  void checkOptions() const {
    expectAtLeastZero("fit", "epochs", static_cast<double>(options_.epochs));
    expectAtLeastZero("fit", "checkpointSteps", static_cast<double>(options_.checkpointSteps));
    if (options_.checkpointSteps > 0 && options_.checkpoint.empty()) {
      fail("fit", "checkpointSteps needs the path of a checkpoint");
    }
    const auto& validation = options_.validationData;
    if (validation && validation->all) sizeOf("fit", *validation->all);
    if (const auto& rule = options_.earlyStopping) {
      expectAtLeastZero("fit", "minDelta", rule->minDelta);
      if (!logNames().contains(rule->monitor)) {
        fail("fit", "early stopping watches '{}', but there is no such log", rule->monitor);
      }
    }
  }

  void resume() {
    at_ = loadCheckpoint(options_.checkpoint, model_.layer, optimizer_);
    std::set<std::string> saved;
    for (const auto& log : at_.history.empty() ? Logs() : at_.history[0]) saved.insert(log.first);
    if ((!saved.empty() && saved != logNames()) ||
        at_.sums.size() != (at_.step > 0 ? 2 * measures_.names().size() : 0)) {
      fail(options_.checkpoint, "it is from a run with other metrics or validation");
    }
    if (!options_.earlyStopping || !options_.earlyStopping->restoreBestWeights) at_.best.clear();
  }

  void save() const {
    if (options_.checkpoint.empty()) return;
    saveCheckpoint(options_.checkpoint, model_.layer, optimizer_, at_);
  }

  bool hasStalled() const {
    if (!options_.earlyStopping || at_.history.empty()) return false;
    const size_t waited = at_.history.size() - 1 - bestEpoch(*options_.earlyStopping, at_.history);
    return static_cast<int64_t>(waited) >= std::max<int64_t>(options_.earlyStopping->patience, 1);
  }

  /// Whether to go on.
  bool notify(std::function<void(Progress&)> Callback::*event, Progress& progress) const {
    for (const Callback& callback : callbacks_) {
      if (callback.*event) (callback.*event)(progress);
    }
    return !progress.stop;
  }

  /// Every seed follows from the optimizer's count of steps, which a checkpoint has.
  uint64_t seedAt(int64_t iterations, bool isForShuffling) const {
    return layers::derivedSeed(options_.seed, 2 * iterations + (isForShuffling ? 1 : 0));
  }

  /// Whether to go on.
  bool runEpoch(const Dataset& data) {
    const int64_t epoch = std::ssize(at_.history);
    std::optional<uint64_t> seed;
    if (options_.shuffle) seed = seedAt(optimizer_.iterations() - at_.step, true);
    Batches batches("fit", data, options_.batchSize, epoch, at_.step, seed);
    Progress progress{epoch, at_.step, batches.count(), measures_.means(at_.sums)};
    if (at_.step == 0 && !notify(&Callback::onEpochBegin, progress)) return false;
    while (const std::optional<Batch> batch = batches.next()) {
      if (options_.schedule) optimizer_.setLearningRate(options_.schedule(optimizer_.iterations()));
      stepSeed_ = seedAt(optimizer_.iterations(), false);
      Measures::accumulate(at_.sums, trainStep_(*batch));
      progress.step = ++at_.step;
      progress.logs = measures_.means(at_.sums);
      if (!notify(&Callback::onBatchEnd, progress)) return false;
      const int64_t period = options_.checkpointSteps;
      if (period > 0 && optimizer_.iterations() % period == 0) save();
    }

    progress.logs = measures_.means(at_.sums);
    if (options_.validationData) {
      const auto sums =
          sumsOver("fit", testStep_, *options_.validationData, options_.batchSize, epoch);
      progress.logs.merge(measures_.means(sums, "val_"));
    }
    at_.history.push_back(progress.logs);
    at_.step = 0;
    at_.sums.clear();
    const auto& rule = options_.earlyStopping;
    if (rule && rule->restoreBestWeights &&
        bestEpoch(*rule, at_.history) + 1 == at_.history.size()) {
      at_.best = layers::getWeights(model_.layer);
    }
    return notify(&Callback::onEpochEnd, progress);
  }

  Tensor trainOn(const Batch& batch) {
    layers::Scope scope(layers::Mode::training, [this] { return stepSeed_; });
    layers::Masked output;
    auto [loss, grads] = optimizer_.computeGradients([&] {
      output = model_.layer.apply(batch.x).front();
      return scope.regularized(measures_.loss(batch, output));
    });
    expectMembers(grads);
    Tensor totals = measures_.totals(batch, output, loss);
    if (options_.onGradients) options_.onGradients(grads);
    if (options_.globalClipNorm) grads = train::clipByGlobalNorm(grads, *options_.globalClipNorm);
    optimizer_.applyGradients(grads);
    scope.constrain();
    return totals;
  }

  /// A variable that is trained but not listed would be lost at every save.
  void expectMembers(const VariableGrads& grads) const {
    std::set<uint64_t> listed;
    for (const Variable& each : layers::variables(model_.layer)) listed.insert(each.id());
    for (const VariableGrad& each : grads) {
      if (listed.contains(each.variable.id())) continue;
      fail("fit", "{} of shape {} is trainable, but is not among the model's members",
           describe(each.variable), each.variable.shape());
    }
  }

  const Network& model_;
  train::Optimizer optimizer_;
  const FitOptions& options_;
  Measures measures_;
  std::vector<Callback> callbacks_;
  Step trainStep_;
  Step testStep_;
  Position at_;
  uint64_t stepSeed_ = 0;
};

}  // namespace
}  // namespace fitting

std::vector<Logs> fit(const Network& model, const train::Optimizer& optimizer, const Measure& loss,
                      const Dataset& data, const FitOptions& options) {
  refuseIfCompiling("calls fit");
  return fitting::Loop(model, optimizer, loss, options).run(data);
}

}  // namespace weft
