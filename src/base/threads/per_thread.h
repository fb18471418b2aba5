// State that belongs to a thread, and is safe to ask for until the thread's very end.
#pragma once

namespace weft {

/// This thread's one T, or null once that has been destroyed. A plain `thread_local` is destroyed
/// before static objects are, and their destructors may still run ops.
template <class T>
T* ofThisThread() {
  thread_local bool isGone = false;
  struct Holder {
    ~Holder() { isGone = true; }
    T value{};
  };
  if (isGone) return nullptr;
  thread_local Holder holder;
  return &holder.value;
}

}  // namespace weft
