#include "formats/json/json.h"

#include <fmt/format.h>
#include <weft/create.h>
#include <weft/io.h>

#include <array>
#include <functional>
#include <nlohmann/json.hpp>
#include <variant>

#include "base/dtype.h"
#include "base/fail.h"

namespace weft {
namespace {

/// An integer that is past int64, as it is written.
struct HugeInteger {
  std::string text;
  double nearest;
};

using JsonElement = std::variant<bool, int64_t, double, HugeInteger, std::string_view>;

/// Hands on a tensor's elements while its text is parsed, and refuses at once what isn't a tensor.
class TensorParser final : public nlohmann::json::json_sax_t {
 public:
  TensorParser(std::string_view source, std::function<void(const JsonElement&)> take)
      : source_(source), take_(std::move(take)) {}

  /// Gives the tensor's shape.
  Shape parse(std::string_view text) && {
    nlohmann::json::sax_parse(text, this);
    Shape shape;
    for (int axis = 0; axis < *rank_; ++axis) shape.append(*lengths_[axis]);
    return shape;
  }

  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override {
    if (std::in_range<int64_t>(value)) return add(static_cast<int64_t>(value));
    return add(HugeInteger{std::to_string(value), static_cast<double>(value)});
  }
  bool number_float(number_float_t value, const string_t& text) override {
    return text.find_first_of(".eE") == std::string::npos ? add(HugeInteger{text, value})
                                                          : add(value);
  }
  bool string(string_t& value) override { return add(std::string_view(value)); }

  bool start_array(size_t /*size*/) override {
    if (depth_ == kMaxRank) fail(source_, "its arrays nest past the limit of {}", kMaxRank);
    ++counts_[depth_];
    counts_[++depth_] = 0;
    return true;
  }
  bool end_array() override {
    const int64_t length = counts_[depth_];
    if (length == 0) reachBottom();
    std::optional<int64_t>& first = lengths_[--depth_];
    if (first.value_or(length) != length) {
      fail(source_, "its arrays are ragged: on axis {}, one has length {} and a later one {}",
           depth_, *first, length);
    }
    first = length;
    return true;
  }

  bool null() override { reject("null"); }
  bool binary(binary_t& /*value*/) override { reject("binary data"); }
  bool start_object(size_t /*size*/) override { reject("an object"); }
  bool key(string_t& /*name*/) override { reject("an object"); }
  bool end_object() override { reject("an object"); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    fail(source_, "it is not valid JSON: {}", causeInJson(error));
  }

 private:
  bool add(const JsonElement& element) {
    reachBottom();
    ++counts_[depth_];
    take_(element);
    return true;
  }

  void reachBottom() {
    if (rank_.value_or(depth_) != depth_) {
      fail(source_, "its arrays are ragged: the first nest {} deep and a later one {}", *rank_,
           depth_);
    }
    rank_ = depth_;
  }

  [[noreturn]] void reject(std::string_view what) const {
    fail(source_, "it holds {}, but a tensor is arrays of numbers, booleans or strings", what);
  }

  std::string_view source_;
  std::function<void(const JsonElement&)> take_;
  int depth_ = 0;
  std::optional<int> rank_;
  std::array<int64_t, kMaxRank + 1> counts_{};  ///< Of the items so far, at each depth.
  std::array<std::optional<int64_t>, kMaxRank> lengths_;
};

DType dtypeOfElement(const JsonElement& element, bool keepDType) {
  if (std::holds_alternative<bool>(element)) return DType::boolean;
  if (std::holds_alternative<std::string_view>(element)) return DType::string;
  if (!keepDType) return DType::float32;
  return std::holds_alternative<int64_t>(element) ? DType::int64 : DType::float64;
}

/// Beside numbers, booleans are 0 and 1.
template <class T>
T numberIn(const JsonElement& element) {
  if (const auto* flag = std::get_if<bool>(&element)) return *flag;
  if (const auto* whole = std::get_if<int64_t>(&element)) return static_cast<T>(*whole);
  if (const auto* huge = std::get_if<HugeInteger>(&element)) return fromDouble<T>(huge->nearest);
  return fromDouble<T>(std::get<double>(element));
}

/// An integer must be exact. But a huge one may be a float as JavaScript writes it, with the fewest
/// digits that give it back and then zeros.
void expectToSurviveAsDouble(const JsonElement& element, std::string_view source) {
  const auto* whole = std::get_if<int64_t>(&element);
  const auto* huge = std::get_if<HugeInteger>(&element);
  const auto nearest = numberIn<double>(element);
  if ((whole == nullptr && huge == nullptr) || std::abs(nearest) < 0x1p53) return;
  const std::string text = huge != nullptr ? huge->text : std::to_string(*whole);
  const auto digitsOf = [](std::string number) {
    number.resize(std::min(number.find('e'), number.size()));
    std::erase(number, '.');
    return number.substr(0, number.find_last_not_of('0') + 1);
  };
  if (text == fmt::format("{:.0f}", nearest)) return;
  if (digitsOf(text) == digitsOf(fmt::format("{}", nearest)) && huge != nullptr) return;
  fail(source, "float64 would round {:.40}, and int64 can't hold all the numbers", text);
}

void storeElement(const JsonElement& element, HostBuffer& buffer, int64_t index) {
  if (const auto* text = std::get_if<std::string_view>(&element)) {
    buffer.data<std::string>()[index] = *text;
  } else {
    withElementType<bool, float, int64_t, double>(
        buffer.dtype(), [&]<class T>(T) { buffer.data<T>()[index] = numberIn<T>(element); });
  }
}

}  // namespace

void expectJsonText(std::string_view text, std::string_view source) {
  if (text.find('\0') == std::string_view::npos) return;
  fail(source, "it is not JSON in UTF-8: it has a zero byte, as UTF-16 and binary files do");
}

std::string_view causeInJson(const std::exception& error) {
  const std::string_view message = error.what();
  return message.substr(message.find("] ") + 2, 200);
}

// The text is parsed twice, first for the shape and dtype, so that nothing is held but the tensor.
Tensor decodeJson(std::string_view text, const ReadOptions& options, std::string_view source) try {
  expectJsonText(text, source);
  std::optional<DType> dtype;
  const auto inspect = [&](const JsonElement& element) {
    const DType own = dtypeOfElement(element, options.keepDType);
    const DType others = dtype.value_or(own);
    if ((own == DType::string) != (others == DType::string)) {
      fail(source, "it mixes strings with {} values", own == DType::string ? others : own);
    }
    dtype = promote(own, others);
  };
  const Shape shape = TensorParser(source, inspect).parse(text);

  HostBuffer buffer(dtype.value_or(DType::float32), shape.elements());
  int64_t index = 0;
  const auto store = [&](const JsonElement& element) {
    if (dtype == DType::float64) expectToSurviveAsDouble(element, source);
    storeElement(element, buffer, index++);
  };
  TensorParser(source, store).parse(text);
  return tensor(std::move(buffer), shape);
} catch (const std::bad_alloc&) {
  fail(source, "out of memory");
}

Tensor decodeJson(std::string_view text, std::string_view source) {
  return decodeJson(text, ReadOptions(), source);
}

}  // namespace weft
