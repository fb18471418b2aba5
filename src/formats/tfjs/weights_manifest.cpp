#include "formats/tfjs/weights_manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "base/fail.h"
#include "base/shape.h"
#include "formats/json/json.h"
#include "formats/tfjs/ordered_json.h"

namespace weft::manifest {
namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 4> kQuantizations{"", "uint8", "uint16", "float16"};

/// The parser would allocate for every level before anything could be refused.
void expectShallow(std::string_view text, std::string_view source) {
  constexpr int kMaxDepth = 256;  // A model's topology takes a few levels for each one inside it.
  int64_t depth = 0;
  bool isQuoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') isQuoted = !isQuoted;
    if (c == '\\') ++i;
    if (isQuoted) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kMaxDepth) {
      fail(source, "it nests past the limit of {} levels", kMaxDepth);
    }
  }
}

/// JavaScript writes half a surrogate pair, as a string that was cut may end in, and the parser
/// would refuse the whole file for it. It becomes the replacement character.
std::string withWholeCharacters(std::string_view given) {
  constexpr size_t kEscape = 6;
  constexpr unsigned kHigh = 0xD800;
  constexpr unsigned kLow = 0xDC00;
  std::string text(given);
  const auto isHalf = [&](size_t at, unsigned half) {
    if (at + kEscape > text.size() || text.compare(at, 2, "\\u") != 0) return false;
    unsigned unit = 0;
    std::from_chars(&text[at + 2], &text[at + kEscape], unit, 16);
    return (unit & 0xFC00) == half;
  };
  for (size_t i = text.find('\\'); i != std::string::npos; i = text.find('\\', i + 2)) {
    if (isHalf(i, kHigh) && isHalf(i + kEscape, kLow)) {
      i += kEscape;
    } else if (isHalf(i, kHigh) || isHalf(i, kLow)) {
      text.replace(i, kEscape, "\\ufffd");
    }
  }
  return text;
}

/// A part of the manifest, and what errors call it.
struct Part {
  const json& value;
  std::string subject;

  const json& get(const char* key, bool (json::*isRight)() const noexcept,
                  std::string_view type) const {
    const auto found = value.find(key);
    if (found == value.end() || !((*found).*isRight)()) {
      fail(subject, "it needs '{}', which must be {}", key, type);
    }
    return *found;
  }
  const json& list(const char* key) const { return get(key, &json::is_array, "an array"); }
  std::string text(const char* key) const { return get(key, &json::is_string, "a string"); }
  double number(const char* key) const { return get(key, &json::is_number, "a number"); }
};

Shape shapeOf(const Part& weight) {
  const json& lengths = weight.list("shape");
  if (lengths.size() > kMaxRank) {
    fail(weight.subject, "rank {} is past the limit of {}", lengths.size(), kMaxRank);
  }
  Shape shape;
  for (const json& each : lengths) {
    const double length = each.is_number() ? each.get<double>() : -1;
    if (length < 0 || length > kMaxElements || length != std::floor(length)) {
      fail(weight.subject, "its shape has {:.40}, which is not a whole number from 0 to 2^48",
           each.dump());
    }
    shape.append(static_cast<int64_t>(length));
  }
  checkedSize(weight.subject, shape);
  return shape;
}

void parseQuantization(const Part& quantization, Entry& entry) {
  const std::string name = quantization.text("dtype");
  const auto found = std::find(kQuantizations.begin() + 1, kQuantizations.end(), name);
  if (found == kQuantizations.end()) {
    fail(quantization.subject, "'{:.40}' is not one of uint8, uint16 and float16", name);
  }
  entry.quantization = static_cast<Quantization>(found - kQuantizations.begin());
  const bool isAffine = entry.quantization != Quantization::float16;
  if (entry.dtype != DType::float32 && (entry.dtype != DType::int32 || !isAffine)) {
    fail(quantization.subject, "{} can't be stored as {}", entry.dtype, name);
  }
  if (!isAffine) return;
  entry.scale = quantization.number("scale");
  entry.min = quantization.number("min");
}

Entry parseEntry(const Part& unnamed, std::string_view source) {
  Entry entry{unnamed.text("name")};
  const Part weight{unnamed.value, fmt::format("{}: weight '{}'", source, entry.name)};
  entry.shape = shapeOf(weight);
  const std::string dtype = weight.text("dtype");
  const auto* known = std::ranges::find(kWeightDTypes, dtype, nameOf);
  if (known == std::end(kWeightDTypes)) {
    fail(weight.subject, "dtype: '{}' is not one of bool, int32, float32, complex64 and string",
         dtype);
  }
  entry.dtype = *known;
  const auto quantization = weight.value.find("quantization");
  if (quantization != weight.value.end() && !quantization->is_null()) {
    parseQuantization({*quantization, weight.subject + ": quantization"}, entry);
  }
  return entry;
}

std::string parsePath(const json& value, std::string_view subject) {
  std::string text = value.is_string() ? value.get<std::string>() : "";
  const std::filesystem::path path = std::filesystem::path(text).lexically_normal();
  if (text.empty() || text.find('\0') != std::string::npos) {
    fail(subject, "{:.200} is not the path of a file inside the manifest's folder", value.dump());
  }
  if (path.is_absolute() || *path.begin() == "..") {
    fail(subject, "'{:.200}' is outside the manifest's folder", text);
  }
  return text;
}

OrderedJson formatEntry(const Entry& entry) {
  OrderedJson weight{{"name", entry.name},
                     {"shape", std::vector(entry.shape.begin(), entry.shape.end())},
                     {"dtype", nameOf(entry.dtype)}};
  if (entry.quantization == Quantization::none) return weight;
  OrderedJson& quantization = weight["quantization"];
  quantization["dtype"] = kQuantizations.at(static_cast<size_t>(entry.quantization));
  if (entry.quantization != Quantization::float16) {
    quantization["scale"] = entry.scale;
    quantization["min"] = entry.min;
  }
  return weight;
}

}  // namespace

OrderedJson parseOrdered(std::string_view text, std::string_view source) try {
  expectJsonText(text, source);
  expectShallow(text, source);
  return OrderedJson::parse(withWholeCharacters(text));
} catch (const json::exception& error) {
  fail(source, "it is not valid JSON: {}", causeInJson(error));
}

std::optional<std::vector<Group>> parse(std::string_view text, std::string_view source) try {
  expectJsonText(text, source);
  expectShallow(text, source);
  const json whole = json::parse(withWholeCharacters(text));
  if (!whole.is_structured()) fail(source, "it holds no JSON object");
  if (whole.is_object() && (!whole.contains(kKey) || whole[kKey].is_null())) return std::nullopt;
  std::vector<Group> groups;
  for (const json& each : whole.is_array() ? whole : Part{whole, std::string(source)}.list(kKey)) {
    const Part part{each, fmt::format("{}: group {}", source, groups.size() + 1)};
    Group& group = groups.emplace_back();
    for (const json& path : part.list("paths"))
      group.paths.push_back(parsePath(path, part.subject));
    for (const json& weight : part.list("weights")) {
      const Part unnamed{weight,
                         fmt::format("{}: weight {}", part.subject, group.entries.size() + 1)};
      group.entries.push_back(parseEntry(unnamed, source));
    }
  }
  return groups;
} catch (const json::exception& error) {
  fail(source, "it is not valid JSON: {}", causeInJson(error));
}

std::string format(const std::vector<Group>& groups, std::string_view replaced,
                   std::string_view source) try {
  expectShallow(replaced, source);
  OrderedJson whole = OrderedJson::parse(withWholeCharacters(replaced), nullptr, false);
  if (!whole.is_structured()) whole = OrderedJson::object();
  OrderedJson& list = whole.is_array() ? whole : whole[kKey];
  list = OrderedJson::array();
  for (const Group& group : groups) {
    OrderedJson weights = OrderedJson::array();
    for (const Entry& entry : group.entries) weights.push_back(formatEntry(entry));
    list.push_back({{"paths", group.paths}, {"weights", std::move(weights)}});
  }
  return whole.dump() + '\n';
} catch (const json::exception& error) {
  fail(source, "a name can't be written as JSON: {}", causeInJson(error));
}

std::string withOneShard(std::string_view text, const std::string& name) {
  OrderedJson whole = OrderedJson::parse(withWholeCharacters(text));
  whole.at(kKey).at(0).at("paths") = OrderedJson::array({name});
  return whole.dump();
}

}  // namespace weft::manifest
