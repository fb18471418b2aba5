#include "eager/recording/step_log.h"

#include <pthread.h>

#include <map>

namespace weft {
namespace {

struct OpenLogs {
  std::mutex mutex;
  uint64_t lastBlock = 0;
  std::map<uint64_t, std::shared_ptr<StepLog>> byBlock;
};

// It is never destroyed, because a static object's destructor may call `grad`.
OpenLogs& openLogs() {
  static OpenLogs* const logs = [] {
    const auto unlock = [] { openLogs().mutex.unlock(); };
    pthread_atfork([] { openLogs().mutex.lock(); }, unlock, unlock);
    return new OpenLogs;
  }();
  return *logs;
}

}  // namespace

std::shared_ptr<StepLog> StepLog::open() {
  auto log = std::make_shared<StepLog>();
  log->takeBlock();
  log->firstBlock_ = log->blocks_[0];
  return log;
}

void StepLog::takeBlock() {
  OpenLogs& logs = openLogs();
  const std::lock_guard lock(logs.mutex);
  const uint64_t block = blocks_.emplace_back(++logs.lastBlock);
  logs.byBlock.emplace(block, shared_from_this());
  nextTrace_ = block << kBlockBits;
}

void StepLog::close() {
  Tape::Steps dropped;  // They are freed after the locks are released.
  const std::lock_guard own(mutex_);
  isOpen_ = false;
  dropped.swap(steps_);
  const std::lock_guard all(openLogs().mutex);
  for (const uint64_t block : blocks_) openLogs().byBlock.erase(block);
}

std::shared_ptr<StepLog> StepLog::of(uint64_t trace) {
  // A backward pass asks about its closed log at every op, and needn't take the lock each time.
  thread_local uint64_t closedBlock = 0;
  const uint64_t block = trace >> kBlockBits;
  if (block == closedBlock) return nullptr;
  OpenLogs& logs = openLogs();
  const std::lock_guard lock(logs.mutex);
  if (const auto found = logs.byBlock.find(block); found != logs.byBlock.end())
    return found->second;
  closedBlock = block;
  return nullptr;
}

uint64_t StepLog::newTrace() {
  const std::lock_guard lock(mutex_);
  if (!isOpen_) return 0;
  if (nextTrace_ >> kBlockBits != blocks_.back()) takeBlock();
  return nextTrace_++;
}

void StepLog::add(TapeEntry step) {
  auto entry = std::make_shared<const TapeEntry>(std::move(step));
  const std::lock_guard lock(mutex_);
  steps_.push_back(std::move(entry));
}

size_t StepLog::size() const {
  const std::lock_guard lock(mutex_);
  return steps_.size();
}

Tape::Steps StepLog::stepsFrom(size_t start) const {
  const std::lock_guard lock(mutex_);
  return {steps_.begin() + static_cast<ptrdiff_t>(start), steps_.end()};
}

}  // namespace weft
