// What the prepare step of a kernel knows of one input.
#pragma once

#include "base/memory/weight.h"

namespace weft {

/// An input whose elements are the same at every run. For any other input it is null.
class Constant {
 public:
  Constant() = default;
  Constant(const HostBuffer* values) : buffer_(values) {}
  explicit Constant(const Weight& weight) : buffer_(&weight), weight_(&weight) {}

  explicit operator bool() const { return buffer_ != nullptr; }
  int64_t size() const { return buffer_->size(); }

  /// Hold them while you read them, and no longer than the prepare step. A weight may have to
  /// restore them, so look in the memo first.
  Weight::Elements elements() const {
    return weight_ != nullptr ? weight_->elements()
                              : Weight::Elements(Weight::Elements(), buffer_->host());
  }

  /// What is kept with it for the kernels that are prepared later.
  template <class T>
  T& memo() const {
    return weight_ != nullptr ? weight_->memo<T>() : detail::Memo::of<T>(*buffer_->host());
  }

  /// Null unless it is one, whose elements may give way to a packed copy.
  const Weight* weight() const { return weight_; }

 private:
  const Buffer* buffer_ = nullptr;
  const Weight* weight_ = nullptr;
};

}  // namespace weft
