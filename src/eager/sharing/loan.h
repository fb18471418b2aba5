// Memory that nodes view only for the time being: a caller's, or a much larger tensor's.
#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "eager/node.h"

namespace weft {

using Bytes = std::span<const std::byte>;

inline Bytes bytesOf(const HostBuffer& buffer) {
  return {static_cast<const std::byte*>(buffer.bytes()), buffer.byteSize()};
}

bool overlap(Bytes a, Bytes b);

/// The nodes that view one piece of memory, and that take copies when it is recalled.
class Loan : public std::enable_shared_from_this<Loan> {
 public:
  /// A loan that is recalled when the last copy of this pointer ends.
  static std::shared_ptr<Loan> recalledWithLastCopy();

  /// Makes this a loan of the caller's memory, and returns the owner that every view of that must
  /// have. Such memory may be gone after `recall`, which therefore waits for the last view.
  std::shared_ptr<const void> borrow();

  /// Whether it is of a caller's memory, and whether that caller is on this thread.
  bool isBorrowed() const { return borrower_ != std::thread::id(); }
  bool isBorrowedHere() const { return borrower_ == std::this_thread::get_id(); }

  /// If the memory has been recalled, the node takes its copy at once.
  void add(const NodePtr& node);

  void recall() noexcept;

 private:
  std::thread::id borrower_;
  std::mutex mutex_;
  std::condition_variable unviewed_;
  std::vector<std::weak_ptr<Node>> nodes_;
  bool isViewed_ = false;
  bool isRecalled_ = false;
};

namespace detail {

/// What a `Borrowed` holds: a loan that is known by its addresses, and is recalled when this ends.
class Borrow {
 public:
  Borrow(Bytes memory, std::shared_ptr<Loan> loan);
  Borrow(const Borrow&) = delete;
  Borrow& operator=(const Borrow&) = delete;
  ~Borrow();

  /// Recalls every borrow that overlaps memory which is about to be written.
  static void recallAll(Bytes memory);

 private:
  Bytes memory_;
  std::shared_ptr<Loan> loan_;
  std::list<const Borrow*>::iterator place_;
};

}  // namespace detail
}  // namespace weft
