// The place where a tracer steps in, to write ops down instead of running them.
#pragma once

#include <utility>

#include "eager/deferral/deferral.h"
#include "eager/rules.h"
#include "ir/reduce/reduce.h"

namespace weft {

/// Each of its functions may decline, and the op then runs as it would have.
class Recorder {
 public:
  /// That of this thread, or null.
  static Recorder* current() { return current_; }

  /// Makes one current, or none, for as long as it lives.
  class Scope {
   public:
    explicit Scope(Recorder* recorder) : previous_(std::exchange(current_, recorder)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = previous_; }

   private:
    Recorder* previous_;
  };

  /// For `apply`.
  virtual bool recordOp(ir::OpRef op, TensorSpan inputs, Results& results) = 0;

  /// For `applyPrimitive`.
  virtual std::optional<Tensor> recordPrimitive(
      Op op, DType dtype, const Shape& shape, Operands operands,
      const std::shared_ptr<const UserFunction>& user) = 0;

  /// For a reduction of real terms that have the dtype it computes in.
  virtual std::optional<Tensor> recordReduction(const ir::ReducePlan& plan,
                                                const Tensor& terms) = 0;

 protected:
  ~Recorder() = default;

 private:
  static inline thread_local Recorder* current_ = nullptr;
};

}  // namespace weft
