// What a part of an expression stands for, and an op's arguments as the types that it wants.
#pragma once

#include <weft/variable.h>
#include <weft/window.h>

#include <variant>

namespace weft::cli {

/// Numbers and lists stay as written until they are used: they may be a tensor, a shape or axes.
struct Value {
  using Null = std::monostate;
  using List = std::vector<Value>;

  /// An op's several results, or a file's arrays.
  struct Fields {
    NamedTensors tensors;
    std::string what;  ///< What an error calls them.
  };

  /// Numbers from a JSON file, which take the dtype of what they meet as written ones do.
  struct Json {
    Tensor exact;
    Tensor alone;
  };

  std::variant<Null, ExactNumber, bool, std::string, Tensor, List, Fields, Json> content;
  /// Whether it is or comes of a total of int32s. That is int32 only if it fits, and else int64.
  bool isTotal = false;

  /// Throws, naming `op`, if it can't be one. Only written numbers take the `dtype`.
  Tensor toTensor(std::string_view op, std::optional<DType> dtype = {}) const;

  /// A lone field stands for itself.
  Value unwrapped() const;
};

/// The dtypes in which arguments become tensors, where they are not indices.
struct Reading {
  std::optional<DType> written;   ///< Of written numbers. If they aren't whole, int64 is float64.
  std::optional<DType> integers;  ///< Of tensors of integers.
};

/// Each getter throws if the argument is of another kind, or is missing, as null is.
class Arguments {
 public:
  Arguments(std::string_view op, Value::List values, const Reading& reading)
      : op_(op), values_(std::move(values)), reading_(reading) {}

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

  ExactNumber exactNumber(size_t index);
  double number(size_t index) { return exactNumber(index).nearest(); }
  Literal literal(size_t index);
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
  Tensor tensorOf(const Value& value) const;
  Value::List items(size_t index);
  int64_t whole(const Value& value, size_t index) const;
  void expectWhole(const Value& value, size_t index) const;

  std::string_view op_;
  Value::List values_;
  Reading reading_;
  size_t asked_ = 0;
};

}  // namespace weft::cli
