// The shared value behind tensors: stored, or an expression that is still to be computed.
#pragma once

#include <weft/backend.h>
#include <weft/tensor.h>

#include <atomic>
#include <mutex>

#include "ir/elementwise/op_table.h"

namespace weft {

class Loan;
using NodePtr = std::shared_ptr<Node>;

/// What it takes to compute a deferred node from stored ones.
struct Footprint {
  int ops = 0;
  int cost = 0;       ///< For each element, in additions.
  int inputs = 0;     ///< Stored nodes, host scalars aside.
  int64_t bytes = 0;  ///< In those.
};

struct Operand {
  NodePtr node;
  Broadcast broadcast;  ///< Only a stored node is ever broadcast.
};

/// One primitive on other nodes, or a job that has been put off.
struct Expression {
  Op op;
  Backend* backend;
  std::array<Operand, kMaxOperands> operands;  ///< Null past the last.
  Footprint footprint;                         ///< An estimate, from when it was made.
  std::shared_ptr<const UserFunction> user;
  std::function<Tensor()> job;  ///< If set, this computes the node, and only `backend` counts.
};

/// A run of elements with no shape, so that tensors that differ only in shape share one.
/// Its value never changes while anything else holds it. Two threads may both compute it; the first
/// to finish stores it.
class Node {
 public:
  /// From a buffer in main memory.
  explicit Node(BufferPtr buffer);
  /// From a view that the loan, if there is one, may recall. The caller adds the node to it.
  Node(std::shared_ptr<const HostBuffer> buffer, std::shared_ptr<Loan> loan);
  Node(DType dtype, int64_t size, std::shared_ptr<const Expression> expression);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }
  int64_t bytes() const;

  /// Whether it is one value in main memory, which a backend takes with no buffer of its own.
  bool isHostScalar() const { return size_ == 1 && host() != nullptr; }

  /// Null once the node is stored.
  std::shared_ptr<const Expression> expression() const;

  /// Its padded copy in main memory, or null if it has none yet. It lives as long as the node.
  const HostBuffer* host() const { return host_.load(std::memory_order_acquire); }

  /// Keeps the computed value, and lets go of the expression and so of its operands.
  void store(BufferPtr buffer, Backend& backend);

  /// The stored value, copied to main memory or to a backend if it isn't there yet.
  std::shared_ptr<const HostBuffer> onHost();
  BufferPtr on(Backend& backend);

  /// What it has stored on this backend, with no copy. It may be null.
  const Buffer* bufferOn(const Backend& backend) const;

  /// The stored value in main memory as it lies there, perhaps without padding. Keep it no longer
  /// than the node, and if it `isBorrowed` only for one op: the end of the borrow waits for it.
  std::shared_ptr<const HostBuffer> inMainMemory();
  bool isBorrowed() const;

  /// The stored elements, which stay where they are while the node lives, or until a borrow ends.
  const void* read();

  /// For a loan that is recalled: it takes a copy, or if that failed has no value from then on.
  void stopViewing();
  void loseValue();

  /// Some elements of a stored node, with no copy, or null where a copy is better. A small part is
  /// on loan until the whole ends, so that it doesn't keep the rest alive.
  static NodePtr partOf(const NodePtr& whole, int64_t offset, int64_t size);

  /// The buffer of a stored node, if nothing but this pointer can see it. Copies that were made of
  /// it, packed or on a device, are dropped.
  static HostBuffer* toChange(const NodePtr& node);

  /// The ops that have taken it as an operand while it was deferred.
  int consumers() const { return consumers_.load(std::memory_order_relaxed); }
  void addConsumer() { consumers_.fetch_add(1, std::memory_order_relaxed); }

  /// A node with a new buffer in the same allocation, for the caller to fill at once.
  static std::pair<NodePtr, HostBuffer*> withBuffer(DType dtype, int64_t size);

  /// A float32 or bool scalar, for a number that stands where a tensor can.
  static NodePtr ofBareNumber(ExactNumber number, DType dtype);

  /// The number that it was made of, if it was.
  std::optional<ExactNumber> bareNumber() const;

 private:
  struct Whole;
  struct Tiny;
  struct BareNumber;

  /// What few nodes need.
  struct Sharing {
    /// Memory without padding, or on loan. A copy in `host_` may take its place.
    std::shared_ptr<const HostBuffer> view;
    bool isRead = false;          ///< Whether the view must stay, since `read` gave it out.
    int64_t heldBytes = 0;        ///< What a part keeps alive.
    std::shared_ptr<Loan> taken;  ///< Of the view.
    std::shared_ptr<Loan> given;  ///< To small parts. The large ones hold it too.
  };

  /// For a `Tiny`.
  Node(DType dtype, int64_t size, uint16_t tinyBytes);

  // These need the lock.
  Sharing& sharing();
  bool isViewing() const { return host() == nullptr && sharing_ && sharing_->view; }
  void keepOnHost(BufferPtr buffer);
  BufferPtr copyToHost();  ///< It returns the view that it lets go of.

  // scripts/gdb_printers.py finds these three by their places, and a view at the start of the last.
  std::atomic<const HostBuffer*> host_ = nullptr;
  std::shared_ptr<const Expression> expression_;
  std::unique_ptr<Sharing> sharing_;

  const DType dtype_;
  bool isBareNumber_ = false;
  const uint16_t tinyBytes_ = 0;  ///< It counts these as in use, since a `Tiny` buffer doesn't.
  std::atomic<int> consumers_ = 0;
  const int64_t size_;

  mutable std::mutex mutex_;  ///< Guards `expression_`, `sharing_` and all below.
  BufferPtr hostBuffer_;      ///< Null, though `host_` is not, if the buffer is inside the node.
  BufferPtr deviceBuffer_;
  Backend* device_ = nullptr;
};

/// The engine's way into a Tensor.
struct TensorAccess {
  static Tensor make(const Shape& shape, NodePtr node) {
    const DType dtype = node->dtype();
    return {shape, dtype, std::move(node)};
  }

  /// Throws, naming `op`, if the tensor has no value.
  static const NodePtr& node(std::string_view op, const Tensor& x) {
    if (!x.node_) failUndefined(op);
    return x.node_;
  }

  static Tensor forReading(const Tensor& x) { return x.forReading(); }

  static uint64_t trace(const Tensor& x) { return x.trace_; }
  static void setTrace(Tensor& x, uint64_t trace) { x.trace_ = trace; }

 private:
  [[noreturn]] static void failUndefined(std::string_view op);
};

}  // namespace weft
