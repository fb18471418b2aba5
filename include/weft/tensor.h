#pragma once

#include <weft/chained.h>
#include <weft/dtype.h>
#include <weft/literal.h>
#include <weft/shape.h>

#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

namespace weft {

class Node;

/// An immutable array of any rank. Copies share the data, which is freed with the last of them.
/// A tensor may be read from many threads at once.
class Tensor : public Chained<Tensor> {
 public:
  /// A tensor with no value yet. Using it in an op is an error.
  Tensor() = default;

  /// A float32 scalar, or a bool one, so that a number can stand wherever a tensor can. Beside a
  /// float64 it is a float64, and a whole one beside an int64 is an int64, with nothing rounded.
  template <Number T>
  Tensor(T number) : Tensor(fromNumber(number, std::same_as<T, bool>)) {}

  /// As `tensor(values)`, so that braces can stand wherever a tensor can.
  Tensor(std::initializer_list<Literal> values);

  bool defined() const { return node_ != nullptr; }
  const Shape& shape() const& { return shape_; }
  Shape shape() const&& { return shape_; }  // A reference would not outlive the statement.
  DType dtype() const { return dtype_; }
  int rank() const { return shape_.rank(); }
  int64_t size() const { return shape_.elements(); }

  /// The elements in row-major order, valid while this tensor lives, and if they are borrowed
  /// until the borrow ends. T must match the dtype.
  template <Element T>
  std::span<const T> data() const& {
    return {static_cast<const T*>(read(kDTypeOf<T>)), static_cast<size_t>(size())};
  }
  template <Element T>
  std::span<const T> data() const&& = delete;

  /// A copy of the elements, converted as by `cast` if T is of another dtype.
  template <class T>
  std::vector<T> toVector() const;

  /// The only element, converted as by `cast` if T is of another dtype.
  template <class T>
  T item() const {
    requireOneElement();
    return toVector<T>().front();
  }

  /// The tensor in tfjs's format. `verbose` adds the dtype, rank and shape.
  std::string toString(bool verbose = false) const;

  /// Writes `toString` and a newline to standard output.
  void print(bool verbose = false) const;

 private:
  friend struct TensorAccess;

  static Tensor fromNumber(ExactNumber number, bool isBool);
  Tensor(const Shape& shape, DType dtype, std::shared_ptr<Node> node)
      : node_(std::move(node)), dtype_(dtype), shape_(shape) {}
  const void* read(DType expected) const;
  /// The same value for one reading. A slice whose `data` are taken must share its memory for good.
  Tensor forReading() const;
  void requireOneElement() const;

  std::shared_ptr<Node> node_;
  uint64_t trace_ = 0;  // The tensor's name on a gradient tape; 0 for a constant.
  DType dtype_ = DType::float32;
  Shape shape_;
};

template <class T>
std::vector<T> Tensor::toVector() const {
  if constexpr (std::same_as<T, DefaultElement<T>>) {
    const Tensor converted = cast(kDTypeOf<T>).forReading();
    const auto values = converted.data<T>();
    return {values.begin(), values.end()};
  } else {
    const Tensor x = forReading();
    std::vector<T> converted;
    converted.reserve(static_cast<size_t>(size()));
    const auto append = [&](const auto& values) {
      for (const auto value : values) converted.push_back(detail::saturate<T>(value));
    };
    if constexpr (Element<T>) {
      if (dtype_ == kDTypeOf<T>) return {x.data<T>().begin(), x.data<T>().end()};
    }
    if (dtype_ == DType::int32) {
      append(x.data<int32_t>());
    } else if (dtype_ == DType::int64) {
      append(x.data<int64_t>());
    } else if (dtype_ == DType::float64) {
      append(x.data<double>());
    } else {
      append(toVector<float>());
    }
    return converted;
  }
}

/// Writes `toString`.
std::ostream& operator<<(std::ostream& out, const Tensor& x);

/// `x.print(verbose)`.
inline void print(const Tensor& x, bool verbose = false) { x.print(verbose); }

namespace detail {

/// The values in this dtype if that changes none of them. Otherwise in their own, for an op to
/// refuse.
Tensor exactlyAs(DType dtype, const Literal& values);

template <DType Wanted>
struct TensorOf : Tensor {
  template <std::convertible_to<Tensor> T>
    requires(!Number<T>)
  TensorOf(const T& x) : Tensor(x) {}
  template <Number T>
  TensorOf(T number) : Tensor(exactlyAs(Wanted, number)) {}
  TensorOf(std::initializer_list<Literal> values) : Tensor(exactlyAs(Wanted, values)) {}
};

}  // namespace detail

}  // namespace weft
