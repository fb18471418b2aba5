// The steps of one tape, which any thread may add to while it is open.
#pragma once

#include <mutex>
#include <thread>

#include "eager/recording/tape.h"

namespace weft {

/// It names tensors from blocks of numbers that are its alone, so a name tells which log it is on.
class StepLog : public std::enable_shared_from_this<StepLog> {
 public:
  static std::shared_ptr<StepLog> open();

  /// Drops its steps. After this, `of` doesn't find it.
  void close();

  /// The open log that gave this name, or null.
  static std::shared_ptr<StepLog> of(uint64_t trace);

  /// Whether the name is from its first block, as most are. It is quicker than `of`.
  bool namedFirst(uint64_t trace) const { return trace >> kBlockBits == firstBlock_; }

  bool isOfThisThread() const { return thread_ == std::this_thread::get_id(); }

  uint64_t newTrace();
  void add(TapeEntry step);
  size_t size() const;
  Tape::Steps stepsFrom(size_t start) const;

 private:
  static constexpr int kBlockBits = 16;

  void takeBlock();

  const std::thread::id thread_ = std::this_thread::get_id();
  uint64_t firstBlock_ = 0;
  mutable std::mutex mutex_;
  bool isOpen_ = true;
  uint64_t nextTrace_ = 0;
  std::vector<uint64_t> blocks_;
  Tape::Steps steps_;
};

}  // namespace weft
