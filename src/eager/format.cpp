// A tensor as text, character for character as tfjs prints it.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/tensor.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <ostream>

#include "base/dtype.h"

namespace weft {
namespace {

// An axis longer than this shows only a few entries at each end.
constexpr int64_t kLongestShown = 20;
constexpr int64_t kShownAtEachEnd = 3;
constexpr int64_t kGap = -1;

/// A number as JavaScript writes it: the shortest digits that read back the same.
std::string numberText(double value) {
  if (std::isnan(value)) return "NaN";
  if (value < 0) return fmt::format("-{}", numberText(-value));
  if (std::isinf(value)) return "Infinity";
  if (value == 0) return "0";

  // fmt has the same digits, but turns to an exponent sooner and pads it with a zero.
  std::string text = fmt::format("{}", value);
  const size_t mark = text.find('e');
  if (mark == std::string::npos) return text;
  const int exponent = std::stoi(text.substr(mark + 1));
  text.resize(mark);
  if (exponent < -6 || exponent > 20) return fmt::format("{}e{:+}", text, exponent);
  std::erase(text, '.');
  if (exponent < 0) return "0." + std::string(-exponent - 1, '0') + text;
  return text + std::string(exponent + 1 - text.size(), '0');
}

/// To seven decimals. A float times 1e7 is exact in a double.
std::string roundedText(double value) { return numberText(std::round(value * 1e7) / 1e7); }

template <class T>
std::string elementText(const T& value, bool alone) {
  if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::same_as<T, std::string>) {
    return alone ? value : "'" + value + "'";
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    return roundedText(value.real()) + " + " + roundedText(value.imag()) + "j";
  } else if constexpr (std::integral<T>) {
    return std::to_string(value);
  } else {
    return alone || std::same_as<T, double> ? numberText(value) : roundedText(value);
  }
}

/// The length of UTF-8 text in UTF-16 units, by which JavaScript pads.
size_t widthOf(std::string_view text) {
  size_t width = 0;
  for (const unsigned char byte : text) width += byte >= 0xF0 ? 2 : (byte & 0xC0) != 0x80 ? 1 : 0;
  return width;
}

/// The indices to show along an axis, with kGap where some are left out.
std::vector<int64_t> shownIndices(int64_t length) {
  std::vector<int64_t> indices;
  for (int64_t index = 0; index < length; ++index) {
    if (length > kLongestShown && index == kShownAtEachEnd) {
      indices.push_back(kGap);
      index = length - kShownAtEachEnd;
    }
    indices.push_back(index);
  }
  return indices;
}

/// Whether a tensor without elements would print as more lines of brackets than anyone reads. Its
/// other axes cost no memory, so a file of a hundred bytes can ask for billions.
bool hasEndlessEmptyRows(const Shape& shape) {
  constexpr int64_t kMostRows = 10000;
  if (shape.elements() > 0) return false;
  int64_t rows = 1;
  for (const int64_t length : shape) {
    rows *= std::ssize(shownIndices(length));
    if (rows > kMostRows) return true;
  }
  return false;
}

class Layout {
 public:
  using Lines = std::vector<std::string>;

  Layout(const Shape& shape, std::function<std::string(int64_t)> textAt)
      : shape_(shape), textAt_(std::move(textAt)), columns_(shownIndices(shape[shape.rank() - 1])) {
    // A column is as wide as its widest entry, whether or not that row is shown.
    const int64_t rowLength = shape[shape.rank() - 1];
    for (const int64_t column : columns_) {
      size_t width = 0;
      for (int64_t i = column; column != kGap && i < shape.elements(); i += rowLength) {
        width = std::max(width, widthOf(textAt_(i)));
      }
      widths_.push_back(width);
    }
  }

  /// The part that starts at `offset` and spans the axes from `axis` on.
  Lines lines(int axis, int64_t offset) const {
    const int depth = shape_.rank() - axis;
    if (depth == 1) return {row(offset)};

    Lines all;
    for (const int64_t index : shownIndices(shape_[axis])) {
      Lines part = index == kGap
                       ? Lines{"..."}
                       : lines(axis + 1, offset + index * shape_.elements(axis + 1, shape_.rank()));
      const bool isLast = index == shape_[axis] - 1;
      if (depth == 2 && (!isLast || index == 0)) part.back() += ',';
      if (depth > 2 && !isLast && index != kGap) part.back() += ',' + std::string(depth - 2, '\n');
      all.insert(all.end(), part.begin(), part.end());
    }
    if (all.empty()) all.emplace_back();
    all.front().insert(0, 1, '[');
    // tfjs indents a lone line as well.
    for (size_t i = all.size() == 1 ? 0 : 1; i < all.size(); ++i) all[i].insert(0, 1, ' ');
    all.back() += ']';
    return all;
  }

 private:
  std::string row(int64_t offset) const {
    Lines cells;
    for (size_t i = 0; i < columns_.size(); ++i) {
      std::string cell = columns_[i] == kGap ? "..." : textAt_(offset + columns_[i]);
      if (columns_[i] != kGap) cell.append(widths_[i] - widthOf(cell), ' ');
      cells.push_back(std::move(cell));
    }
    return fmt::format("[{}]", fmt::join(cells, ", "));
  }

  const Shape& shape_;
  std::function<std::string(int64_t)> textAt_;
  std::vector<int64_t> columns_;
  std::vector<size_t> widths_;
};

}  // namespace

std::string Tensor::toString(bool verbose) const {
  std::string text = "Tensor\n";
  if (verbose) {
    text += fmt::format("  dtype: {}\n  rank: {}\n  shape: {}\n  values:\n", nameOf(dtype_), rank(),
                        weft::toString(shape_));
  }
  const auto lines = withElementType(dtype_, [&]<class T>(const T&) {
    const Tensor x = forReading();
    const auto values = x.data<T>();
    if (rank() == 0) return Layout::Lines{elementText(values[0], true)};
    if (hasEndlessEmptyRows(shape_)) return Layout::Lines{"[]"};
    return Layout(shape_, [&](int64_t i) { return elementText(values[i], false); }).lines(0, 0);
  });
  return fmt::format("{}    {}", text, fmt::join(lines, "\n    "));
}

void Tensor::print(bool verbose) const {
  const std::string text = toString(verbose) + '\n';
  std::fwrite(text.data(), 1, text.size(), stdout);
}

std::ostream& operator<<(std::ostream& out, const Tensor& x) { return out << x.toString(); }

}  // namespace weft
