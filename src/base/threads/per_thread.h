// State that belongs to a thread, and is safe to ask for until the thread's very end.
#pragma once

namespace weft {
namespace detail {

template <class T>
inline constinit thread_local T* madeForThisThread = nullptr;

template <class T>
[[gnu::cold, gnu::noinline]] T* makeForThisThread() {
  thread_local bool isGone = false;
  struct Holder {
    ~Holder() {
      isGone = true;
      madeForThisThread<T> = nullptr;
    }
    T value{};
  };
  if (isGone) return nullptr;
  thread_local Holder holder;
  return madeForThisThread<T> = &holder.value;
}

}  // namespace detail

/// This thread's one T, or null once that has been destroyed. A plain `thread_local` is destroyed
/// before static objects are, and their destructors may still run ops.
template <class T>
T* ofThisThread() {
  T* made = detail::madeForThisThread<T>;
  return made != nullptr ? made : detail::makeForThisThread<T>();
}

}  // namespace weft
