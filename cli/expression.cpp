#include "expression.h"

#include <fmt/format.h>
#include <weft/error.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "functions.h"
#include "precision.h"

namespace weft::cli {
namespace {

constexpr int kMaxDepth = 200;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || isDigit(c);
}

std::optional<Value> constantNamed(std::string_view word) {
  if (word == "true" || word == "false") return Value{word == "true"};
  if (word == "NaN") return Value{ExactNumber(NAN)};
  if (word == "Infinity") return Value{ExactNumber(HUGE_VAL)};
  if (word == "null") return Value();
  try {
    // Dtypes may go without their quotes, which are awkward inside a shell's.
    return Value{std::string(nameOf(dtypeNamed(word)))};
  } catch (const Error&) {
    return {};
  }
}

bool isWide(const Value& value) {
  const auto isWideField = [](const NamedTensor& field) { return has64Bits(field.tensor.dtype()); };
  const auto* fields = std::get_if<Value::Fields>(&value.content);
  return fields != nullptr ? std::ranges::any_of(fields->tensors, isWideField)
                           : has64Bits(value.toTensor("input").dtype());
}

const Tensor* fieldNamed(const Value& value, std::string_view name) {
  const auto* fields = std::get_if<Value::Fields>(&value.content);
  if (fields == nullptr) return nullptr;
  const auto found = std::ranges::find(fields->tensors, name, &NamedTensor::name);
  return found == fields->tensors.end() ? nullptr : &found->tensor;
}

struct Operator {
  std::string_view symbol;
  std::string_view op;
  int level;  ///< A higher one binds more tightly.
};

constexpr int kComparisons = 2;
constexpr int kSigns = 5;

/// A symbol comes before any that it starts with.
constexpr Operator kOperators[] = {
    {"||", "logicalOr", 0},
    {"&&", "logicalAnd", 1},
    {"<=", "lessEqual", kComparisons},
    {">=", "greaterEqual", kComparisons},
    {"==", "equal", kComparisons},
    {"!=", "notEqual", kComparisons},
    {"<", "less", kComparisons},
    {">", "greater", kComparisons},
    {"+", "add", 3},
    {"-", "sub", 3},
    {"*", "mul", 4},
    {"/", "div", 4},
    {"%", "mod", 4},
};

/// As in tfjs, `a.where(condition, b)`, `a.concat(b)` and `a.stack(b)` differ from the functions.
void unchain(std::string_view op, Value::List& arguments) {
  if (arguments.size() < 2) return;
  if (op == "where") std::swap(arguments[0], arguments[1]);
  if (op != "concat" && op != "stack") return;
  const auto* list = std::get_if<Value::List>(&arguments[1].content);
  const auto isTensor = [](const Value& item) {
    return std::holds_alternative<Tensor>(item.content) ||
           std::holds_alternative<Value::Json>(item.content);
  };
  const bool hasSeveral = list != nullptr && std::ranges::any_of(*list, isTensor);
  Value::List joined = hasSeveral ? *list : Value::List{arguments[1]};
  joined.insert(joined.begin(), arguments[0]);
  arguments[1] = {std::move(joined)};
  arguments.erase(arguments.begin());
}

/// Recursive descent. It calls each op as soon as it has its arguments, so that a long chain of
/// operators needs no tree.
class Parser {
 public:
  Parser(std::string_view text, const Inputs& inputs) : text_(text), inputs_(inputs) {
    isWide_ = text.find("int64") != std::string_view::npos ||
              text.find("float64") != std::string_view::npos ||
              std::ranges::any_of(inputs, isWide, &Inputs::value_type::second);
  }

  Value parse() {
    Value value = operation();
    if (peek() != '\0' || at_ < text_.size()) expected("an operator or the end");
    return value;
  }

 private:
  [[noreturn]] static void reject(size_t at, std::string_view cause) {
    throw Error("expression", fmt::format("{} at column {}", cause, at + 1));
  }

  [[noreturn]] void expected(std::string_view wanted) const {
    const std::string_view rest = text_.substr(at_);
    reject(at_, fmt::format("expected {}, but found {}", wanted,
                            rest.empty() ? "the end" : fmt::format("'{:.12}'", rest)));
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(std::string_view symbol) {
    peek();
    if (!text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
  }

  const Operator* acceptOperator(int level) {
    for (const Operator& each : kOperators) {
      if (each.level == level && accept(each.symbol)) return &each;
    }
    return nullptr;
  }

  /// Operators of this level and higher. Comparisons don't chain, since `a < b < c` would mislead.
  Value operation(int level = 0) {
    if (level == kSigns) return signedValue();
    Value value = operation(level + 1);
    while (const Operator* found = acceptOperator(level)) {
      value = callFunction(found->op, {value, operation(level + 1)}, isWide_);
      if (level == kComparisons) break;
    }
    return value;
  }

  Value signedValue() {
    if (++depth_ > kMaxDepth)
      reject(at_, fmt::format("the nesting is past the limit of {}", kMaxDepth));
    Value value = accept("-")   ? negated(signedValue())
                  : accept("!") ? callFunction("logicalNot", {signedValue()}, isWide_)
                  : accept("+") ? signedValue()
                                : power();
    --depth_;
    return value;
  }

  /// A negative number stays a number, since it may be an axis.
  Value negated(const Value& value) const {
    const auto* number = std::get_if<ExactNumber>(&value.content);
    if (number == nullptr) return callFunction("neg", {value}, isWide_);
    const bool isWhole =
        number->isInt64() && number->nearest() != 0 && number->toInt64() != INT64_MIN;
    return {isWhole ? ExactNumber(-number->toInt64()) : ExactNumber(-number->nearest())};
  }

  Value power() {
    const Value base = chain();
    return accept("**") ? callFunction("pow", {base, signedValue()}, isWide_) : base;
  }

  Value chain() {
    for (Value value = primary();;) {
      const bool hasFields = std::holds_alternative<Value::Fields>(value.content);
      if (accept(".")) {
        const std::string_view word = name();
        value = hasFields && peek() != '(' ? field(value, word) : call(word, {value});
      } else if (hasFields && accept("[")) {
        value = field(value, fieldName());
        expect("]");
      } else {
        return value;
      }
    }
  }

  Value field(const Value& value, std::string_view word) const {
    if (const Tensor* found = fieldNamed(value, word)) return {*found};
    reject(at_,
           fmt::format("'{}' is not among {}", word, std::get<Value::Fields>(value.content).what));
  }

  std::string fieldName() {
    const bool isQuoted = peek() == '\'' || peek() == '"';
    return isQuoted ? std::get<std::string>(quoted().content) : std::string(name());
  }

  Value record() {
    Value::Fields fields{{}, "the tensors in braces"};
    while (!accept("}")) {
      const std::string word = fieldName();
      expect(":");
      fields.tensors.push_back({word, operation().toTensor(word)});
      if (peek() != '}' && !accept(",")) expected("',' or '}'");
    }
    return {fields};
  }

  Value primary() {
    if (accept("(")) {
      Value value = operation();
      expect(")");
      return value;
    }
    if (accept("[")) return {list({}, "]")};
    if (accept("{")) return record();
    const char first = peek();
    if (isDigit(first) || first == '.') return number();
    if (first == '\'' || first == '"') return quoted();
    if (!isNameCharacter(first)) expected("a name, a number, '(' or '['");
    const std::string_view word = name();
    return peek() == '(' ? call(word, {}) : lookUp(word);
  }

  Value quoted() {
    const size_t start = at_;
    const size_t end = text_.find(text_[start], start + 1);
    if (end == std::string_view::npos) reject(start, "the quote is never closed");
    at_ = end + 1;
    return {std::string(text_.substr(start + 1, end - start - 1))};
  }

  Value number() {
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (error == std::errc::result_out_of_range) reject(at_, "the number is out of range");
    if (error != std::errc()) expected("a number");
    int64_t whole = 0;
    const auto [wholeEnd, wholeError] = std::from_chars(&text_[at_], end, whole);
    at_ = end - text_.data();
    return {wholeEnd == end && wholeError == std::errc() ? ExactNumber(whole) : ExactNumber(value)};
  }

  std::string_view name() {
    if (!isNameCharacter(peek())) expected("a name");
    const size_t start = at_;
    while (at_ < text_.size() && isNameCharacter(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  Value lookUp(std::string_view word) const {
    if (const auto input = inputs_.find(word); input != inputs_.end()) return input->second;
    if (const auto constant = constantNamed(word)) return *constant;
    reject(word.data() - text_.data(),
           fmt::format("'{0}' is not an input (give it as {0}=FILE)", word));
  }

  Value call(std::string_view op, Value::List arguments) {
    if (!functionNames().contains(op)) {
      reject(op.data() - text_.data(),
             fmt::format("'{}' is not an op (weft eval --help lists them)", op));
    }
    const bool isChained = !arguments.empty();
    expect("(");
    arguments = list(std::move(arguments), ")");
    if (isChained) unchain(op, arguments);
    return callFunction(op, std::move(arguments), isWide_);
  }

  Value::List list(Value::List items, std::string_view close) {
    while (!accept(close)) {
      items.push_back(operation());
      if (peek() != close[0] && !accept(",")) expected(fmt::format("',' or '{}'", close));
    }
    return items;
  }

  std::string_view text_;
  const Inputs& inputs_;
  bool isWide_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

bool isName(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && std::ranges::all_of(text, isNameCharacter);
}

Value evaluate(std::string_view expression, const Inputs& inputs) {
  return Parser(expression, inputs).parse();
}

}  // namespace weft::cli
