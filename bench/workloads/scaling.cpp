// Prints how Weft's time and memory grow with ten times the work, and how it slows beside a busy
// process. It has no peer: each ratio is to Weft itself.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/weft.h>

#include <algorithm>
#include <chrono>
#include <csignal>

namespace {

using weft::Tensor;
using Work = std::function<void()>;

/// A mean, since a median would hide the stalls that a busy process causes.
double meanSeconds(const Work& work, double duration) {
  using Clock = std::chrono::steady_clock;
  work();
  const auto start = Clock::now();
  for (int runs = 1;; ++runs) {
    work();
    const std::chrono::duration<double> spent = Clock::now() - start;
    if (spent.count() >= duration) return spent.count() / runs;
  }
}

double peakKilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss);
}

Tensor chain(Tensor x, int64_t steps) {
  for (int64_t i = 0; i < steps; ++i) x = tanh(x) + 0.1 * x;
  return x;
}

Work forward(int64_t size, int64_t steps) {
  return [steps, x = weft::randomUniform({size})] { eval(chain(x, steps)); };
}

Work backward(int64_t size, int64_t steps) {
  return [steps, x = weft::randomUniform({size})] {
    eval(weft::grad([=](const Tensor& start) { return sum(chain(start, steps)); })(x));
  };
}

struct Cost {
  double seconds;
  double kilobytes;
};

/// Measured in a process of its own, because a process's peak memory never falls.
Cost costOf(Work (*prepare)(int64_t, int64_t), int64_t size, int64_t steps) {
  auto* shared = static_cast<Cost*>(
      mmap(nullptr, sizeof(Cost), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  if (fork() == 0) {
    prepare(1 << 16, 1)();  // What starting up takes is left out.
    const double before = peakKilobytes();
    shared->seconds = meanSeconds(prepare(size, steps), 0.3);
    shared->kilobytes = peakKilobytes() - before;
    _exit(0);
  }
  int status = -1;
  wait(&status);
  if (status != 0) throw std::runtime_error("a measurement failed");
  return *shared;
}

void printGrowth(std::string_view name, const Cost& usual, const Cost& tenfold) {
  fmt::print("| {} | {:.1f} | {:.1f} |\n", name, tenfold.seconds / usual.seconds,
             tenfold.kilobytes / usual.kilobytes);
}

double secondsBesideABusyProcess(const Work& work, double duration) {
  const pid_t busy = fork();
  if (busy < 0) throw std::runtime_error("fork failed");
  if (busy == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (std::atomic<uint64_t> count = 0;;) ++count;
  }
  const double seconds = meanSeconds(work, duration);
  kill(busy, SIGKILL);
  waitpid(busy, nullptr, 0);
  return seconds;
}

/// The settings take turns, so that a drift in the machine's speed meets them all.
void printSlowdown(std::string_view name, const Work& work) {
  const int threads = weft::numThreads();
  double idle = 0;
  double crowded = 0;
  double alone = 0;
  for (int round = 0; round < 5; ++round) {
    idle += meanSeconds(work, 0.05);
    crowded += secondsBesideABusyProcess(work, 0.15);
    weft::setNumThreads(1);
    alone += meanSeconds(work, 0.05);
    weft::setNumThreads(threads);
  }
  fmt::print("| {} | {:.1f} | {:.1f} |\n", name, crowded / idle, alone / idle);
}

Work adding(int64_t size) {
  return [a = weft::randomUniform({size}), b = weft::randomUniform({size})] { eval(a + b); };
}

}  // namespace

int main() try {
  fmt::print("| Ten times the | Time | Peak memory |\n|---|---|---|\n");
  printGrowth("Tensor size", costOf(forward, 4000000, 1), costOf(forward, 40000000, 1));
  printGrowth("Chain length", costOf(forward, 1000000, 50), costOf(forward, 1000000, 500));
  printGrowth("Tape length", costOf(backward, 1000, 2000), costOf(backward, 1000, 20000));

  fmt::print("\n| Time, where {} threads alone take 1 | Beside a busy process | On one thread |\n",
             weft::numThreads());
  fmt::print("|---|---|---|\n");
  printSlowdown("Add, 200,000 floats", adding(200000));
  printSlowdown("Add, 4 million floats", adding(4000000));
  const Tensor images = weft::randomUniform({1, 56, 56, 64});
  const Tensor filter = weft::randomUniform({3, 3, 64, 64});
  printSlowdown("Convolution", [&] { eval(conv2d(images, filter, 1, "same")); });
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
