// The parts of Node that have to do with memory which is not its own alone.
#include <utility>

#include "base/dtype.h"
#include "base/memory/memo.h"
#include "eager/sharing/loan.h"

namespace weft {
namespace {

// A slice keeps alive for good no more than this many times its own size, or this many bytes.
constexpr int64_t kMostHeldRatio = 4;
constexpr int64_t kFewBytesHeld = 1024;

// A buffer has room for so much inside itself, so a copy costs less than a view.
constexpr int64_t kMostBytesCopied = 64;

/// Whether nothing else holds it, with all that its earlier holders did on other threads complete.
template <class T>
bool isOnlyHolder(const std::shared_ptr<T>& pointer) {
  // The count is read with no ordering, but the end of a copy has some.
  return pointer.use_count() == 1 && std::shared_ptr<T>(pointer).use_count() == 2;
}

}  // namespace

Node::Node(std::shared_ptr<const HostBuffer> buffer, std::shared_ptr<Loan> loan)
    : Node(buffer->dtype(), buffer->size(), nullptr) {
  if (!loan || !buffer->owner()) {
    keepOnHost(std::move(buffer));
    return;
  }
  sharing().view = std::move(buffer);
  sharing_->taken = std::move(loan);
}

Node::Sharing& Node::sharing() {
  if (!sharing_) sharing_ = std::make_unique<Sharing>();
  return *sharing_;
}

std::shared_ptr<const HostBuffer> Node::inMainMemory() {
  if (host() == nullptr) {
    const std::lock_guard lock(mutex_);
    if (isViewing()) return sharing_->view;
  }
  if (host() == nullptr) return onHost();
  return {hostBuffer_, host()};
}

const void* Node::read() {
  if (host() != nullptr) return host()->bytes();
  if (const std::lock_guard lock(mutex_); isViewing()) {
    const Loan* taken = sharing_->taken.get();
    const bool isBorrowed = taken != nullptr && taken->isBorrowed();
    // Another thread can't know when the borrow ends, so it gets a copy.
    if (!isBorrowed || taken->isBorrowedHere()) {
      sharing_->isRead = !isBorrowed;
      return sharing_->view->bytes();
    }
  }
  onHost();
  return host()->bytes();
}

bool Node::isBorrowed() const {
  const std::lock_guard lock(mutex_);
  return isViewing() && sharing_->taken && sharing_->taken->isBorrowed();
}

void Node::stopViewing() {
  BufferPtr released;  // Destroyed after the lock is.
  const std::lock_guard lock(mutex_);
  if (isViewing() && !sharing_->isRead) released = copyToHost();
}

void Node::loseValue() {
  std::shared_ptr<const Expression> job;
  BufferPtr view;
  const std::lock_guard lock(mutex_);
  job.swap(expression_);
  if (sharing_) view = std::move(sharing_->view);
}

NodePtr Node::partOf(const NodePtr& whole, int64_t offset, int64_t size) {
  const auto width = static_cast<int64_t>(elementSize(whole->dtype_));
  std::shared_ptr<const HostBuffer> source;
  std::shared_ptr<Loan> loan;
  std::shared_ptr<Loan> given;
  int64_t held = 0;
  {
    const std::lock_guard lock(whole->mutex_);
    held = std::max(whole->bytes(), whole->sharing_ ? whole->sharing_->heldBytes : 0);
    const bool isInside = whole->host() != nullptr && !whole->hostBuffer_;
    if (whole->isViewing()) {
      source = whole->sharing_->view;
      loan = whole->sharing_->taken;
    } else if (isInside) {
      source = {whole, whole->host()};
    } else {
      source = {whole->hostBuffer_, whole->host()};
    }
    if (!source) return nullptr;
    const bool isSmall = held > std::max(kFewBytesHeld, kMostHeldRatio * size * width);
    if (isSmall && (size * width <= kMostBytesCopied || isInside)) return nullptr;
    if (!loan && held > kFewBytesHeld) {
      if (!whole->sharing().given) whole->sharing_->given = Loan::recalledWithLastCopy();
      given = whole->sharing_->given;
      if (isSmall) loan = std::exchange(given, nullptr)->shared_from_this();
    }
  }

  // A kernel may keep a padded view, and so would hold up the end of a borrow.
  const int64_t after = (whole->size_ - offset - size) * width;
  const size_t padding = loan && loan->isBorrowed() ? 0
                         : source->isPadded()       ? HostBuffer::kPadding
                                                    : static_cast<size_t>(after);
  auto part = std::make_shared<Node>(
      std::make_shared<HostBuffer>(whole->dtype_, size,
                                   static_cast<const std::byte*>(source->bytes()) + offset * width,
                                   source->owner() ? source->owner() : source, padding),
      loan);
  if (held > kFewBytesHeld) part->sharing().heldBytes = held;
  if (given) part->sharing_->given = std::move(given);
  if (loan) loan->add(part);
  return part;
}

HostBuffer* Node::toChange(const NodePtr& node) {
  if (!isOnlyHolder(node) || node->host() == nullptr || node->host()->owner()) return nullptr;
  node->isBareNumber_ = false;
  std::unique_lock lock(node->mutex_);
  std::unique_ptr<Sharing> sharing = std::move(node->sharing_);
  const BufferPtr onDevice = std::move(node->deviceBuffer_);
  node->device_ = nullptr;
  lock.unlock();
  sharing.reset();  // Its small parts take their copies.
  if (node->hostBuffer_ && !isOnlyHolder(node->hostBuffer_)) return nullptr;
  detail::Memo::drop(*node->host());
  return const_cast<HostBuffer*>(node->host());
}

}  // namespace weft
