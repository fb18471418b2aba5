#include "value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/error.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "expression.h"

namespace weft::cli {
namespace {

/// Whether it is an integer that a double might round.
bool needsInt64(ExactNumber number) {
  return number.isInt64() && std::abs(number.nearest()) >= 0x1p53;
}

bool isAllWhole(const Value& value) {
  if (const auto* list = std::get_if<Value::List>(&value.content))
    return std::ranges::all_of(*list, isAllWhole);
  if (const auto* json = std::get_if<Value::Json>(&value.content))
    return json->exact.dtype() == DType::int64;
  const auto* number = std::get_if<ExactNumber>(&value.content);
  return number == nullptr || number->isInt64();
}

std::string choicesAmong(const NamedTensors& fields) {
  constexpr size_t kMostShown = 12;
  std::vector<std::string> names;
  for (const auto& [name, x] : fields) {
    names.push_back(isName(name) ? "." + name : fmt::format("['{}']", name));
  }
  std::ranges::sort(names);
  const std::string last = names.size() > kMostShown
                               ? fmt::format("{} more", names.size() - kMostShown + 1)
                               : names.back();
  names.resize(std::min(names.size(), kMostShown) - 1);
  return fmt::format("{} or {}", fmt::join(names, ", "), last);
}

Literal literalOf(const Value& value, std::string_view op) {
  if (const auto* number = std::get_if<ExactNumber>(&value.content)) {
    return needsInt64(*number) ? Literal(number->toInt64()) : Literal(number->nearest());
  }
  if (const auto* flag = std::get_if<bool>(&value.content)) return *flag;
  if (const auto* text = std::get_if<std::string>(&value.content)) {
    throw Error(op, fmt::format("the text '{}' stands where a tensor must", *text));
  }
  if (const auto* fields = std::get_if<Value::Fields>(&value.content)) {
    if (fields->tensors.empty())
      throw Error(op, fmt::format("there is nothing among {}", fields->what));
    throw Error(op, fmt::format("one of {} must be chosen, with {}", fields->what,
                                choicesAmong(fields->tensors)));
  }
  if (std::holds_alternative<Tensor>(value.content) ||
      std::holds_alternative<Value::Json>(value.content)) {
    throw Error(op, "a [...] literal may hold only numbers, true and false; stack joins tensors");
  }
  const auto* list = std::get_if<Value::List>(&value.content);
  if (list == nullptr) throw Error(op, "null stands where a tensor must");
  Literal::List items;
  items.reserve(list->size());
  for (const Value& item : *list) items.push_back(literalOf(item, op));
  return Literal(std::move(items));
}

}  // namespace

Tensor Value::toTensor(std::string_view op, std::optional<DType> dtype) const {
  if (const auto* number = std::get_if<ExactNumber>(&content); number != nullptr && !dtype) {
    // Bare, so that it meets an integer exactly.
    return needsInt64(*number) ? Tensor(number->toInt64()) : Tensor(number->nearest());
  }
  if (const auto* json = std::get_if<Json>(&content)) {
    const bool takesDType = dtype == DType::float64 || (dtype && isAllWhole(*this));
    return takesDType ? cast(json->exact, *dtype) : json->alone;
  }
  const Value value = unwrapped();
  const auto* computed = std::get_if<Tensor>(&value.content);
  return computed != nullptr ? *computed : tensor(literalOf(value, op), dtype);
}

Value Value::unwrapped() const {
  const auto* fields = std::get_if<Fields>(&content);
  return fields != nullptr && fields->tensors.size() == 1 ? Value{fields->tensors.front().tensor}
                                                          : *this;
}

void Arguments::reject(size_t index, std::string_view wanted) const {
  throw Error(op_, fmt::format("argument {} must be {}", index + 1, wanted));
}

void Arguments::expectNoMore() const {
  if (values_.size() <= asked_) return;
  throw Error(
      op_, fmt::format("it was given {} arguments, but takes at most {}", values_.size(), asked_));
}

bool Arguments::has(size_t index) {
  asked_ = std::max(asked_, index + 1);
  return index < values_.size() && !std::holds_alternative<Value::Null>(values_[index].content);
}

bool Arguments::isText(size_t index) {
  return has(index) && std::holds_alternative<std::string>(values_[index].content);
}

const Value& Arguments::at(size_t index) {
  if (!has(index)) throw Error(op_, fmt::format("argument {} is missing", index + 1));
  return values_[index];
}

template <class T>
const T& Arguments::get(size_t index, std::string_view wanted) {
  const auto* value = std::get_if<T>(&at(index).content);
  if (value == nullptr) reject(index, wanted);
  return *value;
}

Value::List Arguments::items(size_t index) {
  const auto* list = std::get_if<Value::List>(&at(index).content);
  return list != nullptr ? *list : Value::List{at(index)};
}

int64_t Arguments::whole(const Value& value, size_t index) const {
  const auto* number = std::get_if<ExactNumber>(&value.content);
  if (number == nullptr || !number->isInt64() || std::abs(number->nearest()) > 0x1p53) {
    reject(index, "made of whole numbers");
  }
  return number->toInt64();
}

void Arguments::expectWhole(const Value& value, size_t index) const {
  if (const auto* list = std::get_if<Value::List>(&value.content)) {
    for (const Value& item : *list) expectWhole(item, index);
  } else if (std::holds_alternative<ExactNumber>(value.content)) {
    whole(value, index);
  }
}

Tensor Arguments::tensorOf(const Value& value) const {
  const Tensor x = value.toTensor(op_);
  if (std::holds_alternative<Tensor>(value.content)) {
    const bool isInteger = nameOf(x.dtype()).find("int") != std::string_view::npos;
    return isInteger && reading_.integers ? cast(x, *reading_.integers) : x;
  }
  if (!reading_.written || x.dtype() == DType::boolean) return x;
  return value.toTensor(op_, isAllWhole(value) && reading_.integers != DType::float64
                                 ? reading_.written
                                 : DType::float64);
}

Tensor Arguments::tensor(size_t index, std::optional<DType> dtype) {
  return dtype ? at(index).toTensor(op_, dtype) : tensorOf(at(index));
}

Tensors Arguments::tensors(size_t index) {
  Tensors list;
  for (const Value& item : get<Value::List>(index, "a list of tensors"))
    list.push_back(tensorOf(item));
  return list;
}

Tensor Arguments::indices(size_t index) {
  expectWhole(at(index), index);
  return at(index).toTensor(op_, DType::int32);
}

ExactNumber Arguments::exactNumber(size_t index) { return get<ExactNumber>(index, "a number"); }

Literal Arguments::literal(size_t index) { return literalOf({exactNumber(index)}, op_); }

int Arguments::integer(size_t index) {
  const int64_t value = whole({exactNumber(index)}, index);
  if (!std::in_range<int>(value)) reject(index, "within the range of int32");
  return static_cast<int>(value);
}

int64_t Arguments::largeInteger(size_t index) { return whole(at(index), index); }

bool Arguments::flag(size_t index) { return get<bool>(index, "true or false"); }

const std::string& Arguments::text(size_t index) {
  return get<std::string>(index, "text in quotes");
}

DType Arguments::dtype(size_t index) {
  return dtypeNamed(get<std::string>(index, "a dtype, such as 'int32'"));
}

const std::string& Arguments::choice(size_t index,
                                     std::initializer_list<std::string_view> choices) {
  if (std::ranges::find(choices, text(index)) == choices.end()) {
    reject(index, fmt::format("'{}'", fmt::join(choices.begin(), choices.end(), "' or '")));
  }
  return text(index);
}

std::vector<double> Arguments::numbers(size_t index) {
  std::vector<double> list;
  for (const Value& item : items(index)) {
    if (!std::holds_alternative<ExactNumber>(item.content)) reject(index, "made of numbers");
    list.push_back(std::get<ExactNumber>(item.content).nearest());
  }
  return list;
}

std::vector<int64_t> Arguments::integers(size_t index) {
  std::vector<int64_t> list;
  for (const Value& item : items(index)) list.push_back(whole(item, index));
  return list;
}

std::vector<std::array<int64_t, 2>> Arguments::pairs(size_t index) {
  std::vector<std::array<int64_t, 2>> list;
  for (const Value& item : items(index)) {
    const auto* pair = std::get_if<Value::List>(&item.content);
    if (pair == nullptr || pair->size() != 2) reject(index, "a list of pairs");
    list.push_back({whole(pair->front(), index), whole(pair->back(), index)});
  }
  return list;
}

Padding Arguments::padding(size_t index) {
  if (isText(index)) return text(index);
  if (std::holds_alternative<Value::List>(at(index).content)) return pairs(index);
  return integer(index);
}

}  // namespace weft::cli
