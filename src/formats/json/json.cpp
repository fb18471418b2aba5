#include "formats/json/json.h"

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

using JsonElement = std::variant<bool, double, std::string_view>;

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
  bool number_integer(number_integer_t value) override { return add(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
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

DType dtypeOfElement(const JsonElement& element) {
  constexpr std::array kDTypes{DType::boolean, DType::float32, DType::string};
  return kDTypes[element.index()];
}

/// Beside numbers, booleans are 0 and 1.
void storeElement(const JsonElement& element, HostBuffer& buffer, int64_t index) {
  if (const auto* text = std::get_if<std::string_view>(&element)) {
    buffer.data<std::string>()[index] = *text;
  } else if (const auto* number = std::get_if<double>(&element)) {
    buffer.data<float>()[index] = fromDouble<float>(*number);
  } else if (buffer.dtype() == DType::float32) {
    buffer.data<float>()[index] = std::get<bool>(element) ? 1 : 0;
  } else {
    buffer.data<bool>()[index] = std::get<bool>(element);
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
Tensor decodeJson(std::string_view text, std::string_view source) try {
  expectJsonText(text, source);
  std::optional<DType> dtype;
  const auto inspect = [&](const JsonElement& element) {
    const DType own = dtypeOfElement(element);
    const DType others = dtype.value_or(own);
    if ((own == DType::string) != (others == DType::string)) {
      fail(source, "it mixes strings with {} values", std::min(own, others));
    }
    dtype = promote(own, others);
  };
  const Shape shape = TensorParser(source, inspect).parse(text);

  HostBuffer buffer(dtype.value_or(DType::float32), shape.elements());
  int64_t index = 0;
  const auto store = [&](const JsonElement& element) { storeElement(element, buffer, index++); };
  TensorParser(source, store).parse(text);
  return tensor(std::move(buffer), shape);
} catch (const std::bad_alloc&) {
  fail(source, "out of memory");
}

}  // namespace weft
