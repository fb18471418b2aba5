#include "formats/tfjs/weights_codec.h"

#include <fmt/format.h>
#include <weft/create.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/node.h"

namespace weft::manifest {
namespace {

static_assert(std::endian::native == std::endian::little);

using TextLength = uint32_t;  // It stands before each string.

template <class T>
T take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  bytes.remove_prefix(sizeof(T));
  return value;
}

template <class T>
void put(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

template <class Stored, class T, class Convert>
void takeEach(std::string_view bytes, T* out, Convert convert) {
  while (!bytes.empty()) *out++ = convert(take<Stored>(bytes));
}

template <class Level>
void dequantize(const Entry& entry, std::string_view bytes, HostBuffer& out) {
  const auto valueOf = [&](Level level) { return level * entry.scale + entry.min; };
  if (entry.dtype == DType::float32) return takeEach<Level>(bytes, out.data<float>(), valueOf);
  // Halves round up, as in JavaScript.
  takeEach<Level>(bytes, out.data<int32_t>(), [&](Level level) {
    return fromDouble<int32_t>(std::floor(valueOf(level) + 0.5));
  });
}

void decodeFlagsOrStrings(std::string_view bytes, HostBuffer& out) {
  if (out.dtype() == DType::boolean) {
    takeEach<uint8_t>(bytes, out.data<bool>(), [](uint8_t byte) { return byte != 0; });
  } else {
    for (std::string& text : std::span(out.data<std::string>(), static_cast<size_t>(out.size()))) {
      const auto length = take<TextLength>(bytes);
      text = bytes.substr(0, length);
      bytes.remove_prefix(length);
    }
  }
}

template <class Level>
void quantize(std::span<const float> values, Entry& entry, std::string& bytes,
              std::string_view subject) {
  if (values.empty()) return;
  bytes.reserve(values.size() * sizeof(Level));
  const auto unfit = std::ranges::find_if(values, [](float x) { return !std::isfinite(x); });
  if (unfit != values.end()) fail(subject, "it holds {}, which can't be quantized", *unfit);

  constexpr double kTop = std::numeric_limits<Level>::max();
  const auto [low, high] = std::ranges::minmax(values);
  entry.min = low;
  if (low < high) entry.scale = (high - entry.min) / kTop;
  // Moving the steps by at most half of one puts 0 on a step, so that pruned weights stay 0.
  if (low < 0 && high >= 0) entry.min = std::round(low / entry.scale) * entry.scale;
  for (const float value : values) {
    put(bytes, detail::saturate<Level>((value - entry.min) / entry.scale + 0.5));
  }
}

void halve(std::span<const float> values, std::string& bytes, std::string_view subject) {
  constexpr float kLeastToOverflow = 65520;
  bytes.reserve(values.size() * sizeof(Float16));
  for (const float value : values) {
    if (std::abs(value) >= kLeastToOverflow && std::isfinite(value)) {
      fail(subject, "it holds {}, which is too large for float16", value);
    }
    put(bytes, Float16(value));
  }
}

std::string_view encodePlain(const Tensor& x, std::string& bytes, std::string_view subject) {
  return withElementType(x.dtype(), [&]<class T>(const T&) -> std::string_view {
    const auto values = x.data<T>();
    if constexpr (std::same_as<T, std::string>) {
      for (const std::string& text : values) {
        if (!std::in_range<TextLength>(text.size())) {
          fail(subject, "a string of {} bytes is past the limit of 4 GiB", text.size());
        }
        put(bytes, static_cast<TextLength>(text.size()));
        bytes += text;
      }
      return bytes;
    } else {
      return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
    }
  });
}

uint64_t byteCount(const Entry& entry, std::string_view bytes) {
  const auto size = static_cast<uint64_t>(entry.shape.elements());
  if (entry.quantization == Quantization::uint8) return size;
  if (entry.quantization != Quantization::none) return size * 2;
  if (entry.dtype != DType::string) return size * elementSize(entry.dtype);
  uint64_t count = size * sizeof(TextLength);
  for (uint64_t i = 0; i < size && bytes.size() >= sizeof(TextLength); ++i) {
    const auto length = take<TextLength>(bytes);
    count += length;
    bytes.remove_prefix(std::min<size_t>(length, bytes.size()));
  }
  return count;
}

}  // namespace

bool hasStrings(const std::vector<Entry>& entries) {
  return std::ranges::count(entries, DType::string, &Entry::dtype) > 0;
}

std::vector<uint64_t> byteOffsets(const std::vector<Entry>& entries, std::string_view bytes) {
  constexpr uint64_t kBeyondAnyFile = uint64_t{1} << 62;
  std::vector<uint64_t> offsets{0};
  for (const Entry& entry : entries) {
    const auto rest = bytes.substr(std::min<uint64_t>(offsets.back(), bytes.size()));
    offsets.push_back(std::min(offsets.back() + byteCount(entry, rest), kBeyondAnyFile));
  }
  return offsets;
}

Tensor decode(const Entry& entry, uint64_t size, const std::function<void(std::span<char>)>& read,
              std::string_view source) {
  HostBuffer out(entry.dtype, entry.shape.elements());
  if (entry.quantization == Quantization::none && entry.dtype != DType::boolean &&
      entry.dtype != DType::string) {
    read({static_cast<char*>(out.bytes()), out.byteSize()});
    return tensor(std::move(out), entry.shape);
  }
  std::string bytes(size, '\0');
  read(bytes);
  if (byteCount(entry, bytes) != size) fail(source, "'{}' changed while it was read", entry.name);
  switch (entry.quantization) {
    case Quantization::none: decodeFlagsOrStrings(bytes, out); break;
    case Quantization::uint8: dequantize<uint8_t>(entry, bytes, out); break;
    case Quantization::uint16: dequantize<uint16_t>(entry, bytes, out); break;
    case Quantization::float16:
      takeEach<Float16>(bytes, out.data<float>(), [](Float16 x) { return static_cast<float>(x); });
  }
  return tensor(std::move(out), entry.shape);
}

Encoded encode(const NamedTensor& weight, Quantization quantization, std::string& converted,
               std::string_view source) {
  const std::string subject = fmt::format("{}: weight '{}'", source, weight.name);
  const Tensor& x = weight.tensor;
  Entry entry{weight.name, x.shape(), TensorAccess::node(subject, x)->dtype()};
  if (std::ranges::count(kWeightDTypes, x.dtype()) == 0) {
    fail(subject, "tfjs's weight files have no {}: cast it, or keep it with writeSafetensors",
         x.dtype());
  }
  if (x.dtype() == DType::float32) entry.quantization = quantization;
  switch (entry.quantization) {
    case Quantization::none: return {entry, encodePlain(x, converted, subject)};
    case Quantization::uint8: quantize<uint8_t>(x.data<float>(), entry, converted, subject); break;
    case Quantization::uint16:
      quantize<uint16_t>(x.data<float>(), entry, converted, subject);
      break;
    case Quantization::float16: halve(x.data<float>(), converted, subject); break;
    default: fail(source, "{} is not a Quantization", static_cast<int>(quantization));
  }
  return {entry, converted};
}

}  // namespace weft::manifest
