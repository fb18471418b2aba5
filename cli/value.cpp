#include "value.h"

#include <fmt/core.h>
#include <weft/create.h>
#include <weft/error.h>

#include <cmath>
#include <utility>

namespace weft::cli {
namespace {

Literal literalOf(const Value& value, std::string_view op) {
  if (const auto* number = std::get_if<double>(&value.content)) return *number;
  if (const auto* flag = std::get_if<bool>(&value.content)) return *flag;
  if (std::holds_alternative<DType>(value.content))
    throw Error(op, "a dtype stands where a tensor must");
  const auto* list = std::get_if<Value::List>(&value.content);
  if (list == nullptr) throw Error(op, "a [...] literal may hold only numbers, true and false");
  Literal::List items;
  for (const Value& item : *list) items.push_back(literalOf(item, op));
  return Literal(std::move(items));
}

}  // namespace

Tensor Value::toTensor(std::string_view op) const {
  const auto* computed = std::get_if<Tensor>(&content);
  return computed != nullptr ? *computed : tensor(literalOf(*this, op));
}

void Arguments::reject(size_t index, std::string_view wanted) const {
  throw Error(op_, fmt::format("argument {} must be {}", index + 1, wanted));
}

const Value& Arguments::at(size_t index) const {
  if (index >= values_.size()) throw Error(op_, fmt::format("argument {} is missing", index + 1));
  return values_[index];
}

template <class T>
T Arguments::get(size_t index, std::optional<T> otherwise, std::string_view wanted) const {
  if (index >= values_.size() && otherwise) return *otherwise;
  const auto* value = std::get_if<T>(&at(index).content);
  if (value == nullptr) reject(index, wanted);
  return *value;
}

int64_t Arguments::whole(const Value& value, size_t index) const {
  const auto* number = std::get_if<double>(&value.content);
  if (number == nullptr || *number != std::trunc(*number) || std::abs(*number) > 0x1p53) {
    reject(index, "made of whole numbers");
  }
  return static_cast<int64_t>(*number);
}

Tensor Arguments::tensor(size_t index) const { return at(index).toTensor(op_); }

Tensors Arguments::tensors(size_t index) const {
  Tensors list;
  for (const Value& item : get<Value::List>(index, {}, "a list of tensors"))
    list.push_back(item.toTensor(op_));
  return list;
}

double Arguments::number(size_t index, std::optional<double> otherwise) const {
  return get(index, otherwise, "a number");
}

int Arguments::integer(size_t index, std::optional<int> otherwise) const {
  const int64_t value = whole({number(index, otherwise)}, index);
  if (!std::in_range<int>(value)) reject(index, "within the range of int32");
  return static_cast<int>(value);
}

bool Arguments::flag(size_t index) const { return get<bool>(index, false, "true or false"); }

DType Arguments::dtype(size_t index, std::optional<DType> otherwise) const {
  return get(index, otherwise, "a dtype, such as 'int32'");
}

std::optional<uint64_t> Arguments::seed(size_t index) const {
  if (index >= values_.size()) return std::nullopt;
  return whole(at(index), index);
}

Axes Arguments::axes(size_t index) const {
  return index < values_.size() ? Axes(integers(index)) : Axes();
}

std::vector<int64_t> Arguments::integers(size_t index, bool optional) const {
  if (optional && index >= values_.size()) return {};
  const auto* list = std::get_if<Value::List>(&at(index).content);
  if (list == nullptr) return {whole(at(index), index)};
  std::vector<int64_t> numbers;
  for (const Value& item : *list) numbers.push_back(whole(item, index));
  return numbers;
}

std::vector<std::array<int64_t, 2>> Arguments::pairs(size_t index) const {
  std::vector<std::array<int64_t, 2>> list;
  for (const Value& item : get<Value::List>(index, {}, "a list of pairs")) {
    const auto* pair = std::get_if<Value::List>(&item.content);
    if (pair == nullptr || pair->size() != 2) reject(index, "a list of pairs");
    list.push_back({whole(pair->front(), index), whole(pair->back(), index)});
  }
  return list;
}

}  // namespace weft::cli
