// A list that needs no allocation while it is short.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <iterator>
#include <span>
#include <vector>

namespace weft {

/// Up to `Inline` elements are inside it, and a longer list is on the heap.
template <class T, size_t Inline>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() = default;
  SmallVector(std::initializer_list<T> items) : SmallVector(std::span(items)) {}
  template <class List>
    requires std::is_convertible_v<const List&, std::span<const T>>
  SmallVector(const List& items) {
    for (const T& item : std::span<const T>(items)) push_back(item);
  }
  SmallVector(size_t count, const T& item) { resize(count, item); }

  size_t size() const { return spilled_.empty() ? size_ : spilled_.size(); }
  bool empty() const { return size() == 0; }
  T* data() { return spilled_.empty() ? inline_.data() : spilled_.data(); }
  const T* data() const { return spilled_.empty() ? inline_.data() : spilled_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  void push_back(T item) {
    if (spilled_.empty() && size_ < Inline) {
      inline_[size_++] = std::move(item);
      return;
    }
    if (spilled_.empty()) {
      spilled_.reserve(2 * Inline);
      std::ranges::move(inline_, std::back_inserter(spilled_));
      size_ = 0;
    }
    spilled_.push_back(std::move(item));
  }

  void pop_back() {
    if (!spilled_.empty()) return spilled_.pop_back();
    inline_[--size_] = T();
  }

  void resize(size_t count, const T& item = T()) {
    while (size() > count) pop_back();
    while (size() < count) push_back(item);
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::ranges::equal(a, b);
  }

 private:
  size_t size_ = 0;  // Of the part inside, which is 0 once it has spilled.
  std::array<T, Inline> inline_{};
  std::vector<T> spilled_;
};

}  // namespace weft
