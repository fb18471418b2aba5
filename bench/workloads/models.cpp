// Measures a model of models.json in Weft, from its loading on. Each needs a fresh process.
// The argument, if there is one, is a backend, from which each call reads its results back.
// harness/measure_model.py does the same for the peers.
#include <weft/model.h>
#include <weft/weft.h>

#include <atomic>
#include <fstream>

#include "harness/measure.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

// The linker sends the library's calls here.
extern "C" {
void* __real_malloc(size_t bytes);
void* __real__Znwm(size_t bytes);
void* __wrap_malloc(size_t bytes) { return ++allocations, __real_malloc(bytes); }
void* __wrap__Znwm(size_t bytes) { return ++allocations, __real__Znwm(bytes); }
}

namespace bench {

struct InputSpec {
  Shape shape;
  std::array<float, 2> range{-0.5F, 0.5F};
  std::string dtype = "float32";
  size_t count = 1;
  bool fedBack = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(InputSpec, shape, range, dtype, count, fedBack)

struct ModelWorkload {
  std::string program;
  std::string path;
  std::vector<InputSpec> inputs;
  std::array<int64_t, 2> lengths{};
  Timing timing;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ModelWorkload, program, path, inputs, lengths,
                                                timing)

namespace {

using weft::NamedTensors;

weft::Tensor noiseFor(InputSpec spec, int64_t length, size_t place) {
  std::ranges::replace(spec.shape, -1, length);
  std::vector<float> values = noise(spec.shape, length + place);
  for (float& x : values) x = (x + 0.5F) * (spec.range[1] - spec.range[0]) + spec.range[0];
  weft::Tensor x = weft::tensor(values, spec.shape);
  if (spec.dtype == "int32") x = x.cast(weft::DType::int32);
  if (spec.dtype == "int64") x = x.cast(weft::DType::int64);
  weft::eval(x);
  return x;
}

/// They have no names yet. `before` is what the last call gave, if there was one.
NamedTensors inputsOf(const ModelWorkload& workload, int64_t length, const NamedTensors& before) {
  NamedTensors inputs;
  for (const InputSpec& spec : workload.inputs) {
    for (size_t i = 0; i < spec.count; ++i) {
      const bool isFedBack = spec.fedBack && !before.empty();
      inputs.push_back({"", isFedBack ? before[before.size() - spec.count + i].tensor
                                      : noiseFor(spec, length, inputs.size())});
    }
  }
  return inputs;
}

double megabytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field && status >> kibibytes) return kibibytes * 1024 / 1e6;
  }
  throw std::runtime_error("the system doesn't report this process's memory");
}

std::vector<std::vector<float>> samplesOf(NamedTensors outputs) {
  std::ranges::stable_sort(outputs, {}, [](const auto& output) { return output.tensor.size(); });
  std::vector<std::vector<float>> samples;
  for (const auto& [_, y] : outputs) samples.push_back(sampleOf(y.toVector<float>()));
  return samples;
}

std::function<NamedTensors(NamedTensors& inputs)> load(const ModelWorkload& workload) {
  if (workload.program == "attention") {
    return [](NamedTensors& x) {
      return NamedTensors{{"y", weft::attention(x[0].tensor, x[1].tensor, x[2].tensor)}};
    };
  }
  return [model = weft::loadModel(workload.path)](NamedTensors& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i].name = model.inputs().at(i).name;
    return model.execute(inputs);
  };
}

Answer measure(const ModelWorkload& workload, bool isOnDevice) {
  const auto [first, last] = workload.lengths;
  NamedTensors inputs = inputsOf(workload, first, {});
  NamedTensors outputs;
  const double before = megabytes("VmRSS:");
  const auto start = Clock::now();
  const auto model = load(workload);
  const auto timeCall = [&] {
    const auto called = Clock::now();
    outputs = model(inputs);
    for (const auto& output : outputs) weft::eval(output.tensor);
    if (isOnDevice) samplesOf(outputs);
    return since(called);
  };
  /// The mean over the lengths after the first, of the last of so many calls on each.
  const auto timeLengths = [&](int calls) {
    double total = 0;
    for (int64_t length = workload.lengths[0] + 1; length <= workload.lengths[1]; ++length) {
      inputs = inputsOf(workload, length, outputs);
      for (int i = 1; i < calls; ++i) timeCall();
      total += timeCall();
    }
    return total / static_cast<double>(workload.lengths[1] - workload.lengths[0]);
  };
  timeCall();

  Answer answer{.figures = {{"start", since(start)}}};
  answer.ms = first == last ? medianOf(timeCall, workload.timing) : timeLengths(1);
  answer.figures["memory"] = megabytes("VmHWM:") - before;
  answer.results = samplesOf(outputs);
  if (first == last) {
    const int64_t earlier = allocations;
    model(inputs);
    answer.figures["allocations"] = static_cast<double>(allocations - earlier);
  } else {
    inputs = inputsOf(workload, first, {});
    timeCall();
    answer.figures["new over repeated"] = answer.ms / timeLengths(2);
  }
  return answer;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::serve<bench::ModelWorkload>([&](const bench::ModelWorkload& workload) {
    if (argc > 1) weft::setBackend(argv[1]);
    return bench::measure(workload, argc > 1);
  });
}
