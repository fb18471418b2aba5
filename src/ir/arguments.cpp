#include "ir/arguments.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace weft {
namespace {

[[noreturn]] void reject(std::string_view name, std::string_view wanted) {
  fail("runKernel", "attribute '{}' must be {}", name, wanted);
}

int64_t wholeNumber(std::string_view name, double number) {
  // Past 2^53 a double no longer holds every whole number.
  if (number != std::trunc(number) || std::abs(number) > 0x1p53) {
    reject(name, fmt::format("a whole number within ±2^53, but is {}", number));
  }
  return static_cast<int64_t>(number);
}

}  // namespace

Attr::Attr(std::string key, std::span<const int64_t> numbers)
    : Attr(std::move(key), std::vector<double>(numbers.begin(), numbers.end())) {}

Attr::Attr(std::string key, std::vector<double> numbers)
    : name(std::move(key)), value(std::move(numbers)) {}

Attr::Attr(std::string key, std::initializer_list<double> numbers)
    : Attr(std::move(key), std::vector(numbers)) {}

Attr::Attr(std::string key, std::string_view text)
    : name(std::move(key)), value(std::string(text)) {}

Attr::Attr(std::string key, DType dtype) : Attr(std::move(key), nameOf(dtype)) {}

Attrs::Attrs(std::initializer_list<Attr> attrs) : attrs_(attrs) {}

void Attrs::add(Attr attr) {
  std::erase_if(attrs_, [&](const Attr& other) { return other.name == attr.name; });
  attrs_.push_back(std::move(attr));
}

bool Attrs::has(std::string_view name) const {
  return std::ranges::find(attrs_, name, &Attr::name) != attrs_.end();
}

const Attr& Attrs::find(std::string_view name) const {
  const auto found = std::ranges::find(attrs_, name, &Attr::name);
  if (found == attrs_.end()) reject(name, "given");
  return *found;
}

double Attrs::number(std::string_view name) const {
  const auto& value = find(name).value;
  const auto* list = std::get_if<std::vector<double>>(&value);
  const auto* number =
      list != nullptr && list->size() == 1 ? list->data() : std::get_if<double>(&value);
  if (number == nullptr) reject(name, "a number");
  return *number;
}

int64_t Attrs::integer(std::string_view name) const { return wholeNumber(name, number(name)); }

double Attrs::number(std::string_view name, double fallback) const {
  return has(name) ? number(name) : fallback;
}

int64_t Attrs::integer(std::string_view name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}

std::vector<double> Attrs::numbers(std::string_view name) const {
  const auto* list = std::get_if<std::vector<double>>(&find(name).value);
  return list != nullptr ? *list : std::vector{number(name)};
}

std::vector<int64_t> Attrs::integers(std::string_view name) const {
  std::vector<int64_t> list;
  for (const double number : numbers(name)) list.push_back(wholeNumber(name, number));
  return list;
}

bool Attrs::flag(std::string_view name) const { return has(name) && number(name) != 0; }

const std::string& Attrs::text(std::string_view name) const {
  const auto* text = std::get_if<std::string>(&find(name).value);
  if (text == nullptr) reject(name, "a text");
  return *text;
}

std::string_view Attrs::text(std::string_view name, std::string_view fallback) const {
  return has(name) ? text(name) : fallback;
}

bool Attrs::isText(std::string_view name) const {
  return has(name) && std::holds_alternative<std::string>(find(name).value);
}

DType Attrs::dtype(std::string_view name) const { return dtypeNamed(text(name)); }

Array::Array(const Shape& lengths, HostBuffer&& stored)
    : Array(lengths, std::make_shared<HostBuffer>(std::move(stored))) {}

const HostBuffer& Array::host() const {
  if (buffer->host() == nullptr) fail("runKernel", "this array is on a device, not in main memory");
  return *buffer->host();
}

}  // namespace weft
