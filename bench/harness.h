// What the C++ runners share. Every runner, in any language, answers each line of standard input,
// a workload in JSON, with a line that has its median milliseconds, or null if it can't run it.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

namespace bench {

using Shape = std::vector<int64_t>;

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

/// Warms up for 50 ms, and then takes samples for 250 ms, at least five. A sample is one run, or
/// as many as take about 100 µs.
template <class Run>
double medianMs(const Run& run) {
  using Clock = std::chrono::steady_clock;
  const auto since = [](Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };
  run();
  int64_t warmups = 0;
  for (const auto start = Clock::now(); since(start) < 50; ++warmups) run();
  const int64_t batch = std::max<int64_t>(warmups / 500, 1);

  std::vector<double> samples;
  for (const auto start = Clock::now(); since(start) < 250 || samples.size() < 5;) {
    const auto before = Clock::now();
    for (int64_t i = 0; i < batch; ++i) run();
    samples.push_back(since(before) / static_cast<double>(batch));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

inline int serve(const std::function<std::optional<double>(const Workload&)>& measure) try {
  for (std::string line; std::getline(std::cin, line);) {
    const auto result = measure(nlohmann::json::parse(line).get<Workload>());
    std::cout << (result ? nlohmann::json(*result) : nlohmann::json()) << std::endl;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace bench
