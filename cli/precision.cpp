#include "precision.h"

#include <weft/weft.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace weft::cli {
namespace {

/// A fraction counts if the float nearest to it is written with the same digits, as 0.1 is.
bool survivesAsFloat(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value) return true;
  if (value == std::trunc(value)) return false;
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), nearest).ptr;
  double written = 0;
  std::from_chars(digits.data(), end, written);
  return written == value;
}

bool isWithin(const Tensor& integers, int64_t lowest, int64_t highest) {
  return std::ranges::all_of(integers.data<int64_t>(),
                             [&](int64_t value) { return value >= lowest && value <= highest; });
}

/// What there is among an op's arguments.
struct Survey {
  explicit Survey(const Value::List& values) { add(values); }

  void add(const Value::List& values) {
    for (const Value& value : values) {
      if (const auto* list = std::get_if<Value::List>(&value.content)) add(*list);
      if (const auto* json = std::get_if<Value::Json>(&value.content)) note(json->alone.dtype());
      if (const auto* x = std::get_if<Tensor>(&value.content)) note(x->dtype());
      hasTensor |= std::holds_alternative<Tensor>(value.content);
      hasTotal |= value.isTotal;
    }
  }
  void note(DType dtype) {
    hasInt64 |= dtype == DType::int64;
    hasFloat64 |= dtype == DType::float64;
  }

  bool hasTensor = false;
  bool hasTotal = false;
  bool hasInt64 = false;
  bool hasFloat64 = false;
};

/// Whether a written number would make this op's result a fraction, were it beside an int32.
bool givesFractions(std::string_view op, const Value::List& values) {
  const auto* last = values.empty() ? nullptr : std::get_if<ExactNumber>(&values.back().content);
  return op == "div" || op == "divNoNan" || (op == "pow" && last != nullptr && last->nearest() < 0);
}

bool holds(const Value& value, DType dtype) {
  const auto* x = std::get_if<Tensor>(&value.content);
  return x != nullptr && x->dtype() == dtype;
}

bool hasLargeInt32(const Value& value) {
  if (const auto* list = std::get_if<Value::List>(&value.content)) {
    return std::ranges::any_of(*list, hasLargeInt32);
  }
  return holds(value, DType::int32) && needsFloat64(std::get<Tensor>(value.content));
}

/// An int64 as int32 if it fits, since that is what it stands for.
Value asTotal(const Value& value) {
  if (!holds(value, DType::int64)) return value;
  const auto& total = std::get<Tensor>(value.content);
  return {isWithin(total, INT32_MIN, INT32_MAX) ? cast(total, DType::int32) : total, true};
}

}  // namespace

bool isFloat(DType dtype) { return nameOf(dtype).find("float") != std::string_view::npos; }

bool has64Bits(DType dtype) { return dtype == DType::int64 || dtype == DType::float64; }

bool needsFloat64(const Tensor& x) {
  constexpr int kMostInAFloat = 1 << 24;
  if (x.dtype() != DType::int32) return has64Bits(x.dtype());
  return any(logicalOr(x > kMostInAFloat, x < -kMostInAFloat)).item<bool>();
}

Value valueOfJson(const Tensor& exact) {
  constexpr int64_t kMostInADouble = int64_t{1} << 53;
  if (!has64Bits(exact.dtype())) return {exact};
  if (exact.dtype() == DType::int64 && !isWithin(exact, -kMostInADouble, kMostInADouble)) {
    return {exact};
  }
  const Tensor doubles = cast(exact, DType::float64);
  const bool isShort = std::ranges::all_of(doubles.data<double>(), survivesAsFloat);
  return {Value::Json{exact, isShort ? cast(doubles, DType::float32) : doubles}};
}

Value callExactly(std::string_view op, const Value::List& values, bool isWide,
                  const std::function<Value(Arguments&)>& function) {
  const auto call = [&](const Reading& reading) {
    Arguments arguments(op, values, reading);
    Value result = function(arguments);
    arguments.expectNoMore();
    return result;
  };
  if (op == "cast") return call({});

  const Survey given(values);
  if (isWide && !given.hasTensor) {
    // Until it meets a tensor, a number that comes of written ones is as good as written.
    Value result = call({.written = DType::float64});
    const bool isNumber =
        holds(result, DType::float64) && std::get<Tensor>(result.content).rank() == 0;
    const auto isWritten = [](const Value& x) {
      return std::holds_alternative<ExactNumber>(x.content);
    };
    if (!isNumber || !std::ranges::all_of(values, isWritten)) return result;
    return {ExactNumber(std::get<Tensor>(result.content).item<double>())};
  }

  Reading reading;
  if (given.hasInt64 || given.hasFloat64) {
    const bool isWhole = !given.hasFloat64 && !givesFractions(op, values) &&
                         (!given.hasTotal || op == "mod" || op == "floorDiv");
    reading.written = isWhole ? DType::int64 : DType::float64;
  }

  if (op == "sum" || op == "prod" || op == "cumsum" || op == "cumprod") {
    const Value result = call({reading.written, DType::int64});
    if (!holds(result, DType::int64)) return result;
    // An int64 that has wrapped is at least 2^63 from the right number.
    const Tensor nearly = call({reading.written, DType::float64}).toTensor(op);
    if (any(abs(nearly - result.toTensor(op)) > 0x1p62).item<bool>()) {
      throw Error(op, "the result doesn't fit in int64: cast the argument to 'float64'");
    }
    return given.hasInt64 && !given.hasTotal ? result : asTotal(result);
  }

  const Value result = call(reading);
  if (holds(result, DType::float32) &&
      (given.hasInt64 || std::ranges::any_of(values, hasLargeInt32))) {
    return call({reading.written.value_or(DType::float64), DType::float64});
  }
  if (!given.hasTotal) return result;
  return asTotal(holds(result, DType::int32) ? call({reading.written, DType::int64}) : result);
}

}  // namespace weft::cli
