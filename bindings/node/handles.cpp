#include "handles.h"

#include <weft/runtime.h>

#include "base/fail.h"
#include "models/run_queue.h"

namespace weft::addon {

int32_t Handles::add(Tensor&& tensor) {
  if (free_.empty()) {
    slots_.emplace_back();
    free_.push_back(static_cast<int32_t>(slots_.size() - 1));
  }
  const int32_t handle = free_.back();
  Slot& slot = slots_[handle];
  if (!slot.isUnsettled) unsettled_.push_back(handle);
  slot.isUnsettled = true;
  slot.isHeld = true;
  *slot.tensor = std::move(tensor);
  free_.pop_back();
  return handle;
}

void Handles::check(int64_t handle) const {
  if (handle < 0 || handle >= std::ssize(slots_) || !slots_[handle].isHeld) {
    fail("weft-node", "no tensor has the handle {}", handle);
  }
}

Tensor& Handles::operator[](int64_t handle) const {
  check(handle);
  if (slots_[handle].error) std::rethrow_exception(slots_[handle].error);
  return *slots_[handle].tensor;
}

Tensor& Handles::retire(int32_t handle) {
  check(handle);
  slots_[handle].isHeld = false;
  if (slots_[handle].error) slots_[handle].error = nullptr;
  return *slots_[handle].tensor;
}

void Handles::recycle(int32_t handle) {
  *slots_[handle].tensor = {};
  free_.push_back(handle);
}

void Handles::blameMissing(const std::exception_ptr& error) {
  for (Slot& slot : slots_) {
    if (slot.isHeld && !slot.tensor->defined() && !slot.error) slot.error = error;
  }
}

void Handles::settle() {
  Tensors tensors;
  for (const int32_t handle : unsettled_) {
    Slot& slot = slots_[handle];
    slot.isUnsettled = false;
    if (slot.tensor->defined() && !RunQueue::hasFailed(*slot.tensor))
      tensors.push_back(*slot.tensor);
  }
  unsettled_.clear();
  eval(tensors);
}

}  // namespace weft::addon
