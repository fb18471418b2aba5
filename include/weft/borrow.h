// Computing from a program's own memory, and into it.
#pragma once

#include <weft/tensor.h>

namespace weft {

namespace detail {
class Borrow;
}  // namespace detail

/// A tensor whose elements are in the caller's memory, which must neither change nor go while this
/// object lives. When it ends, whatever still needs that memory gets a copy first.
class Borrowed : public Tensor {
 public:
  /// What `borrow` calls.
  Borrowed(const void* first, DType dtype, const Shape& shape, std::span<const int64_t> strides);

  /// A move takes the borrow along. A copy is a tensor like any other, and doesn't prolong it.
  Borrowed(Borrowed&& other) noexcept;
  Borrowed(const Borrowed& other);
  Borrowed& operator=(Borrowed other) noexcept;
  using Tensor::operator=;
  ~Borrowed();

 private:
  std::unique_ptr<detail::Borrow> borrow_;
};

/// The elements at `first` as a tensor of their own dtype, with no copy. `strides` are the
/// distances in elements between neighbours along each axis, and by default those of row-major
/// order.
template <Element T>
[[nodiscard]] Borrowed borrow(const T* first, const Shape& shape, const PerAxis& strides = {}) {
  return {first, kDTypeOf<T>, shape, strides};
}

namespace detail {
void copyTo(const Tensor& x, void* out, size_t size, DType dtype, std::span<const int64_t> strides);
}  // namespace detail

/// Computes x into the caller's memory, converted as by `cast`, which saturates. `out` has exactly
/// as many elements as x. With `strides` it may have more, and starts at the lowest that is
/// written.
template <Element T, size_t Extent>
void copyTo(const Tensor& x, std::span<T, Extent> out, const PerAxis& strides = {}) {
  detail::copyTo(x, out.data(), out.size(), kDTypeOf<T>, strides);
}

}  // namespace weft
