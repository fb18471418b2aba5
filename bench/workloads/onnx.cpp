// Measures the models of onnx.json in Weft. A request names one figure, and the answer's time holds
// it. Those of the start and of memory need a fresh process.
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

namespace {

using Clock = std::chrono::steady_clock;

struct ModelInput {
  std::string name;
  std::string dtype;
  bench::Shape shape;
  int count = 1;  ///< If there are several, their names end in numbers.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ModelInput, name, dtype, shape, count)

struct OnnxWorkload {
  std::string path;
  std::string figure;
  std::vector<ModelInput> inputs;
  std::array<int64_t, 2> lengths{};
  bench::Timing timing;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OnnxWorkload, path, figure, inputs, lengths, timing)

/// As `onnx_feed` in measure.py.
weft::NamedTensors feedOf(const OnnxWorkload& workload, int64_t length) {
  weft::NamedTensors feed;
  for (auto [name, dtype, shape, count] : workload.inputs) {
    std::ranges::replace(shape, -1, length);
    for (int i = 0; i < count; ++i) {
      weft::Tensor x = weft::tensor(bench::noise(shape, feed.size() + 1), shape);
      if (dtype == "int64") x = (x * 128 + 64).cast(weft::DType::int64);
      weft::eval(x);
      feed.push_back({count > 1 ? name + std::to_string(i) : name, x});
    }
  }
  return feed;
}

double megabytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field && status >> kibibytes) return kibibytes * 1024 / 1e6;
  }
  throw std::runtime_error("the system doesn't report this process's memory");
}

double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The time of the first call on each length, over that of the third. Two others come before.
double newOverRepeated(const weft::Model& model, const OnnxWorkload& workload) {
  const auto [first, last] = workload.lengths;
  model.execute(feedOf(workload, last + 1));
  std::array<double, 3> totals{};
  for (int64_t length = first; length < last; ++length) {
    const weft::NamedTensors feed = feedOf(workload, length);
    for (double& total : totals) {
      const auto start = Clock::now();
      model.execute(feed);
      total += millisecondsSince(start);
    }
  }
  return totals[0] / totals[2];
}

bench::Answer measure(const OnnxWorkload& workload) {
  const auto [first, last] = workload.lengths;
  const weft::NamedTensors feed = feedOf(workload, last);
  const double before = megabytes("VmRSS:");
  const auto start = Clock::now();
  const weft::Model model = weft::loadModel(workload.path);
  const std::vector<float> sample =
      bench::sampleOf(model.execute(feed)[0].tensor.toVector<float>());
  bench::Answer answer{millisecondsSince(start), {sample}};

  if (workload.figure == "steady") {
    answer.ms = bench::medianMs([&] { model.execute(feed); }, workload.timing);
  } else if (workload.figure == "memory") {
    for (int64_t length = first; length <= last; ++length) model.execute(feedOf(workload, length));
    answer.ms = megabytes("VmHWM:") - before;
  } else if (workload.figure == "new shapes") {
    answer.ms = newOverRepeated(model, workload);
  } else if (workload.figure == "allocations") {
    model.execute(feed);
    const int64_t earlier = allocations;
    model.execute(feed);
    answer.ms = static_cast<double>(allocations - earlier);
  }
  return answer;
}

}  // namespace

int main() { return bench::serve<OnnxWorkload>(measure); }
