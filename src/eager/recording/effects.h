// What a function does beside computing on its arguments. While `compile` traces one, that is
// written down here, to happen on each call.
#pragma once

#include <weft/variable.h>

#include "base/fail.h"
#include "eager/recording/recorder.h"

namespace weft {

class Effects {
 public:
  /// Null unless this thread's ops are being traced for `compile`.
  static Effects* current() {
    return current_ != nullptr && current_->recorder_ == Recorder::current() ? current_ : nullptr;
  }

  /// The variable's value at this point of a call.
  virtual Tensor read(const Variable& variable) = 0;
  virtual void assign(const Variable& variable, const Tensor& value) = 0;

  /// For `bareNumberOf`. A trace that has asked holds only for the same answer.
  virtual std::optional<ExactNumber> numberBehind(const Tensor& x) = 0;

  /// A tensor that `source` gives afresh before each call.
  virtual Tensor addSource(const ir::TensorType& type, std::function<Tensor()> source) = 0;

  /// It is run after each call that succeeds.
  virtual void addAction(std::function<void()> action) = 0;

  /// The trace is used only while this holds.
  virtual void addGuard(std::function<bool()> holds) = 0;

  /// It is told whether the trace and its first call succeeded. The last to be added is told first.
  virtual void addCleanup(std::function<void(bool succeeded)> cleanup) = 0;

  Effects(const Effects&) = delete;
  Effects& operator=(const Effects&) = delete;

 protected:
  /// It belongs to the recorder that is current.
  Effects() : recorder_(Recorder::current()), previous_(std::exchange(current_, this)) {}
  ~Effects() { current_ = previous_; }

 private:
  static inline thread_local Effects* current_ = nullptr;
  const Recorder* recorder_;
  Effects* previous_;
};

/// For what no trace can repeat. `action` is as in "makes a variable".
inline void refuseIfCompiling(std::string_view action) {
  if (Effects::current() != nullptr) fail("compile", "the function {}; do that outside it", action);
}

}  // namespace weft
