#include "base/threads/pool.h"

#include <pthread.h>

#include <charconv>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/threads/cpu_count.h"
#include "base/threads/spin.h"

namespace weft {
namespace {

using Worker = std::function<void(TaskQueue&)>;

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
constexpr int kMaxThreads = 1;
#else
constexpr int kMaxThreads = 1024;
#endif

/// Where threads sleep until a condition holds. The condition must read sequentially consistent
/// atomics, and whoever changes them must then call `ring`.
class Bell {
 public:
  template <class Condition>
  void sleepUntil(const Condition& condition) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    signal_.wait(lock, condition);
    --sleepers_;
  }

  void ring() {
    if (sleepers_ == 0) return;
    { const std::lock_guard lock(mutex_); }  // A sleeper that has tested its condition now waits.
    signal_.notify_all();
  }

 private:
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable signal_;
};

/// Helper threads that join whichever job is open. The caller works too, and can finish alone, so
/// a helper that is asleep or descheduled between jobs delays nobody.
class Pool {
 public:
  /// Returns false, having done nothing, if another job has the pool.
  bool tryRun(int64_t count, int threads, const Worker& worker) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    hire(threads - 1);
    for (int64_t i = 0; i < threads; ++i) {
      shares_[i].next.store(count * i / threads, std::memory_order_relaxed);
      shares_[i].end = count * (i + 1) / threads;
    }
    worker_ = &worker;
    threads_ = threads;
    state_ = ++jobs_ << kJobShift | kOpen;
    for (int helper = 1; helper < threads; ++helper) bells_[helper].ring();

    work(kCaller);
    state_ &= ~kOpen;
    const auto helpersLeft = [&] { return (state_ & kHelpersInside) == 0; };
    if (!spinUntil(helpersLeft, Awaiting::result)) bells_[kCaller].sleepUntil(helpersLeft);

    const std::exception_ptr error = std::exchange(error_, nullptr);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

  bool tryStart(BackgroundTask::State& background) {
    if (hasBackgroundTask_.exchange(true)) return false;
    hire(kBackgroundTaskHelper);
    background.isRunning = true;
    postedBackgroundTask_ = &background;
    bells_[kBackgroundTaskHelper].ring();
    return true;
  }

  void finish(BackgroundTask::State& background) {
    BackgroundTask::State* unclaimed = &background;
    if (postedBackgroundTask_.compare_exchange_strong(unclaimed, nullptr)) return run(background);
    helpUntil(kBackgroundTaskHelper, Awaiting::result, [&] { return !background.isRunning; });
  }

 private:
  // `state_` holds the job's number, whether it can still be joined, and the helpers inside it.
  static constexpr int kJobShift = 17;
  static constexpr uint64_t kOpen = 1U << 16;
  static constexpr uint64_t kHelpersInside = kOpen - 1;

  static constexpr int kCaller = 0;
  static constexpr int kBackgroundTaskHelper = 1;

  void hire(int helpers) noexcept {
    if (helpers_ >= helpers) return;
    try {
      const std::lock_guard lock(mutex_);
      for (; helpers_ < helpers; ++helpers_) std::thread(&Pool::help, this, helpers_ + 1).detach();
    } catch (const std::exception&) {
      return;  // The system has no more threads to give; those we have take the extra shares.
    }
  }

  void work(int index) noexcept {
    TaskQueue queue({shares_.data(), static_cast<size_t>(threads_)}, index);
    try {
      (*worker_)(queue);
    } catch (...) {
      while (queue.next()) continue;
      const std::lock_guard lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
  }

  void run(BackgroundTask::State& background) noexcept {
    background.task();
    hasBackgroundTask_ = false;
    background.isRunning = false;
    bells_[kBackgroundTaskHelper].ring();
  }

  [[noreturn]] void help(int index) {
    while (true) {
      helpUntil(index, Awaiting::work,
                [&] { return index == kBackgroundTaskHelper && postedBackgroundTask_ != nullptr; });
      if (BackgroundTask::State* background = postedBackgroundTask_.exchange(nullptr))
        run(*background);
    }
  }

  template <class Condition>
  void helpUntil(int index, Awaiting awaiting, const Condition& isCalledAway) {
    uint64_t lastJob = 0;
    bool needed = true;
    const auto hasNews = [&] { return state_ >> kJobShift != lastJob || isCalledAway(); };
    while (!isCalledAway()) {
      if (!needed || !spinUntil(hasNews, awaiting)) bells_[index].sleepUntil(hasNews);
      if (state_ >> kJobShift == lastJob) continue;
      uint64_t state = state_;
      while ((state & kOpen) != 0 && !state_.compare_exchange_weak(state, state + 1)) continue;
      lastJob = state >> kJobShift;
      if ((state & kOpen) == 0) continue;

      needed = index < threads_;
      if (needed) work(index);
      const bool callerWaits = (--state_ & (kOpen | kHelpersInside)) == 0;
      if (callerWaits) bells_[kCaller].ring();
    }
  }

  alignas(64) std::atomic<uint64_t> state_ = 0;
  const Worker* worker_ = nullptr;
  int threads_ = 0;
  std::vector<TaskQueue::Share> shares_{kMaxThreads};
  std::vector<Bell> bells_{kMaxThreads};  ///< One each, so that a job wakes only those it can use.

  alignas(64) std::atomic<BackgroundTask::State*> postedBackgroundTask_ =
      nullptr;  ///< Until it is claimed.
  std::atomic<bool> hasBackgroundTask_ = false;

  alignas(64) std::atomic<bool> busy_ = false;
  uint64_t jobs_ = 0;
  std::atomic<int> helpers_ = 0;
  std::exception_ptr error_;
  std::mutex mutex_;
};

/// The pool is never destroyed, since its threads outlive main. A child of fork has none of them,
/// and starts a pool of its own if it needs one.
Pool& pool() {
  static std::atomic<Pool*> current = nullptr;
  Pool* existing = current.load(std::memory_order_acquire);
  if (existing != nullptr) return *existing;
  pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
  auto made = std::make_unique<Pool>();
  return current.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

int defaultThreadCount() {
  const char* setting = std::getenv("WEFT_NUM_THREADS");
  const std::string_view text = setting == nullptr ? "" : setting;
  if (text.empty()) return std::min(availableCpus(), kMaxThreads);
  int count = 0;
  const char* last = text.data() + text.size();
  if (std::from_chars(text.data(), last, count).ptr != last || count < 1 || count > kMaxThreads) {
    fail("WEFT_NUM_THREADS", "'{}' is not a whole number from 1 to {}", text, kMaxThreads);
  }
  return count;
}

std::atomic<int> chosenThreadCount = 0;

}  // namespace

int threadCount() {
  if (const int chosen = chosenThreadCount.load(std::memory_order_relaxed)) return chosen;
  static const int count = defaultThreadCount();
  return count;
}

void setThreadCount(int count) {
  if (count < 1 || count > kMaxThreads) {
    fail("setNumThreads", "{} is not from 1 to {}", count, kMaxThreads);
  }
  chosenThreadCount = count;
}

int64_t evenGrain(int64_t count, int64_t least) {
  if (count <= least) return least;
  const int64_t threads = threadCount();
  const int64_t tasks = std::min(ceilDiv(count, least), 16 * threads);
  return ceilDiv(count, tasks < threads ? tasks : tasks - tasks % threads);
}

bool BackgroundTask::start() {
  return threadCount() > 1 && !isRunning() && pool().tryStart(state_);
}

void BackgroundTask::finish() {
  if (isRunning()) pool().finish(state_);
}

void detail::runTasks(int64_t count, const Worker& worker) {
  if (count <= 0) return;
  const auto threads = static_cast<int>(std::min<int64_t>(count, threadCount()));
  // A caller that finds the pool busy works alone: the other cores are taken in any case.
  if (threads > 1 && pool().tryRun(count, threads, worker)) return;
  TaskQueue::Share all{0, count};
  TaskQueue queue({&all, 1}, 0);
  worker(queue);
}

}  // namespace weft
