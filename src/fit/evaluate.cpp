#include "fit/evaluate.h"

#include <weft/arrange.h>
#include <weft/compile.h>
#include <weft/runtime.h>

#include "base/fail.h"
#include "fit/batches.h"

namespace weft {
namespace fitting {

Step compiledIf(bool compiles, const Step& step) {
  if (!compiles) return step;
  const auto compiled = compile([step](const Tensors& x, const Tensor& y, const Tensor& weights) {
    return step(Batch(x, y, weights));
  });
  return [compiled](const Batch& batch) { return compiled(batch.x, batch.y, batch.sampleWeight); };
}

Step testStep(const Network& model, const Measures& measures, bool compiles) {
  return compiledIf(compiles, [model, &measures](const Batch& batch) {
    layers::Scope scope(layers::Mode::inference);
    const layers::Masked output = model.layer.apply(batch.x).front();
    return measures.totals(batch, output, scope.regularized(measures.loss(batch, output)));
  });
}

std::vector<double> sumsOver(std::string_view op, const Step& step, const Dataset& data,
                             int64_t batchSize, int64_t epoch) {
  std::vector<double> sums;
  Batches batches(op, data, batchSize, epoch);
  while (const std::optional<Batch> batch = batches.next())
    Measures::accumulate(sums, step(*batch));
  return sums;
}

}  // namespace fitting

Network::Network(const Model& model)
    : layer(
          "model",
          [model](const layers::Call& call) {
            NamedTensors inputs;
            for (const ValueInfo& each : model.inputs()) {
              if (!each.isOptional) inputs.push_back({each.name, call.input(inputs.size())});
            }
            if (inputs.size() != call.inputs().size()) {
              fail("model", "it takes {} inputs, but has {}", inputs.size(), call.inputs().size());
            }
            layers::Values outputs;
            for (const NamedTensor& each : model.execute(inputs)) outputs.push_back({each.tensor});
            return outputs;
          },
          model) {}

Logs evaluate(const Network& model, const Measure& loss, const Dataset& data,
              const EvaluateOptions& options) {
  const fitting::Measures measures("evaluate", loss, options.metrics);
  const fitting::Step step = fitting::testStep(model, measures, options.compile);
  return measures.means(fitting::sumsOver("evaluate", step, data, options.batchSize, 0));
}

Tensor predict(const Network& model, const Dataset& data, int64_t batchSize) {
  Tensors parts;
  fitting::Batches batches("predict", data, batchSize);
  while (const std::optional<Batch> batch = batches.next()) {
    const layers::Scope scope(layers::Mode::inference);
    parts.push_back(model.layer.apply(batch->x).front().tensor);
    eval(parts.back());  // A deferred result would keep the batch's other tensors.
  }
  return concat(parts);
}

}  // namespace weft
