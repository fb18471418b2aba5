#include "formats/npy/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <set>
#include <utility>

#include "base/fail.h"
#include "base/shape.h"

namespace weft::npy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// The header's text is a Python dict with three keys.
class DictParser {
 public:
  DictParser(std::string_view text, std::string_view source) : text_(text), source_(source) {}

  Header parse() {
    Header header;
    std::set<std::string_view> seen;
    sequence("{", "}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail(source_, "structured arrays are not supported");
        header.descr = quoted();
      } else if (key == "fortran_order") {
        header.fortranOrder = accept("True");
        if (!header.fortranOrder) expect("False");
      } else if (key == "shape") {
        header.shape = shape();
      } else {
        reject("descr, fortran_order or shape");
      }
      seen.insert(key);
    });
    if (seen.size() != 3) reject("all of descr, fortran_order and shape");
    skipSpace();
    if (!text_.empty()) reject("its end");
    return header;
  }

 private:
  [[noreturn]] void reject(std::string_view wanted) const {
    fail(source_, "the .npy header is damaged: expected {}", wanted);
  }

  void skipSpace() {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
  }

  bool accept(std::string_view token) {
    skipSpace();
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject(fmt::format("'{}'", token));
  }

  template <class Item>
  void sequence(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : (expect("'"), '\'');
    const size_t end = text_.find(quote);
    if (end == std::string_view::npos) reject("a closing quote");
    const std::string_view content = text_.substr(0, end);
    text_.remove_prefix(end + 1);
    return content;
  }

  Shape shape() {
    Shape lengths;
    sequence("(", ")", [&] {
      int64_t length = 0;
      const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), length);
      if (error != std::errc()) reject("the length of an axis");
      text_.remove_prefix(end - text_.data());
      accept("L");  // Python 2's long.
      if (lengths.rank() == kMaxRank) fail(source_, "its rank is past the limit of {}", kMaxRank);
      lengths.append(length);
    });
    checkedSize(source_, lengths);
    return lengths;
  }

  std::string_view text_;
  std::string_view source_;
};

}  // namespace

Header readHeader(const ByteSource& source) {
  constexpr size_t kLongestHeader = 1 << 20;
  uint64_t offset = 0;
  const auto take = [&](size_t count) {
    if (source.size - offset < count) {
      fail(source.name, "the file is cut short inside its .npy header");
    }
    if (count > kLongestHeader) fail(source.name, "its .npy header is past the limit of 1 MiB");
    std::string bytes(count, '\0');
    source.read(std::exchange(offset, offset + count), bytes);
    return bytes;
  };
  if (source.size < kMagic.size() || take(kMagic.size()) != kMagic) {
    fail(source.name, "it is not a .npy file");
  }
  const auto major = static_cast<uint8_t>(take(1)[0]);
  const auto minor = static_cast<uint8_t>(take(1)[0]);
  if (major < 1 || major > 3 || minor != 0) {
    fail(source.name, ".npy version {}.{} is not one of 1.0, 2.0 and 3.0", major, minor);
  }
  size_t length = 0;
  for (int i = 0; i < (major == 1 ? 2 : 4); ++i) {
    length |= size_t{static_cast<uint8_t>(take(1)[0])} << (8 * i);
  }
  Header header = DictParser(take(length), source.name).parse();
  header.dataOffset = offset;
  return header;
}

std::string formatHeader(std::string_view descr, const Shape& shape) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 descr, fmt::join(shape, ", "), shape.rank() == 1 ? "," : "");
  // The data starts at a multiple of 64 bytes.
  constexpr int64_t kPrefix = kMagic.size() + 4;
  text.resize(roundUp(kPrefix + std::ssize(text) + 1, 64) - kPrefix - 1, ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

}  // namespace weft::npy
