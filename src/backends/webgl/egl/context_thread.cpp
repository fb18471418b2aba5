#include "backends/webgl/egl/context_thread.h"

#include <unistd.h>

#include "base/fail.h"
#include "base/threads/spin.h"

namespace weft::webgl {
namespace {

// A task counts as this much besides what it says, so the queue holds 32,768 at most: the launches
// of a large model's training step, with room to spare.
constexpr int64_t kBytesOfTask = int64_t{8} << 10;
constexpr int64_t kMaxQueuedBytes = int64_t{256} << 20;

constexpr std::chrono::seconds kTimeUntilIdle{3};

}  // namespace

ContextThread::Claim::Claim(bool closesAtEnd) : closesAtEnd_(closesAtEnd) {
  const std::lock_guard lock(instance().mutex_);
  ++instance().claims_;
  instance().toCallers_.notify_all();
}

ContextThread::Claim::~Claim() {
  ContextThread& self = instance();
  if (getpid() != self.process_) return;
  if (closesAtEnd_) self.close();
  std::unique_lock lock(self.mutex_);
  --self.claims_;
  self.awaitRestUnlessClaimed(lock);
}

ContextThread& ContextThread::instance() {
  static auto* const self = new ContextThread;
  return *self;
}

ContextThread::ContextThread() : process_(getpid()), thread_(&ContextThread::serve, this) {}

bool ContextThread::isCurrent() const {
  if (getpid() != process_) fail("webgl", "a child of fork can't use its parent's GL context");
  return std::this_thread::get_id() == thread_.get_id();
}

void ContextThread::run(const std::function<void()>& task) {
  if (isCurrent()) return task();
  const Claim waiting;
  std::exception_ptr error;
  std::atomic<bool> isDone = false;
  post(
      [&] {
        try {
          task();
        } catch (...) {
          error = std::current_exception();
        }
        const std::lock_guard lock(mutex_);
        isDone = true;
        toCallers_.notify_all();
      },
      0);
  if (!spinUntil([&] { return isDone.load(); })) {
    std::unique_lock lock(mutex_);
    toCallers_.wait(lock, [&] { return isDone || (closer_ && isResting_); });
  }
  if (!isDone) refuseAtExit();
  if (error) std::rethrow_exception(error);
}

void ContextThread::post(std::function<void()> task, int64_t bytes) {
  if (isCurrent()) return task();
  thread_local const Claim client(gettid() == process_);
  if (queuedBytes_ >= kMaxQueuedBytes) {
    const Claim waiting;
    std::unique_lock lock(mutex_);
    toHome_.notify_one();
    toCallers_.wait(lock, [&] { return queuedBytes_ < kMaxQueuedBytes || closer_; });
  }
  {
    const std::lock_guard lock(mutex_);
    if (closer_) return;
    queue_.push_back({std::move(task), kBytesOfTask + bytes});
    queuedBytes_ += queue_.back().bytes;
  }
  toHome_.notify_one();
}

void ContextThread::close() {
  // A driver may itself call `exit`, in the middle of a task.
  if (getpid() != process_ || isCurrent()) return;
  std::unique_lock lock(mutex_);
  if (!closer_) closer_ = std::this_thread::get_id();
  toCallers_.notify_all();
  awaitRestUnlessClaimed(lock);
}

void ContextThread::refuseAtExit() const {
  // An error that a stray thread doesn't catch would abort the process, so that gets time to end.
  // It can't be for ever, since a destructor may be joining the thread.
  if (closer_ != std::this_thread::get_id()) std::this_thread::sleep_for(std::chrono::seconds(2));
  fail("webgl", "the program is exiting, and the GL driver can no longer be used");
}

void ContextThread::awaitRestUnlessClaimed(std::unique_lock<std::mutex>& lock) {
  if (isClaimed()) return;
  toHome_.notify_one();
  toCallers_.wait(lock, [&] { return isResting_ || isClaimed(); });
}

void ContextThread::serve() {
  const auto hasWork = [&] { return isClaimed() ? !queue_.empty() : !isResting_; };
  bool isIdle = true;
  while (true) {
    spinUntil([&] { return queuedBytes_ > 0; });
    std::unique_lock lock(mutex_);
    isIdle = !isIdle && !toHome_.wait_for(lock, kTimeUntilIdle, hasWork) && isClaimed();
    if (!isIdle) toHome_.wait(lock, hasWork);
    const bool isToRest = !isClaimed();
    Task task{isIdle ? whenIdle_ : finish_, 0};
    if (!isIdle && !isToRest) {
      task = std::move(queue_.front());
      queue_.pop_front();
    }
    isResting_ = false;
    lock.unlock();

    task.function();
    task.function = nullptr;  // What it kept alive may give this thread tasks as it ends.

    lock.lock();
    isResting_ = isToRest;
    if (queuedBytes_.fetch_sub(task.bytes) >= kMaxQueuedBytes || isToRest) toCallers_.notify_all();
  }
}

}  // namespace weft::webgl
