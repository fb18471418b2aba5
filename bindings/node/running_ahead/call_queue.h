// Calls that JavaScript has made, and that one of the pool's threads is still to carry out.
#pragma once

#include "base/threads/pool.h"
#include "kernels.h"
#include "wire.h"

namespace weft::addon {

/// A call without its tensors, and what it gave when it was last made.
struct KnownCall {
  const Kernel* kernel;
  std::vector<TensorType> inputs;
  Attrs attrs;
  std::vector<TensorType> outputs;
};

/// Only the JavaScript thread calls it.
class CallQueue {
 public:
  struct alignas(64) Entry {
    const KnownCall* call;  ///< Null to free the one tensor.
    /// Its inputs, which are null if absent, and then its outputs.
    std::array<Tensor*, 15> tensors;
  };

  explicit CallQueue(Handles& handles) : handles_(handles) {}
  CallQueue(const CallQueue&) = delete;
  CallQueue& operator=(const CallQueue&) = delete;

  /// The entries since the last `finish`, whether done or not.
  size_t length() const { return length_.load(std::memory_order_relaxed); }
  bool isUnderWay() const { return background_.isRunning(); }

  /// Makes sure of a thread, and of room for an entry. If that fails it finishes, and returns
  /// false.
  bool open();
  void add(const Entry& entry);

  /// A handle whose tensor an entry is to fill in.
  int32_t promise();
  /// The tensor of a handle, or null if that is promised.
  const Tensor* ready(int64_t handle) const;

  /// Ends a handle, and frees its tensor after the calls so far.
  void release(int32_t handle);

  /// Helps until every call is done. If one failed, using its result throws its error.
  void finish() {
    if (length() > 0) catchUp();
  }

  /// Waits only for a call that has begun. Nothing else may be done afterwards.
  void drop();

 private:
  static constexpr size_t kCapacity = 2048;

  void catchUp();
  void work();
  void runEntries();

  Handles& handles_;
  std::vector<Entry> entries_;
  std::vector<int32_t> retired_;
  std::vector<uint64_t> promisedIn_;  ///< For each handle, a round.
  uint64_t round_ = 1;                ///< Counts the times that it has caught up.

  alignas(64) std::atomic<size_t> length_ = 0;
  std::atomic<bool> isAwaited_ = false;
  std::atomic<bool> isDropped_ = false;

  // These belong to the background task while it runs.
  alignas(64) size_t done_ = 0;
  std::exception_ptr error_;

  alignas(64) BackgroundTask background_{[this] { work(); }};
};

}  // namespace weft::addon
