#include "formats/onnx/ops/cast.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "formats/arrays/elements.h"
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

struct CastOptions {
  enum class Rounding : uint8_t { up, down, nearest };

  explicit CastOptions(OpNode& node)
      : saturates(node.flag("saturate", true)),
        rounding(static_cast<Rounding>(node.choice("round_mode", {"up", "down", "nearest"}))) {}

  bool saturates;
  Rounding rounding;  ///< To a power of two.
};

Tensor toPowersOfTwo(const Tensor& x, const ElementType& type, const CastOptions& options) {
  using enum CastOptions::Rounding;
  const double least = type.minifloat.decode(0);
  const double most = type.minifloat.largest();
  std::vector<double> values = x.toVector<double>();
  for (double& value : values) {
    value = std::abs(value);
    if (std::isfinite(value) && value > 0) {
      const double below = std::ldexp(1, std::ilogb(value));
      const bool goesUp = options.rounding == up ? value > below : value >= 1.5 * below;
      value = goesUp && options.rounding != down ? 2 * below : below;
    }
    if (value < least || value > most)
      value = options.saturates ? std::clamp(value, least, most) : NAN;
  }
  return tensor(values, x.shape(), type.dtype);
}

Tensor toStrings(const Tensor& x) {
  std::vector<std::string> texts;
  if (!isFloating(x.dtype())) {
    for (const int64_t value : x.toVector<int64_t>()) texts.push_back(fmt::to_string(value));
    return tensor(texts, x.shape());
  }
  for (const double value : x.toVector<double>()) {
    texts.push_back(std::isnan(value)   ? "NaN"
                    : std::isinf(value) ? (value < 0 ? "-INF" : "INF")
                                        : fmt::format("{:.8g}", value));
  }
  return tensor(texts, x.shape());
}

template <class T>
std::optional<Tensor> parsedAs(const Tensor& x) {
  std::vector<T> numbers;
  for (std::string_view text : x.data<std::string>()) {
    if (text.starts_with('+')) text.remove_prefix(1);
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, numbers.emplace_back());
    if (error == std::errc() && stop == end) continue;
    if (std::integral<T>) return std::nullopt;
    fail("input", "'{}' is no number", text);
  }
  return tensor(numbers, x.shape(), kDTypeOf<T>);
}

Tensor castTo(Tensor x, const ElementType& type, const CastOptions& options) {
  if (type.dtype == DType::string) return x.dtype() == DType::string ? x : toStrings(x);
  if (x.dtype() == DType::string) {
    const auto whole = isInteger(type.dtype) ? parsedAs<int64_t>(x) : std::nullopt;
    x = whole ? *whole : *parsedAs<double>(x);
  }
  if (!type.isMinifloat()) return converted(x, type);
  return type.minifloat.isPowerOfTwo() ? toPowersOfTwo(x, type, options)
                                       : toMinifloat(x, type, options.saturates);
}

Run castOp(OpNode& node) {
  const ElementType* type = &elementTypeNumbered(node.integer("to"));
  node.outputType = type;
  return [type, options = CastOptions(node)](Tensors& in) { return castTo(in[0], *type, options); };
}

Run castLike(OpNode& node) {
  const ElementType* emulated = node.emulatedInput(1);
  node.outputType = emulated;
  return [emulated, options = CastOptions(node)](Tensors& in) {
    return castTo(in[0], emulated != nullptr ? *emulated : elementTypeOf(in[1].dtype()), options);
  };
}

Run bitCast(OpNode& node) {
  node.integer("to");
  return [dtype = *node.dtype("to")](Tensors& in) {
    const Tensor& x = in[0];
    if (elementSize(x.dtype()) != elementSize(dtype) || dtype == DType::string) {
      fail("input", "the bits of {} can't be read as {}", x.dtype(), dtype);
    }
    const DType stored = dtype == DType::boolean ? DType::uint8 : dtype;
    HostBuffer buffer(stored, x.size());
    arrays::bytesOf(x).copy(static_cast<char*>(buffer.bytes()), buffer.byteSize());
    return cast(tensor(std::move(buffer), x.shape()), dtype);
  };
}

}  // namespace

Tensor toMinifloat(const Tensor& x, const ElementType& type, bool saturates) {
  std::vector<double> values = x.toVector<double>();
  for (double& value : values) value = type.minifloat.round(value, saturates);
  return tensor(values, x.shape(), type.dtype);
}

OpRows castOps() {
  return {
      {"BitCast", "s", kPerShape, bitCast},
      {"Cast", "m", kAnyLengths, castOp},
      {"CastLike", "ms", kAnyLengths, castLike},
  };
}

}  // namespace weft::onnx
