#include "formats/tfjs/graph/graph_def.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace weft::tfjs {
namespace {

std::string attributeSubject(std::string_view key) { return fmt::format("attribute '{}'", key); }

int64_t wholeNumber(std::string_view key, double number) {
  if (number != std::floor(number)) fail(attributeSubject(key), "{} is not a whole number", number);
  return detail::saturate<int64_t>(number);
}

}  // namespace

const Attribute& NodeDef::operator[](std::string_view key) const {
  static const Attribute kMissing;
  const auto found = attributes.find(key);
  return found != attributes.end() ? found->second : kMissing;
}

double NodeDef::number(std::string_view key, std::optional<double> fallback) const {
  const std::vector<double>& numbers = (*this)[key].numbers;
  if (numbers.size() == 1) return numbers[0];
  if (!fallback || attributes.contains(key)) fail(attributeSubject(key), "it must be one number");
  return *fallback;
}

int64_t NodeDef::integer(std::string_view key, std::optional<int64_t> fallback) const {
  return wholeNumber(key, number(key, fallback));
}

int NodeDef::int32(std::string_view key, std::optional<int> fallback) const {
  const int64_t given = integer(key, fallback);
  if (!std::in_range<int>(given)) fail(attributeSubject(key), "{} is past 32 bits", given);
  return static_cast<int>(given);
}

bool NodeDef::flag(std::string_view key, bool fallback) const {
  return number(key, fallback ? 1 : 0) != 0;
}

std::string NodeDef::text(std::string_view key, std::optional<std::string_view> fallback) const {
  const std::vector<std::string>& texts = (*this)[key].texts;
  if (texts.size() == 1) return texts[0];
  if (!fallback || !texts.empty()) fail(attributeSubject(key), "it must be one string");
  return std::string(*fallback);
}

DType NodeDef::dtype(std::string_view key, std::optional<DType> fallback) const {
  if (const std::optional<DType> given = (*this)[key].dtype) return *given;
  if (attributes.contains(key)) throw Unsupported(attributeSubject(key), "Weft has no such dtype");
  if (!fallback) fail(attributeSubject(key), "it must be a dtype");
  return *fallback;
}

std::string NodeDef::word(std::string_view key,
                          std::initializer_list<std::string_view> known) const {
  const std::string given = text(key, *known.begin());
  std::string lower = lowerCase(given);
  if (std::ranges::count(known, lower) == 0) refuseAttribute(key, given);
  return lower;
}

std::vector<int64_t> NodeDef::integers(std::string_view key) const {
  std::vector<int64_t> list;
  for (const double each : (*this)[key].numbers) list.push_back(wholeNumber(key, each));
  return list;
}

std::string NodeDef::subject() const { return fmt::format("node '{}' ({})", name, op); }

void refuseAttribute(std::string_view key, std::string_view value) {
  throw Unsupported(attributeSubject(key), fmt::format("'{:.80}' is not supported", value));
}

std::string lowerCase(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return text;
}

std::string_view nodeNameIn(std::string_view input) {
  if (input.starts_with('^')) input.remove_prefix(1);
  return input.substr(0, input.find(':'));
}

}  // namespace weft::tfjs
