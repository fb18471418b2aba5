#include "formats/safetensors/header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <set>

#include "base/fail.h"
#include "base/shape.h"
#include "formats/json/json.h"

namespace weft::safetensors {
namespace {

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr uint64_t kLongestHeader = 100'000'000;  // As the format has it.

using LengthBytes = std::array<char, sizeof(uint64_t)>;

struct DTypeName {
  std::string_view inFile;
  std::string_view encoding;
};

/// A dtype is written as the first that is read as it.
constexpr DTypeName kDTypeNames[] = {
    {"BOOL", "b1"},   {"U8", "u1"},  {"I8", "i1"},          {"U16", "u2"},
    {"I16", "i2"},    {"I32", "i4"}, {"I64", "i8"},         {"F16", "f2"},
    {"BF16", "bf16"}, {"F32", "f4"}, {"F64", "f8"},         {"C64", "c8"},
    {"U32", "u4"},    {"U64", "u8"}, {"F8_E4M3", "f8e4m3"}, {"F8_E5M2", "f8e5m2"},
};

arrays::Encoding encodingOf(const DTypeName& name) {
  return *arrays::findEncoding(name.encoding, true);
}

/// Takes each entry as it is parsed, so that a bad header costs no more memory than a good one.
class HeaderParser final : public nlohmann::json::json_sax_t {
 public:
  explicit HeaderParser(std::string_view source) : source_(source) {}

  Header parse(std::string_view text) && {
    nlohmann::json::sax_parse(text, this);
    return std::move(header_);
  }

  bool start_object(size_t /*size*/) override {
    if (depth_ > kInFile) other("an object");
    if (depth_ == kInFile) fields_ = {};
    return open();
  }
  bool end_object() override {
    if (--depth_ == kInFile && name_ != kMetadataKey) addEntry();
    return true;
  }
  bool start_array(size_t /*size*/) override {
    if (std::optional<Shape>* list = listAt(kInEntry)) {
      list->emplace();
    } else {
      other("an array");
    }
    return open();
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool key(string_t& key) override {
    if (depth_ == kInFile) {
      name_ = key;
      field_.clear();
      if (!names_.insert(key).second) fail(source_, "two tensors are named '{:.200}'", key);
    } else if (depth_ == kInEntry) {
      field_ = key;
    }
    return true;
  }
  bool string(string_t& text) override {
    if (depth_ == kInEntry && name_ == kMetadataKey) {
      header_.metadata[field_] = text;
    } else if (depth_ == kInEntry && field_ == "dtype") {
      fields_.dtype = text;
    } else {
      other("text");
    }
    return true;
  }
  bool number_unsigned(number_unsigned_t value) override {
    std::optional<Shape>* list = listAt(kInList);
    if (list == nullptr) return other("a number");
    if (!std::in_range<int64_t>(value)) return other("a number that is too large");
    if ((*list)->rank() == kMaxRank) {
      fail(subject(), "its '{}' is past the limit of {} numbers", field_, kMaxRank);
    }
    (*list)->append(static_cast<int64_t>(value));
    return true;
  }
  bool number_integer(number_integer_t /*value*/) override { return other("a negative number"); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return other("a number that is too large or not whole");
  }
  bool null() override { return (depth_ == kInFile && name_ == kMetadataKey) || other("null"); }
  bool boolean(bool /*value*/) override { return other("a boolean"); }
  bool binary(binary_t& /*value*/) override { return other("binary data"); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    fail(source_, "its header is not valid JSON: {}", causeInJson(error));
  }

 private:
  static constexpr int kInFile = 1;
  static constexpr int kInEntry = 2;
  static constexpr int kInList = 3;
  static constexpr int kDeepest = 128;

  struct Fields {
    std::optional<std::string> dtype;
    std::optional<Shape> shape;
    std::optional<Shape> offsets;
  };

  std::string subject() const { return subjectOf(source_, name_); }

  bool open() {
    if (++depth_ > kDeepest) fail(source_, "its header nests past the limit of {}", kDeepest);
    return true;
  }

  /// The field that is being parsed, if it is a list of numbers and the parser is at this depth.
  std::optional<Shape>* listAt(int depth) {
    if (depth_ != depth || name_ == kMetadataKey) return nullptr;
    if (field_ == "shape") return &fields_.shape;
    return field_ == "data_offsets" ? &fields_.offsets : nullptr;
  }

  /// Only a field that the format doesn't define may hold anything else.
  bool other(std::string_view what) {
    if (depth_ < kInFile) fail(source_, "its header must be a JSON object, but is {}", what);
    if (name_ == kMetadataKey) fail(source_, "its metadata must be text, but has {}", what);
    if (depth_ == kInFile) fail(subject(), "it must be a JSON object, but is {}", what);
    if (field_ == "dtype" || listAt(depth_) != nullptr) {
      fail(subject(), "its '{}' can't hold {}", field_, what);
    }
    return true;
  }

  void addEntry() {
    const auto& [dtype, shape, offsets] = fields_;
    if (!dtype || !shape || !offsets || offsets->rank() != 2) {
      fail(subject(), "it needs a 'dtype', a 'shape' and two 'data_offsets'");
    }
    const auto* known = std::ranges::find(kDTypeNames, *dtype, &DTypeName::inFile);
    if (known == std::end(kDTypeNames)) fail(subject(), "dtype '{:.20}' is not supported", *dtype);
    checkedSize(subject(), *shape);
    const int64_t begin = (*offsets)[0];
    const arrays::StoredArray array{encodingOf(*known), *shape, static_cast<uint64_t>(begin)};
    if (std::cmp_not_equal((*offsets)[1] - begin, array.byteSize())) {
      fail(subject(), "shape {} of {} needs {} bytes, but its data_offsets are {}", *shape, *dtype,
           array.byteSize(), *offsets);
    }
    header_.entries.push_back({name_, array});
  }

  std::string_view source_;
  Header header_;
  std::set<std::string> names_;
  int depth_ = 0;
  std::string name_;
  std::string field_;
  Fields fields_;
};

void expectEndToEnd(const std::vector<Entry>& entries, uint64_t dataSize, std::string_view source) {
  std::vector<std::tuple<uint64_t, uint64_t, std::string_view>> ranges;
  ranges.reserve(entries.size());
  for (const auto& [name, array] : entries)
    ranges.emplace_back(array.offset, array.byteSize(), name);
  std::ranges::sort(ranges);
  uint64_t end = 0;
  for (const auto& [begin, size, name] : ranges) {
    if (begin != end) {
      fail(subjectOf(source, name), "its data {}: it starts at {}, and those before it end at {}",
           begin < end ? "overlaps another's" : "follows a gap", begin, end);
    }
    end += size;
  }
  if (end != dataSize) {
    fail(source, "its tensors need {} bytes of data, but the file has {}", end, dataSize);
  }
}

std::string asJsonString(const std::string& text, std::string_view subject) try {
  return nlohmann::json(text).dump();
} catch (const nlohmann::json::exception&) {
  fail(subject, "names and metadata must be valid UTF-8");
}

}  // namespace

std::string subjectOf(std::string_view file, std::string_view name) {
  return fmt::format("{}: tensor '{}'", file, name.substr(0, 200));
}

Header readHeader(const ByteSource& source) {
  LengthBytes front{};
  if (source.size < front.size()) fail(source.name, "it is too short to be a safetensors file");
  source.read(0, front);
  const auto length = std::bit_cast<uint64_t>(front);
  if (length > kLongestHeader) {
    fail(source.name, "it is not a safetensors file: its header would have {} bytes", length);
  }
  const uint64_t dataOffset = front.size() + length;
  if (dataOffset > source.size) fail(source.name, "the file is cut short inside its header");
  std::string text(static_cast<size_t>(length), '\0');
  source.read(front.size(), text);
  expectJsonText(text, source.name);

  Header header = HeaderParser(source.name).parse(text);
  expectEndToEnd(header.entries, source.size - dataOffset, source.name);
  for (Entry& entry : header.entries) entry.array.offset += dataOffset;
  return header;
}

std::string formatHeader(const Header& header, std::string_view subject) {
  std::vector<std::string> members;
  for (const auto& [key, value] : header.metadata) {
    members.push_back(asJsonString(key, subject) + ':' + asJsonString(value, subject));
  }
  if (!members.empty())
    members = {fmt::format("\"{}\":{{{}}}", kMetadataKey, fmt::join(members, ","))};

  std::set<std::string_view> names;
  for (const auto& [name, array] : header.entries) {
    if (name == kMetadataKey) fail(subject, "a tensor can't be named '{}'", name);
    if (!names.insert(name).second) fail(subject, "two tensors are named '{}'", name);
    const auto* dtype = std::ranges::find(kDTypeNames, array.encoding.dtype,
                                          [](const auto& each) { return encodingOf(each).dtype; });
    if (dtype == std::end(kDTypeNames)) {
      fail(subjectOf(subject, name), "safetensors has no dtype for {}", array.encoding.dtype);
    }
    members.push_back(fmt::format(
        R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", asJsonString(name, subject),
        dtype->inFile, fmt::join(array.shape, ","), array.offset, array.offset + array.byteSize()));
  }
  std::string text = fmt::format("{{{}}}", fmt::join(members, ","));
  constexpr int64_t kFront = sizeof(LengthBytes);
  text.resize(roundUp(kFront + std::ssize(text), 64) - kFront, ' ');
  if (text.size() > kLongestHeader) {
    fail(subject, "a header of {} bytes is past the limit of {}", text.size(), kLongestHeader);
  }
  const auto front = std::bit_cast<LengthBytes>(uint64_t{text.size()});
  return std::string(front.begin(), front.end()) + text;
}

}  // namespace weft::safetensors
