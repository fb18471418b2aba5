// Ops that make tensors. They copy the caller's data, unless it is moved to them.
#pragma once

#include <weft/buffer.h>
#include <weft/tensor.h>

#include <iterator>
#include <optional>
#include <utility>

namespace weft {

/// A tensor from nested braces. Numbers are float32 unless `dtype` says otherwise.
/// With a `shape`, the values may also be one flat list.
Tensor tensor(const Literal& values, std::optional<Choice<DType>> dtype = {});
Tensor tensor(const Literal& values, const Shape& shape, std::optional<Choice<DType>> dtype = {});

/// A tensor of rank 0.
Tensor scalar(const Literal& value, std::optional<Choice<DType>> dtype = {});

/// A tensor that takes over a buffer, with no copy.
Tensor tensor(HostBuffer&& buffer, const Shape& shape);

namespace detail {
[[noreturn]] void failToFitInt32(const std::string& number);
Tensor convert(HostBuffer&& numbers, const Shape& shape, DType dtype);

template <class T, class Values>
Tensor convertFrom(const Values& values, const Shape& shape, DType dtype) {
  HostBuffer numbers(kDTypeOf<T>, static_cast<int64_t>(std::size(values)));
  T* out = numbers.data<T>();
  for (const auto value : values) *out++ = saturate<T>(value);
  return convert(std::move(numbers), shape, dtype);
}

template <class Values>
using ValueOf =
    typename std::iterator_traits<decltype(std::begin(std::declval<const Values&>()))>::value_type;
}  // namespace detail

/// A vector, span or array of numbers, bools, `std::complex<float>` or `std::string`.
template <class Values>
concept Sequence =
    (Number<detail::ValueOf<Values>> ||
     Element<detail::ValueOf<Values>>)&&!std::is_convertible_v<const Values&, std::string_view>;

/// A tensor from a sequence in row-major order. Any real type gives float32, and any integer type
/// int32; an integer that doesn't fit is an error.
template <Sequence Values>
Tensor tensor(const Values& values, const Shape& shape) {
  using From = detail::ValueOf<Values>;
  using To = DefaultElement<From>;
  HostBuffer buffer(kDTypeOf<To>, static_cast<int64_t>(std::size(values)));
  To* out = buffer.data<To>();
  for (const auto& value : values) {
    if constexpr (std::integral<From> && !std::same_as<From, DefaultElement<From>>) {
      if (!std::in_range<int32_t>(+value)) detail::failToFitInt32(std::to_string(value));
    }
    *out++ = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
  return tensor(std::move(buffer), shape);
}

/// The same, cast to another dtype.
template <Sequence Values>
Tensor tensor(const Values& values, const Shape& shape, Choice<DType> dtype) {
  using From = detail::ValueOf<Values>;
  if constexpr (Number<From> && !std::same_as<From, DefaultElement<From>>) {
    // Directly: through float32 a large whole number would be rounded, and through int32 refused.
    if (dtype != kDTypeOf<DefaultElement<From>>) {
      if constexpr (Element<From>) {
        return detail::convertFrom<From>(values, shape, dtype);
      } else if (std::integral<From> && (std::is_signed_v<From> || dtype == DType::int64)) {
        return detail::convertFrom<int64_t>(values, shape, dtype);
      } else {
        return detail::convertFrom<double>(values, shape, dtype);
      }
    }
  }
  return tensor(values, shape).cast(dtype);
}

/// A tensor of rank 1 from a sequence.
template <Sequence Values>
Tensor tensor(const Values& values, std::optional<Choice<DType>> dtype = {}) {
  const Shape shape{static_cast<int64_t>(std::size(values))};
  return dtype ? tensor(values, shape, *dtype) : tensor(values, shape);
}

namespace detail {
Tensor takeOver(std::shared_ptr<const void> owner, const void* elements, DType dtype, int64_t size,
                const Shape& shape);
}

/// The same from a vector that is given up. If the dtype is that of T, there is no copy.
template <Element T>
  requires(!std::same_as<T, bool>)
Tensor tensor(std::vector<T>&& values, const Shape& shape,
              Choice<DType> dtype = kDTypeOf<DefaultElement<T>>) {
  if (dtype != kDTypeOf<T>) return tensor(std::as_const(values), shape, dtype);
  const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
  return detail::takeOver(owner, owner->data(), dtype, std::ssize(*owner), shape);
}
template <Element T>
  requires(!std::same_as<T, bool>)
Tensor tensor(std::vector<T>&& values, std::optional<Choice<DType>> dtype = {}) {
  const Shape shape{static_cast<int64_t>(values.size())};
  return tensor(std::move(values), shape, dtype.value_or(kDTypeOf<DefaultElement<T>>));
}

#include <weft/ops/create.def>

/// The two coordinates of each point of a grid. The elements of x run across if `indexing` is "xy",
/// and down if it is "ij".
std::array<Tensor, 2> meshgrid(const Tensor& x, const Tensor& y, std::string_view indexing = "xy");

}  // namespace weft
