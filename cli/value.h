// What a part of an expression stands for, and an op's arguments as the types that it wants.
#pragma once

#include <weft/tensor.h>
#include <weft/window.h>

#include <map>
#include <variant>

namespace weft::cli {

/// Numbers and lists stay as written until they are used: they may be a tensor, a shape or axes.
struct Value {
  using Null = std::monostate;
  using List = std::vector<Value>;
  using Fields = std::map<std::string_view, Tensor>;  ///< Of an op that has several results.

  std::variant<Null, double, bool, std::string, Tensor, List, Fields> content;

  /// Throws, naming `op`, if it can't be one. Only numbers and lists take the `dtype`.
  Tensor toTensor(std::string_view op, std::optional<DType> dtype = {}) const;
};

/// Each getter throws if the argument is of another kind, or is missing, as null is.
class Arguments {
 public:
  Arguments(std::string_view op, Value::List values) : op_(op), values_(std::move(values)) {}

  std::string_view op() const { return op_; }

  /// The place after the last one that has been asked about.
  size_t nextIndex() const { return asked_; }

  bool has(size_t index);
  bool isText(size_t index);

  /// Numbers that are written out are read as `dtype`, if that is given.
  Tensor tensor(size_t index, std::optional<DType> dtype = {});
  Tensors tensors(size_t index);

  /// As in tfjs, numbers that are written out as indices are int32.
  Tensor indices(size_t index);

  double number(size_t index);
  int integer(size_t index);
  int64_t largeInteger(size_t index);
  bool flag(size_t index);
  const std::string& text(size_t index);
  DType dtype(size_t index);

  /// A text that is one of `choices`.
  const std::string& choice(size_t index, std::initializer_list<std::string_view> choices);

  // One number counts as a list.
  std::vector<double> numbers(size_t index);
  std::vector<int64_t> integers(size_t index);

  std::vector<std::array<int64_t, 2>> pairs(size_t index);
  Padding padding(size_t index);

  /// Throws if there are more than the getters have asked about.
  void expectNoMore() const;

 private:
  [[noreturn]] void reject(size_t index, std::string_view wanted) const;
  const Value& at(size_t index);
  template <class T>
  const T& get(size_t index, std::string_view wanted);
  Value::List items(size_t index);
  int64_t whole(const Value& value, size_t index) const;
  void expectWhole(const Value& value, size_t index) const;

  std::string_view op_;
  Value::List values_;
  size_t asked_ = 0;
};

}  // namespace weft::cli
