#include "eager/node.h"

#include "base/dtype.h"
#include "base/fail.h"

namespace weft {
namespace {

std::atomic<int64_t> liveNodes = 0;

/// Allocates one object at a time, and keeps the last one freed: malloc and free would be a sixth
/// of a small op's time.
template <class T>
struct Recycler {
  using value_type = T;

  Recycler() = default;
  template <class Other>
  explicit Recycler(const Recycler<Other>& /*other*/) {}

  T* allocate(size_t /*count*/) {
    void* memory = spare.exchange(nullptr);
    return static_cast<T*>(memory != nullptr ? memory : ::operator new(sizeof(T)));
  }
  void deallocate(T* memory, size_t /*count*/) {
    if (void* older = spare.exchange(memory)) ::operator delete(older);
  }
  bool operator==(const Recycler&) const = default;

  static inline std::atomic<void*> spare = nullptr;
};

}  // namespace

Node::Node(BufferPtr buffer) : dtype_(buffer->dtype()), size_(buffer->size()) {
  keepOnHost(std::move(buffer));
  liveNodes.fetch_add(1, std::memory_order_relaxed);
}

Node::Node(DType dtype, int64_t size, std::shared_ptr<const Expression> expression)
    : expression_(std::move(expression)), dtype_(dtype), size_(size) {
  liveNodes.fetch_add(1, std::memory_order_relaxed);
}

// Teardown is shallow: the deferral policy bounds the length of a chain of deferred nodes.
Node::~Node() { liveNodes.fetch_sub(1, std::memory_order_relaxed); }

std::pair<NodePtr, HostBuffer*> Node::withBuffer(DType dtype, int64_t size) {
  struct Whole : Node {
    Whole(DType type, int64_t count) : Node(type, count, nullptr), buffer(type, count) {}
    HostBuffer buffer;
  };
  auto node = std::allocate_shared<Whole>(Recycler<Node>(), dtype, size);
  HostBuffer* buffer = &node->buffer;
  node->host_.store(buffer, std::memory_order_relaxed);
  return {std::move(node), buffer};
}

int64_t Node::liveCount() { return liveNodes; }

int64_t Node::bytes() const { return size_ * static_cast<int64_t>(elementSize(dtype_)); }

std::shared_ptr<const Expression> Node::expression() const {
  if (host() != nullptr) return nullptr;
  const std::lock_guard lock(mutex_);
  return expression_;
}

void Node::store(BufferPtr buffer, Backend& backend) {
  std::shared_ptr<const Expression> released;  // Destroyed after the lock is.
  const std::lock_guard lock(mutex_);
  if (host() != nullptr || isViewing() || deviceBuffer_) return;
  released.swap(expression_);
  if (buffer->host() != nullptr) {
    keepOnHost(std::move(buffer));
  } else {
    deviceBuffer_ = std::move(buffer);
    device_ = &backend;
  }
}

void Node::keepOnHost(BufferPtr buffer) {
  const HostBuffer* host = buffer->host();
  if (!host->isPadded()) {
    sharing().view = {buffer, host};
    return;
  }
  hostBuffer_ = std::move(buffer);
  host_.store(host, std::memory_order_release);
}

BufferPtr Node::copyToHost() {
  const Buffer* source = isViewing() ? sharing_->view.get() : deviceBuffer_.get();
  if (source == nullptr) fail("borrow", "it ended with no memory left to copy this tensor into");
  keepOnHost(std::make_shared<HostBuffer>(source->download()));
  if (!sharing_) return nullptr;
  sharing_->heldBytes = 0;
  sharing_->taken = nullptr;
  return sharing_->isRead ? nullptr : std::move(sharing_->view);
}

std::shared_ptr<const HostBuffer> Node::onHost() {
  if (host() == nullptr) {
    BufferPtr released;  // Destroyed after the lock is.
    const std::lock_guard lock(mutex_);
    if (isViewing() && sharing_->view->isPadded()) return sharing_->view;
    if (host() == nullptr) released = copyToHost();
  }
  // A kernel may keep its input for longer than the node lives. Only small buffers are inside one.
  if (!hostBuffer_) return std::make_shared<HostBuffer>(host()->download());
  return {hostBuffer_, host()};
}

BufferPtr Node::on(Backend& backend) {
  {
    const std::lock_guard lock(mutex_);
    if (device_ == &backend) return deviceBuffer_;
  }
  BufferPtr buffer = backend.upload(onHost());
  if (buffer->host() == nullptr) {
    const std::lock_guard lock(mutex_);
    deviceBuffer_ = buffer;
    device_ = &backend;
  }
  return buffer;
}

const Buffer* Node::bufferOn(const Backend& backend) const {
  const std::lock_guard lock(mutex_);
  return device_ == &backend ? deviceBuffer_.get() : nullptr;
}

void TensorAccess::failUndefined(std::string_view op) {
  fail(op, "a tensor has no value: it was default-constructed or moved from");
}

}  // namespace weft
