// What kernels work out from a buffer's elements and keep for later calls.
#pragma once

#include <weft/buffer.h>

#include <utility>

namespace weft::detail {

/// A buffer owns its memos, so they last as long as the elements that they were made from.
class Memo {
 public:
  Memo() = default;
  Memo(const Memo&) = delete;
  Memo& operator=(const Memo&) = delete;
  virtual ~Memo() { setBytes(0); }

  /// What all memos take.
  static int64_t totalBytes() { return total_; }

  /// The buffer's memo, which the first call makes. All its callers must ask for the same type.
  template <std::derived_from<Memo> T>
  static T& of(const HostBuffer& buffer) {
    return in<T>(buffer.memo_);
  }

  /// The same for any other owner, which deletes it.
  template <std::derived_from<Memo> T>
  static T& in(std::atomic<Memo*>& place) {
    Memo* memo = place.load(std::memory_order_acquire);
    if (memo == nullptr) {
      auto made = std::make_unique<T>();
      if (place.compare_exchange_strong(memo, made.get())) memo = made.release();
    }
    return static_cast<T&>(*memo);
  }

  /// For a buffer that is about to be changed, and that no other thread can see.
  static void drop(const HostBuffer& buffer) { delete buffer.memo_.exchange(nullptr); }

 protected:
  void setBytes(int64_t bytes) { total_ += bytes - std::exchange(bytes_, bytes); }

 private:
  static inline std::atomic<int64_t> total_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace weft::detail
