#include "eager/sharing/loan.h"

#include <utility>

#include "eager/deferral/deferral.h"

namespace weft {
namespace {

struct LiveBorrows {
  std::mutex mutex;
  std::list<const detail::Borrow*> list;
};

// Never destroyed: a borrow may end during exit.
LiveBorrows& liveBorrows() {
  static auto* borrows = new LiveBorrows;
  return *borrows;
}

void takeBack(const NodePtr& node, bool isBorrowed) noexcept {
  try {
    compute(node);
    node->stopViewing();
  } catch (const std::exception&) {
    // With no room for a copy, a slice goes on sharing. A caller's memory is lost either way.
    if (isBorrowed) node->loseValue();
  }
}

}  // namespace

bool overlap(Bytes a, Bytes b) {
  const auto startsBeforeEnd = [](Bytes x, Bytes y) {
    return !x.empty() && std::less()(x.data(), y.data() + y.size());
  };
  return startsBeforeEnd(a, b) && startsBeforeEnd(b, a);
}

std::shared_ptr<Loan> Loan::recalledWithLastCopy() {
  const auto loan = std::make_shared<Loan>();
  return {loan.get(), [loan](Loan* /*same*/) { loan->recall(); }};
}

std::shared_ptr<const void> Loan::borrow() {
  borrower_ = std::this_thread::get_id();
  isViewed_ = true;
  return {this, [self = shared_from_this()](const void* /*loan*/) {
            const std::lock_guard lock(self->mutex_);
            self->isViewed_ = false;
            self->unviewed_.notify_all();
          }};
}

void Loan::add(const NodePtr& node) {
  std::unique_lock lock(mutex_);
  if (isRecalled_) {
    lock.unlock();
    return takeBack(node, isBorrowed());
  }
  if (nodes_.size() == nodes_.capacity()) {
    std::erase_if(nodes_, [](const std::weak_ptr<Node>& each) { return each.expired(); });
    nodes_.reserve(2 * nodes_.size());
  }
  nodes_.push_back(node);
}

void Loan::recall() noexcept {
  std::unique_lock lock(mutex_);
  isRecalled_ = true;
  const auto nodes = std::exchange(nodes_, {});
  lock.unlock();
  for (const std::weak_ptr<Node>& each : nodes) {
    if (const NodePtr node = each.lock()) takeBack(node, isBorrowed());
  }
  // Another thread may be in the middle of an op that reads the memory.
  lock.lock();
  unviewed_.wait(lock, [&] { return !isViewed_; });
}

namespace detail {

Borrow::Borrow(Bytes memory, std::shared_ptr<Loan> loan) : memory_(memory), loan_(std::move(loan)) {
  auto& [mutex, list] = liveBorrows();
  const std::lock_guard lock(mutex);
  place_ = list.insert(list.end(), this);
}

Borrow::~Borrow() {
  loan_->recall();
  auto& [mutex, list] = liveBorrows();
  const std::lock_guard lock(mutex);
  list.erase(place_);
}

void Borrow::recallAll(Bytes memory) {
  std::vector<std::shared_ptr<Loan>> loans;
  {
    auto& [mutex, list] = liveBorrows();
    const std::lock_guard lock(mutex);
    for (const Borrow* borrow : list) {
      if (overlap(borrow->memory_, memory)) loans.push_back(borrow->loan_);
    }
  }
  for (const auto& loan : loans) loan->recall();
}

}  // namespace detail
}  // namespace weft
