// Tensors from values written in braces.
#include <weft/create.h>

#include <algorithm>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/deferral/deferral.h"

namespace weft {
namespace {

const Literal::List* listIn(const Literal& literal) {
  return std::get_if<Literal::List>(&literal.value());
}

/// The shape that the first entry at each depth implies.
Shape shapeOf(const Literal& literal) {
  Shape shape;
  for (const auto* list = listIn(literal); list != nullptr;
       list = list->empty() ? nullptr : listIn(list->front())) {
    shape.append(std::ssize(*list));
  }
  return shape;
}

void flatten(const Literal& literal, const Shape& shape, int depth,
             std::vector<const Literal::Value*>& leaves) {
  const auto* list = listIn(literal);
  if (list == nullptr && depth == shape.rank()) return leaves.push_back(&literal.value());
  if (list == nullptr || depth == shape.rank() || std::ssize(*list) != shape[depth]) {
    fail("tensor",
         "the lists are ragged: the first imply shape {}, but another at depth {} differs", shape,
         depth);
  }
  for (const Literal& item : *list) flatten(item, shape, depth + 1, leaves);
}

DType naturalDType(const Literal::Value& leaf) {
  if (std::holds_alternative<bool>(leaf)) return DType::boolean;
  if (std::holds_alternative<std::string>(leaf)) return DType::string;
  return std::holds_alternative<std::complex<float>>(leaf) ? DType::complex64 : DType::float32;
}

template <class T>
T convert(const Literal::Value& leaf) {
  if constexpr (std::same_as<T, std::string> || std::same_as<T, std::complex<float>>) {
    if (const auto* same = std::get_if<T>(&leaf)) return *same;
  }
  if constexpr (!std::same_as<T, std::string>) {
    if (const auto* number = std::get_if<double>(&leaf)) return fromDouble<T>(*number);
    if (const auto* whole = std::get_if<int64_t>(&leaf)) return toElement<T>(*whole);
    if (const auto* flag = std::get_if<bool>(&leaf)) return fromDouble<T>(*flag ? 1 : 0);
  }
  fail("tensor", "a {} value can't stand in a {} tensor", naturalDType(leaf), kDTypeOf<T>);
}

}  // namespace

Tensor::Tensor(std::initializer_list<Literal> values) : Tensor(tensor(Literal(values))) {}

Tensor tensor(const Literal& values, const Shape& shape, std::optional<Choice<DType>> dtype) {
  const Shape written = shapeOf(values);
  if (written.rank() > 1 && written != shape) {
    fail("tensor", "the lists have shape {}, not {}", written, shape);
  }
  std::vector<const Literal::Value*> leaves;
  flatten(values, written, 0, leaves);
  DType highest = leaves.empty() ? DType::float32 : DType::boolean;
  for (const auto* leaf : leaves) highest = promote(highest, naturalDType(*leaf));

  HostBuffer buffer(dtype.value_or(highest), std::ssize(leaves));
  withElementType(buffer.dtype(), [&]<class T>(const T&) {
    std::ranges::transform(leaves, buffer.data<T>(),
                           [](const auto* leaf) { return convert<T>(*leaf); });
  });
  return tensor(std::move(buffer), shape);
}

Tensor tensor(const Literal& values, std::optional<Choice<DType>> dtype) {
  return tensor(values, shapeOf(values), dtype);
}

Tensor scalar(const Literal& value, std::optional<Choice<DType>> dtype) {
  if (listIn(value) != nullptr) fail("scalar", "it takes one value, not a list");
  return tensor(value, dtype);
}

Tensor detail::exactlyAs(DType dtype, const Literal& values) {
  std::vector<const Literal::Value*> leaves;
  flatten(values, shapeOf(values), 0, leaves);
  const bool isExact = std::ranges::all_of(leaves, [&](const auto* leaf) {
    const auto* number = std::get_if<double>(leaf);
    if (number == nullptr) return false;
    return dtype == DType::boolean ? *number == 0 || *number == 1
                                   : *number == fromDouble<int32_t>(*number);
  });
  return isExact ? tensor(values, dtype) : tensor(values);
}

Tensor detail::convert(HostBuffer&& numbers, const Shape& shape, DType dtype) {
  if (dtype == DType::string) fail("tensor", "numbers can't stand in a string tensor");
  Tensor converted = tensor(std::move(numbers), shape).cast(dtype);
  compute(TensorAccess::node("tensor", converted));  // Or it would keep the numbers too.
  return converted;
}

void detail::failToFitInt32(const std::string& number) {
  fail("tensor", "{} doesn't fit in int32", number);
}

}  // namespace weft
