// A call of a kernel as bytes. Any bytes are some call, and near bytes are near calls.
#pragma once

#include <weft/weft.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace weft::fuzz {

/// A tensor's bytes hold this many values at most, which are repeated to fill it.
inline constexpr int64_t kListedValues = 24;

/// From this byte on, the length of an axis is a power of two, from 2^16.
inline constexpr int kFirstPower = 224;

class CallWriter {
 public:
  std::string write(std::string_view kernel, const Tensors& inputs, std::span<const Attr> attrs) {
    put(kernel);
    putEach(inputs);
    putEach(attrs);
    return std::exchange(bytes_, {});
  }

 private:
  void putByte(auto byte) { bytes_ += static_cast<char>(byte); }
  void putRaw(auto value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void putEach(const auto& items) {
    putByte(items.size());
    for (const auto& item : items) put(item);
  }

  void put(std::string_view text) { (bytes_ += text) += '\0'; }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(const std::vector<double>& numbers) { putEach(numbers); }
  void put(double number) {
    const bool isWhole = std::abs(number) <= 0x1p53 && number == std::trunc(number);
    putByte(isWhole);
    isWhole ? putRaw(static_cast<int64_t>(number)) : putRaw(number);
  }
  void put(const Attr& attr) {
    put(attr.name);
    putByte(attr.value.index());
    std::visit([&](const auto& value) { put(value); }, attr.value);
  }
  void put(const Tensor& x) {
    putByte(x.dtype());
    putByte(x.rank());
    for (const int64_t length : x.shape()) putByte(std::min<int64_t>(length, kFirstPower - 1));
    const auto listed = static_cast<size_t>(std::min(x.size(), kListedValues));
    if (x.dtype() == DType::string) return putEach(x.data<std::string>().first(listed));
    std::vector<double> values = cast(x, DType::float32).toVector<double>();
    values.resize(listed);
    putEach(values);
  }

  std::string bytes_;
};

/// Reads what `CallWriter` wrote, in the same order. Past the end, every byte is zero.
class CallReader {
 public:
  explicit CallReader(std::string_view bytes) : bytes_(bytes) {}

  std::string text() {
    std::string text;
    while (const char c = raw<char>()) text += c;
    return text;
  }

  Tensors inputs() { return each(&CallReader::input); }
  std::vector<Attr> attrs() { return each(&CallReader::attr); }

 private:
  template <class T>
  T raw() {
    T value{};
    bytes_.remove_prefix(bytes_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }
  int below(int end) { return raw<uint8_t>() % end; }

  template <class T>
  std::vector<T> each(T (CallReader::*read)()) {
    std::vector<T> items;
    for (int left = below(32); left > 0; --left) items.push_back((this->*read)());
    return items;
  }

  double number() { return below(2) == 1 ? static_cast<double>(raw<int64_t>()) : raw<double>(); }

  Attr attr() {
    const std::string name = text();
    const int kind = below(3);
    if (kind == 0) return {name, number()};
    return kind == 1 ? Attr(name, each(&CallReader::number)) : Attr(name, text());
  }

  Tensor input() {
    const auto dtype = static_cast<DType>(below(5));
    Shape shape;
    double size = 1;
    for (int left = below(kMaxRank + 1); left > 0; --left) {
      const int byte = below(256);
      const int64_t length = byte < kFirstPower ? byte : int64_t{1} << (byte - kFirstPower + 16);
      shape.append(length);
      size *= static_cast<double>(length);
    }
    if (size > 4096) throw Error("fuzz", "an input this large would be slow");
    const auto count = static_cast<size_t>(size);
    if (dtype == DType::string) return tensor(repeated(each(&CallReader::text), count), shape);
    return tensor(repeated(each(&CallReader::number), count), shape, dtype);
  }

  template <class T>
  static std::vector<T> repeated(std::vector<T> values, size_t count) {
    const size_t period = std::max<size_t>(values.size(), 1);
    values.resize(count);
    for (size_t i = period; i < count; ++i) values[i] = values[i - period];
    return values;
  }

  std::string_view bytes_;
};

}  // namespace weft::fuzz
