#include "base/memory/ticker.h"

#include <chrono>
#include <csignal>
#include <utility>

namespace weft {
namespace {

/// A thread that takes none of the program's signals, and little of what an rlimit allows it.
std::optional<pthread_t> startQuietThread(void* (*run)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{1} << 20);
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  pthread_t thread{};
  const bool isStarted = pthread_create(&thread, &attributes, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  pthread_attr_destroy(&attributes);
  return isStarted ? std::optional(thread) : std::nullopt;
}

}  // namespace

void Ticker::wake() {
  if (isAwake_ || isStopped_) return;
  const auto runTicker = [](void* ticker) -> void* {
    static_cast<Ticker*>(ticker)->run();
    return nullptr;
  };
  if (!thread_) thread_ = startQuietThread(runTicker, this);
  isAwake_ = thread_.has_value();
  signal_.notify_one();
}

void Ticker::stop() {
  std::unique_lock lock(mutex_);
  isStopped_ = true;
  const auto thread = std::exchange(thread_, std::nullopt);
  lock.unlock();
  signal_.notify_one();
  if (thread) pthread_join(*thread, nullptr);
}

void Ticker::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    signal_.wait(lock, [&] { return isAwake_ || isStopped_; });
    if (signal_.wait_for(lock, std::chrono::seconds(1), [&] { return isStopped_; })) return;
    isAwake_ = tick_();
  }
}

}  // namespace weft
