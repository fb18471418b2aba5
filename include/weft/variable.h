// Variables: the values that training changes, and gradients with respect to them.
#pragma once

#include <weft/elementwise.h>
#include <weft/gradients.h>

namespace weft {

#include <weft/ops/variable.def>

/// A place that holds a tensor of one shape and dtype. It stands wherever a tensor can, for the
/// value it has at that moment. Copies are the same variable, and any thread may read or assign it.
class Variable : public Chained<Variable> {
 public:
  explicit Variable(const Tensor& initialValue, VariableOptions options = {});
  // There are no moves, so that a variable is never empty.
  Variable(const Variable&) = default;
  Variable& operator=(const Variable&) = default;

  /// Its value now, which later assignments don't change.
  Tensor value() const;
  operator Tensor() const { return value(); }

  /// Computes a tensor of the same shape and dtype, and makes it the value. No gradient flows back.
  void assign(const Tensor& newValue) const;

  bool trainable() const;
  void setTrainable(bool trainable) const;

  /// Empty unless it was given one.
  const std::string& name() const;

  /// A number that only it and its copies have. Variables made later have higher ones.
  uint64_t id() const;

  const Shape& shape() const;
  DType dtype() const;
  int rank() const { return shape().rank(); }
  int64_t size() const { return shape().elements(); }

  // The rest are Tensor's methods, on the value.
  template <class T>
  std::vector<T> toVector() const {
    return value().toVector<T>();
  }
  template <class T>
  T item() const {
    return value().item<T>();
  }
  std::string toString(bool verbose = false) const { return value().toString(verbose); }
  void print(bool verbose = false) const { value().print(verbose); }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

using Variables = std::vector<Variable>;

// These assign, so every copy of the variable sees the result.
inline void operator+=(const Variable& a, const Tensor& b) { a.assign(a + b); }
inline void operator-=(const Variable& a, const Tensor& b) { a.assign(a - b); }
inline void operator*=(const Variable& a, const Tensor& b) { a.assign(a * b); }
inline void operator/=(const Variable& a, const Tensor& b) { a.assign(a / b); }

struct VariableGrad {
  Variable variable;
  Tensor grad;
};

/// A list of variables with their gradients.
struct VariableGrads : std::vector<VariableGrad> {
  using vector::vector;
  using vector::operator[];

  /// The gradient of a variable, which must be in the list.
  const Tensor& operator[](const Variable& variable) const&;
  Tensor operator[](const Variable& variable) const&& { return (*this)[variable]; }
};

/// The scalar that f gives, and its gradient for each trainable variable that it depends on,
/// oldest first. Only what f itself reads counts: a value that was read before is a constant.
ValueAndGrads<VariableGrads> variableGrads(const CheckedFunction<Tensor()>& f);

/// The same, for those of `varList` alone, in its order.
ValueAndGrads<VariableGrads> variableGrads(const CheckedFunction<Tensor()>& f,
                                           const Variables& varList);

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// A list of tensors with their names, as in a weights file or an optimizer's state.
struct NamedTensors : std::vector<NamedTensor> {
  using vector::vector;
  using vector::operator[];

  /// The tensor of this name, which must be in the list.
  const Tensor& operator[](std::string_view name) const&;
  Tensor operator[](std::string_view name) const&& { return (*this)[name]; }
};

}  // namespace weft
