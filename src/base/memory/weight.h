// A large constant of a graph, which is in memory once: as its elements, or in some other order.
#pragma once

#include <functional>
#include <mutex>

#include "base/memory/memo.h"

namespace weft {

/// It holds either its elements or the way to get them back, bit for bit. To an eager op it is like
/// a buffer on a device, which is downloaded once. Any thread may use it.
class Weight final : public Buffer, public std::enable_shared_from_this<Weight> {
 public:
  using Elements = std::shared_ptr<const HostBuffer>;
  /// Writes the elements. It must not use the weight that it is the source of.
  using Source = std::function<void(void* elements)>;

  /// They must be padded numbers.
  explicit Weight(Elements elements);
  ~Weight() override;

  /// If they have to be restored, they last only while the caller holds them.
  Elements elements() const;

  /// The same, but it holds them from now on, so that they aren't restored over and over.
  Elements keep() const;

  /// Null if nothing holds them.
  Elements ifInMemory() const;

  /// Lets go of the elements. They are freed once no one else holds them.
  void leaveTo(Source source) const;

  /// A view of the elements, which keeps this weight alive too.
  HostBuffer download() const override;

  /// As `Memo::of`. It outlasts the elements.
  template <class T>
  T& memo() const {
    return detail::Memo::in<T>(memo_);
  }

 private:
  Elements restored() const;  ///< It needs the lock.

  mutable std::atomic<detail::Memo*> memo_ = nullptr;
  mutable std::mutex mutex_;  ///< Guards all below.
  mutable Elements held_;
  mutable std::weak_ptr<const HostBuffer> latest_;
  mutable Source source_;
};

}  // namespace weft
