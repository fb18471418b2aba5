#include "webgl/egl/home_thread.h"

#include <unistd.h>

#include <utility>

#include "base/fail.h"
#include "base/spin.h"

namespace weft::webgl {

HomeThread::HomeThread() : process_(getpid()), thread_(&HomeThread::serve, this) {}

HomeThread::~HomeThread() {
  task_ = nullptr;
  announce(true);
  thread_.join();
}

void HomeThread::run(const std::function<void()>& task) {
  if (getpid() != process_) fail("webgl", "a child of fork can't use its parent's GL context");
  if (std::this_thread::get_id() == thread_.get_id()) return task();
  const std::lock_guard lock(turn_);
  task_ = &task;
  announce(true);
  await(false);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void HomeThread::serve() {
  for (await(true); task_ != nullptr; await(true)) {
    try {
      (*task_)();
    } catch (...) {
      error_ = std::current_exception();
    }
    announce(false);
  }
}

void HomeThread::await(bool busy) {
  const auto reached = [&] { return busy_ == busy; };
  if (spinUntil(reached)) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, reached);
}

void HomeThread::announce(bool busy) {
  {
    const std::lock_guard lock(mutex_);
    busy_ = busy;
  }
  changed_.notify_all();
}

}  // namespace weft::webgl
