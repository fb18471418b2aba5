#include "expression.h"

#include <fmt/core.h>
#include <weft/error.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "functions.h"

namespace weft::cli {
namespace {

constexpr int kMaxDepth = 200;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || isDigit(c);
}

const std::map<std::string_view, Value>& constants() {
  static const std::map<std::string_view, Value> table{
      {"true", {true}},
      {"false", {false}},
      {"NaN", {std::nan("")}},
      {"Infinity", {HUGE_VAL}},
      {"bool", {DType::boolean}},
      {"int32", {DType::int32}},
      {"float32", {DType::float32}},
      {"complex64", {DType::complex64}},
  };
  return table;
}

/// Recursive descent. It calls each op as soon as it has its arguments, so that a long chain of
/// operators needs no tree.
class Parser {
 public:
  Parser(std::string_view text, const Inputs& inputs) : text_(text), inputs_(inputs) {}

  Tensor parse() {
    const Value value = comparison();
    if (peek() != '\0') expected("an operator or the end");
    return value.toTensor("expression");
  }

 private:
  [[noreturn]] static void reject(size_t at, std::string_view cause) {
    throw Error("expression", fmt::format("{} at column {}", cause, at + 1));
  }

  [[noreturn]] void expected(std::string_view wanted) const {
    const std::string_view rest = text_.substr(at_, 12);
    reject(at_, fmt::format("expected {}, but found {}", wanted,
                            rest.empty() ? "the end" : fmt::format("'{}'", rest)));
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  void expect(char c) {
    if (!accept(c)) expected(fmt::format("'{}'", c));
  }

  static Value apply(std::string_view op, Value::List arguments) {
    return {callFunction(op, std::move(arguments))};
  }

  Value comparison() {
    constexpr std::array<std::array<std::string_view, 2>, 6> kOperators{{
        {"<=", "lessEqual"},
        {">=", "greaterEqual"},
        {"==", "equal"},
        {"!=", "notEqual"},
        {"<", "less"},
        {">", "greater"},
    }};
    Value left = sum();
    for (const auto& [symbol, op] : kOperators) {
      if (!text_.substr(at_).starts_with(symbol)) continue;
      at_ += symbol.size();
      return apply(op, {left, sum()});
    }
    return left;
  }

  Value sum() {
    Value value = product();
    while (peek() == '+' || peek() == '-') {
      const std::string_view op = text_[at_++] == '+' ? "add" : "sub";
      value = apply(op, {value, product()});
    }
    return value;
  }

  Value product() {
    Value value = signedValue();
    while (peek() == '*' || peek() == '/') {
      const std::string_view op = text_[at_++] == '*' ? "mul" : "div";
      value = apply(op, {value, signedValue()});
    }
    return value;
  }

  Value signedValue() {
    if (++depth_ > kMaxDepth)
      reject(at_, fmt::format("the nesting is past the limit of {}", kMaxDepth));
    Value value = accept('-') ? negated(signedValue()) : accept('+') ? signedValue() : chain();
    --depth_;
    return value;
  }

  /// A negative number stays a number, since it may be an axis.
  static Value negated(const Value& value) {
    const auto* number = std::get_if<double>(&value.content);
    return number != nullptr ? Value{-*number} : apply("neg", {value});
  }

  Value chain() {
    Value value = primary();
    while (accept('.')) value = call(name(), {value});
    return value;
  }

  Value primary() {
    if (accept('(')) {
      Value value = comparison();
      expect(')');
      return value;
    }
    if (accept('[')) return {list({}, ']')};
    const char first = peek();
    if (isDigit(first) || first == '.') return number();
    if (first == '\'' || first == '"') {
      ++at_;
      const DType dtype = dtypeNamed(name());
      expect(first);
      return {dtype};
    }
    if (!isNameCharacter(first)) expected("a name, a number, '(' or '['");
    const std::string_view word = name();
    return peek() == '(' ? call(word, {}) : lookUp(word);
  }

  Value number() {
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (error == std::errc::result_out_of_range) reject(at_, "the number is out of range");
    if (error != std::errc()) expected("a number");
    at_ = end - text_.data();
    return {value};
  }

  std::string_view name() {
    if (!isNameCharacter(peek())) expected("a name");
    const size_t start = at_;
    while (at_ < text_.size() && isNameCharacter(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  Value lookUp(std::string_view word) const {
    if (const auto input = inputs_.find(word); input != inputs_.end()) return {input->second};
    if (const auto constant = constants().find(word); constant != constants().end())
      return constant->second;
    reject(word.data() - text_.data(),
           fmt::format("'{0}' is not an input (give it as {0}=FILE)", word));
  }

  Value call(std::string_view op, Value::List arguments) {
    if (!isFunction(op)) reject(op.data() - text_.data(), fmt::format("'{}' is not an op", op));
    const bool isChained = !arguments.empty();
    expect('(');
    arguments = list(std::move(arguments), ')');
    // As in tfjs, a.where(condition, b) and a.concat(b) differ from the functions in their order.
    if (isChained && op == "where" && arguments.size() > 1) std::swap(arguments[0], arguments[1]);
    if (isChained && op == "concat" && arguments.size() > 1) {
      arguments[1] = {Value::List{arguments[0], arguments[1]}};
      arguments.erase(arguments.begin());
    }
    return apply(op, std::move(arguments));
  }

  Value::List list(Value::List items, char close) {
    while (!accept(close)) {
      items.push_back(comparison());
      if (peek() != close && !accept(',')) expected(fmt::format("',' or '{}'", close));
    }
    return items;
  }

  std::string_view text_;
  const Inputs& inputs_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

bool isName(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && std::ranges::all_of(text, isNameCharacter);
}

Tensor evaluate(std::string_view expression, const Inputs& inputs) {
  return Parser(expression, inputs).parse();
}

}  // namespace weft::cli
