// What a part of an expression stands for, and an op's arguments as the types that it wants.
#pragma once

#include <weft/tensor.h>

#include <variant>

namespace weft::cli {

/// Numbers and lists stay as written until they are used: they may be a tensor, a shape or axes.
struct Value {
  using List = std::vector<Value>;

  std::variant<double, bool, DType, Tensor, List> content;

  /// Throws, naming `op`, if it can't be one.
  Tensor toTensor(std::string_view op) const;
};

/// Each getter throws if the argument is of another kind, or is missing and has no default.
class Arguments {
 public:
  Arguments(std::string_view op, Value::List values) : op_(op), values_(std::move(values)) {}

  Tensor tensor(size_t index) const;
  Tensors tensors(size_t index) const;
  double number(size_t index, std::optional<double> otherwise = {}) const;
  int integer(size_t index, std::optional<int> otherwise = {}) const;
  bool flag(size_t index) const;
  DType dtype(size_t index, std::optional<DType> otherwise = {}) const;
  std::optional<uint64_t> seed(size_t index) const;
  Axes axes(size_t index) const;

  /// One whole number counts as a list, and a missing optional one as empty.
  std::vector<int64_t> integers(size_t index, bool optional = false) const;
  std::vector<std::array<int64_t, 2>> pairs(size_t index) const;

 private:
  [[noreturn]] void reject(size_t index, std::string_view wanted) const;
  const Value& at(size_t index) const;
  template <class T>
  T get(size_t index, std::optional<T> otherwise, std::string_view wanted) const;
  int64_t whole(const Value& value, size_t index) const;

  std::string_view op_;
  Value::List values_;
};

}  // namespace weft::cli
