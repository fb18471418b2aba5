// What the C++ runners share. Every runner, in any language, answers each line of standard input,
// a workload in JSON, with a line that has its median milliseconds, or null if it can't run it.
// Where the inputs are the same for all runners, the line is an `Answer` instead. measure.py and
// measure.mjs are the same for their languages.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <vector>

namespace bench {

using Clock = std::chrono::steady_clock;
using Shape = std::vector<int64_t>;

/// How long to take samples for, and how many to take at least.
struct Timing {
  double ms = 250;
  size_t samples = 5;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Timing, ms, samples)

/// A time, and a sample of each result, to be compared with the other runners'.
struct Answer {
  double ms = 0;
  std::vector<std::vector<float>> results;
  std::map<std::string, double> figures = {};  ///< Whatever else was measured.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, ms, results, figures)

struct Workload {
  std::string name;
  std::string program;
  std::vector<Shape> shapes;
  std::string dtype = "float32";
  std::string op;
  std::vector<int64_t> axes;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Workload, name, program, shapes, dtype, op, axes)

inline int64_t elementsOf(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

template <class T>
void fillRandomly(T* values, int64_t count) {
  static std::minstd_rand engine;
  std::uniform_real_distribution<float> unit;
  std::generate_n(values, count, [&] {
    return static_cast<T>(std::integral<T> ? unit(engine) * 999 : unit(engine) + 0.5F);
  });
}

/// Values in [-0.5, 0.5) that look random, and are the same in every runner's language.
inline std::vector<float> noise(const Shape& shape, uint32_t seed) {
  std::vector<float> values(elementsOf(shape));
  uint32_t i = seed * 1000003U;
  for (float& value : values) {
    value = static_cast<float>(i * i * 2654435761U >> 8) / 0x1p24F - 0.5F;
    ++i;
  }
  return values;
}

/// Up to 499 values, evenly spread from the first to the last.
inline std::vector<float> sampleOf(std::span<const float> values) {
  std::vector<float> sample(std::min<size_t>(values.size(), 499));
  for (size_t i = 0; i < sample.size(); ++i) {
    sample[i] = values[i * (values.size() - 1) / std::max<size_t>(sample.size() - 1, 1)];
  }
  return sample;
}

inline double since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

template <class Sample>
double medianOf(const Sample& sample, const Timing& timing) {
  std::vector<double> samples;
  for (const auto start = Clock::now();
       since(start) < timing.ms || samples.size() < timing.samples;) {
    samples.push_back(sample());
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// Warms up for a fifth of the time, and then takes samples. A sample is one run, or as many as
/// take about 100 µs.
template <class Run>
double medianMs(const Run& run, const Timing& timing = {}) {
  run();
  int64_t warmups = 0;
  for (const auto start = Clock::now(); since(start) < timing.ms / 5; ++warmups) run();
  const int64_t batch = std::max<int64_t>(warmups / (2 * timing.ms), 1);
  const auto sample = [&] {
    const auto before = Clock::now();
    for (int64_t i = 0; i < batch; ++i) run();
    return since(before) / static_cast<double>(batch);
  };
  return medianOf(sample, timing);
}

/// Answers each request with what `measure` gives: a time or an `Answer`, which may be optional.
template <class Request = Workload, class Measure>
int serve(const Measure& measure) try {
  for (std::string line; std::getline(std::cin, line);) {
    const std::optional result = measure(nlohmann::json::parse(line).get<Request>());
    std::cout << (result ? nlohmann::json(*result) : nlohmann::json()) << std::endl;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace bench
