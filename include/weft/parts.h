// Finding the tensors inside the arguments and results of a function, for `compile`.
#pragma once

#include <weft/variable.h>

#include <tuple>

namespace weft::detail {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, class... Fields>
constexpr size_t fieldCount() {
  if constexpr (requires { T{Fields()..., AnyField()}; }) {
    return fieldCount<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// References to the fields of a plain struct.
template <class T>
auto fieldsOf(T& value) {
  constexpr size_t kCount = fieldCount<T>();
  static_assert(kCount >= 1 && kCount <= 6, "weft: compile takes structs of one to six fields");
  if constexpr (kCount == 1) {
    auto& [a] = value;
    return std::tie(a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (kCount == 5) {
    auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else {
    auto& [a, b, c, d, e, f] = value;
    return std::tie(a, b, c, d, e, f);
  }
}

template <class T>
void appendBytes(std::string& text, const T& number) {
  text.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

/// Calls `onTensor` for each tensor in a value, and `onNumber` for the numbers that say all else.
template <class T, class OnTensor, class OnNumber>
void forEachPart(T& value, const OnTensor& onTensor, const OnNumber& onNumber) {
  using Plain = std::remove_const_t<T>;
  const auto each = [&](auto&... parts) { (forEachPart(parts, onTensor, onNumber), ...); };
  if constexpr (std::same_as<T, Tensor>) {
    onTensor(value);
  } else if constexpr (std::same_as<Plain, Variable>) {
    onNumber(value.id());
  } else if constexpr (Number<Plain> || std::is_enum_v<Plain>) {
    onNumber(value);
  } else if constexpr (std::same_as<Plain, Shape> || requires(Plain list) { list.clear(); }) {
    onNumber(value.size());
    for (auto& part : value) each(part);
  } else if constexpr (requires { value.has_value(); }) {
    onNumber(value.has_value());
    if (value) each(*value);
  } else if constexpr (requires { std::tuple_size<Plain>::value; }) {
    std::apply(each, value);
  } else if constexpr (std::is_aggregate_v<Plain>) {
    std::apply(each, fieldsOf(value));
  } else {
    static_assert(std::is_aggregate_v<Plain>,
                  "weft: a function to compile must take and give tensors, variables, numbers and "
                  "strings, or containers, tuples and plain structs of them");
  }
}

/// Takes the tensors out of a value, and appends the rest of it to a text.
template <class T>
Tensors takeTensors(T& value, std::string& rest) {
  Tensors tensors;
  forEachPart(
      value, [&](Tensor& x) { tensors.push_back(std::exchange(x, Tensor())); },
      [&](const auto& number) { appendBytes(rest, number); });
  return tensors;
}

/// Puts as many back in their places.
template <class T>
void putTensors(T& value, Tensors tensors) {
  auto next = tensors.begin();
  forEachPart(
      value, [&](Tensor& x) { x = std::move(*next++); }, [](const auto& /*number*/) {});
}

}  // namespace weft::detail
