// The short cut for a row on a few elements, with nothing to promote, stretch, record or time.
#pragma once

#include "backends/cpu/elementwise/small_program.h"
#include "eager/backends.h"
#include "eager/deferral/policy.h"
#include "eager/profiler.h"
#include "eager/recording/recorder.h"
#include "eager/recording/tape.h"

namespace weft {

/// All that can be known in advance of a row on operands of one dtype.
class SmallRow {
 public:
  /// The dtype is bool, int32 or float32. It throws if the row refuses that.
  static const SmallRow& of(Op op, DType dtype) {
    auto& known = table_[static_cast<size_t>(op)][static_cast<size_t>(dtype)];
    const SmallRow* row = known.load(std::memory_order_acquire);
    return row != nullptr ? *row : prepare(known, op, dtype);
  }

  /// For tests, which change the SIMD target that the programs were made for. No op may be running.
  static void forgetAll();

  /// Whether `program` is what the row comes to on this backend.
  bool runsOn(const Backend& backend) const {
    if (&backend != backend_) return false;
    for (const ir::OpType* part : parts_) {
      if (part->isOverridden.load(std::memory_order_relaxed)) return false;
    }
    return true;
  }

  const cpu::SmallProgram& program() const { return program_; }
  DType result() const { return result_; }

 private:
  using Value = cpu::SmallProgram::Value;
  using Entry = std::atomic<const SmallRow*>;

  SmallRow(Op op, DType dtype);
  [[gnu::cold]] static const SmallRow& prepare(Entry& entry, Op op, DType dtype);

  /// Adds a row's primitives to the program. It gives nothing if an operand would need a cast.
  std::optional<Value> expand(Op op, std::span<const Value> operands);

  /// Its rows are never freed: ops may run during exit.
  static inline constinit std::array<std::array<Entry, 3>, kOpCount> table_{};

  const Backend* backend_ = nullptr;      ///< The CPU, or null if the row has no program.
  std::vector<const ir::OpType*> parts_;  ///< The row, and those that it is made of.
  DType result_ = {};
  cpu::SmallProgram program_;
};

/// The dtype that an operand has when nothing is to be promoted, given that of the last.
constexpr DType plainDType(Op op, size_t operand, DType last) {
  return op == Op::where && operand == 0 ? DType::boolean : last;
}

/// One call by the short cut. It is a template so that its loops unroll.
template <size_t kCount>
class SmallCall {
 public:
  /// Returns whether the short cut applies.
  bool prepare(Op op, const std::array<const Tensor*, kCount>& operands) {
    const Backend& backend = currentBackend();
    const DType dtype = operands.back()->dtype();
    if (isProfiling() || Recorder::current() != nullptr) return false;
    if (!fitsInWord(dtype) || !takeOperands(op, operands, dtype)) return false;
    size_ = TensorAccess::node("op", *widest_)->size();
    if (size_ == 0 || size_ > cpu::SmallProgram::kMostElements) return false;
    row_ = &SmallRow::of(op, dtype);
    return row_->runsOn(backend) && isTooSmallToDefer(backend, size_);
  }

  Tensor run() const {
    auto [node, result] = Node::withBuffer(row_->result(), size_);
    row_->program().run(buffers_, *result);
    return TensorAccess::make(widest_->shape(), std::move(node));
  }

 private:
  /// They must be stored in main memory, and but for scalars have one shape.
  bool takeOperands(Op op, const std::array<const Tensor*, kCount>& operands, DType dtype) {
    widest_ = operands[0];
#pragma GCC unroll 3
    for (size_t i = 0; i < kCount; ++i) {
      const Tensor& x = *operands[i];
      if (!x.defined()) return false;
      buffers_[i] = TensorAccess::node("op", x)->host();
      const DType plain = kCount == kMaxOperands ? plainDType(op, i, dtype) : dtype;
      if (buffers_[i] == nullptr || x.dtype() != plain || Tape::watches(x)) return false;
      if (i == 0 || x.rank() == 0) continue;
      if (widest_->rank() != 0 && x.shape() != widest_->shape()) return false;
      widest_ = &x;
    }
    return true;
  }

  std::array<const HostBuffer*, kCount> buffers_;
  const Tensor* widest_ = nullptr;
  int64_t size_ = 0;
  const SmallRow* row_ = nullptr;
};

}  // namespace weft
