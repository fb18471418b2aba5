#include <fmt/format.h>
#include <weft/model_report.h>
#include <weft/runtime.h>

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "models/commands.h"

namespace weft::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Steps = std::vector<detail::TimedStep>;

double millisecondsOf(Clock::duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

double timeOneRun(const Model& model, const NamedTensors& feed) {
  const auto start = Clock::now();
  for (const auto& [name, x] : model.execute(feed)) {
    if (x.defined()) eval(x);
  }
  return millisecondsOf(Clock::now() - start);
}

/// Sorted. Unless their number is given, there are as many as a second holds, and at least 5.
std::vector<double> timeSteadyRuns(const Model& model, const NamedTensors& feed,
                                   std::optional<int> runs) {
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::seconds(runs ? 0 : 1);
  while (std::ssize(times) < runs.value_or(5) || Clock::now() < end) {
    times.push_back(timeOneRun(model, feed));
  }
  std::ranges::sort(times);
  return times;
}

/// The most that this process has had resident. getrusage would count what started it too.
std::string peakMemory() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) return fmt::format("{:.1f} MiB", kibibytes / 1024);
  }
  return "unknown";
}

/// The mean time that a run spends in each node, the longest first.
void printNodes(std::span<const Steps> runs) {
  using Row = std::array<std::string, 3>;
  std::map<Row, double> sums;
  double total = 0;
  for (const Steps& steps : runs) {
    for (const auto& [kernel, node, shapes, start, end] : steps) {
      const double share = millisecondsOf(end - start) / static_cast<double>(runs.size());
      sums[{kernel, node, shapes}] += share;
      total += share;
    }
  }
  std::vector<std::pair<Row, double>> rows(sums.begin(), sums.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  std::cout << fmt::format("\n{:>10} {:>6}  {:<28} {:<32} {}\n", "ms", "share", "kernel", "node",
                           "inputs");
  for (const auto& [step, time] : rows) {
    std::cout << fmt::format("{:10.4f} {:5.1f}%  {:<28} {:<32} {}\n", time,
                             total > 0 ? 100 * time / total : 0, detail::escaped(step[0]),
                             detail::escaped(step[1]), step[2]);
  }
}

/// In Chrome's trace format, which Perfetto opens.
std::string traceOf(const Steps& steps) {
  nlohmann::json events = nlohmann::json::array();
  for (const auto& [kernel, node, shapes, start, end] : steps) {
    events.push_back({{"name", kernel},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", 1000 * millisecondsOf(start - steps[0].start)},
                      {"dur", 1000 * millisecondsOf(end - start)},
                      {"args", {{"node", node}, {"shapes", shapes}}}});
  }
  return nlohmann::json{{"traceEvents", events}}.dump(-1, ' ', false,
                                                      nlohmann::json::error_handler_t::replace);
}

}  // namespace

void benchModel(const ModelOptions& options) {
  setBackend(options.backend);
  const auto start = Clock::now();
  const Model model = loadModel(options.model);
  const double load = millisecondsOf(Clock::now() - start);

  const NamedTensors feed = completeFeed(model, options.feed);
  for (const auto& [name, x] : feed) {
    eval(x);
    std::cout << fmt::format("input {}: {} {}\n", detail::escaped(name), nameOf(x.dtype()),
                             toString(x.shape()));
  }
  const double first = timeOneRun(model, feed);
  const std::vector<double> times = timeSteadyRuns(model, feed, options.runs);
  std::cout << fmt::format(
      "load: {:.3f} ms\nfirst run: {:.3f} ms\nsteady run: {:.3f} ms (the median of {}, from {:.3f} "
      "to "
      "{:.3f})\npeak memory: {}\n",
      load, first, times[times.size() / 2], times.size(), times.front(), times.back(),
      peakMemory());

  // Apart from the runs above, which the clock would have slowed.
  std::vector<Steps> runs(std::clamp<size_t>(times.size() / 4, 1, 20));
  for (Steps& steps : runs) steps = detail::timeSteps(model, feed);
  printNodes(runs);
  if (options.trace) writeFile(*options.trace, traceOf(runs.back()));
}

}  // namespace weft::cli
