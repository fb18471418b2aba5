#include "eager/node.h"

#include "base/dtype.h"
#include "base/fail.h"
#include "base/memory/memo.h"
#include "base/memory/recycler.h"
#include "base/memory/usage.h"

namespace weft {

Node::Node(BufferPtr buffer) : dtype_(buffer->dtype()), size_(buffer->size()) {
  keepOnHost(std::move(buffer));
  countUse({.nodes = 1});
}

Node::Node(DType dtype, int64_t size, std::shared_ptr<const Expression> expression)
    : expression_(std::move(expression)), dtype_(dtype), size_(size) {
  countUse({.nodes = 1});
}

Node::Node(DType dtype, int64_t size, uint16_t tinyBytes)
    : dtype_(dtype), tinyBytes_(tinyBytes), size_(size) {
  countUse({.nodes = 1, .hostBytes = tinyBytes_});
}

// Teardown is shallow: the deferral policy bounds the length of a chain of deferred nodes.
Node::~Node() { countUse({.nodes = -1, .hostBytes = -tinyBytes_}); }

/// A node whose numbers fit inside its buffer. Making and ending one is much of a small op's time,
/// so it does inline the little that the buffer's own constructor and destructor would do.
struct Node::Tiny : Node {
  Tiny(DType type, int64_t count)
      : Node(type, count, static_cast<uint16_t>(count * elementSize(type))),
        buffer(HostBuffer::Inside(), type, count) {
    host_.store(&buffer, std::memory_order_relaxed);
  }
  [[gnu::flatten]] ~Tiny() {
    if (buffer.memo_.load(std::memory_order_relaxed) != nullptr) detail::Memo::drop(buffer);
  }

  static bool holds(DType type, int64_t count) {
    return type != DType::string &&
           static_cast<uint64_t>(count) * elementSize(type) <= HostBuffer::kMostBytesInside;
  }

  union {
    HostBuffer buffer;
  };
};

struct Node::BareNumber : Tiny {
  BareNumber(ExactNumber number, DType type) : Tiny(type, 1), value(number) {
    isBareNumber_ = true;
  }

  ExactNumber value;
};

/// A node with a buffer of any size.
struct Node::Whole : Node {
  Whole(DType type, int64_t count) : Node(type, count, nullptr), buffer(type, count) {
    host_.store(&buffer, std::memory_order_relaxed);
  }

  HostBuffer buffer;
};

namespace {

template <class T>
[[gnu::flatten, gnu::noinline]] std::pair<NodePtr, HostBuffer*> makeWithBuffer(DType dtype,
                                                                               int64_t size) {
  auto node = std::allocate_shared<T>(Recycler<Node>(), dtype, size);
  HostBuffer* buffer = &node->buffer;
  return {std::move(node), buffer};
}

}  // namespace

std::pair<NodePtr, HostBuffer*> Node::withBuffer(DType dtype, int64_t size) {
  return Tiny::holds(dtype, size) ? makeWithBuffer<Tiny>(dtype, size)
                                  : makeWithBuffer<Whole>(dtype, size);
}

[[gnu::flatten]] NodePtr Node::ofBareNumber(ExactNumber number, DType dtype) {
  auto node = std::allocate_shared<BareNumber>(Recycler<Node>(), number, dtype);
  if (dtype == DType::boolean) {
    *static_cast<bool*>(node->buffer.bytes()) = number.nearest() != 0;
  } else {
    *static_cast<float*>(node->buffer.bytes()) = toElement<float>(number);
  }
  return node;
}

std::optional<ExactNumber> Node::bareNumber() const {
  if (!isBareNumber_) return std::nullopt;
  return static_cast<const BareNumber*>(this)->value;
}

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
