#pragma once

#include <weft/dtype.h>
#include <weft/literal.h>
#include <weft/shape.h>

#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

namespace weft {

class Node;
class Tensor;
using Tensors = std::vector<Tensor>;

/// An immutable array of any rank. Copies share the data, which is freed with the last of them.
/// A tensor may be read from many threads at once.
class Tensor {
 public:
  /// A tensor with no value yet. Using it in an op is an error.
  Tensor() = default;

  /// A float32 scalar, or a bool one, so that a number can stand wherever a tensor can.
  template <Number T>
  Tensor(T number) : Tensor(fromNumber(static_cast<double>(number), std::same_as<T, bool>)) {}

  /// As `tensor(values)`, so that braces can stand wherever a tensor can.
  Tensor(std::initializer_list<Literal> values);

  bool defined() const { return node_ != nullptr; }
  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  int rank() const { return shape_.rank(); }
  int64_t size() const { return shape_.elements(); }

  /// The elements in row-major order, valid while this tensor lives. T must match the dtype.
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

  // Every op chains: `a.op(b)` is `op(a, b)`.
#define WEFT_UNARY(name, ...) Tensor name() const;
#define WEFT_BINARY(name, ...) Tensor name(const Tensor& b) const;
#define WEFT_OTHER(...)
#include <weft/elementwise.def>
  Tensor leakyRelu(double alpha = 0.2) const;
  Tensor step(double alpha = 0) const;
  Tensor clipByValue(double low, double high) const;
  /// This tensor where `condition` holds, and `b` elsewhere.
  Tensor where(const Tensor& condition, const Tensor& b) const;
  Tensor cast(DType dtype) const;
  Tensor real() const;
  Tensor imag() const;
#define WEFT_STRICT(name) Tensor name##Strict(const Tensor& b) const;
#include <weft/strict.def>

  Tensor sum(const Axes& axes = {}, bool keepDims = false) const;
  Tensor mean(const Axes& axes = {}, bool keepDims = false) const;
  Tensor prod(const Axes& axes = {}, bool keepDims = false) const;
  Tensor min(const Axes& axes = {}, bool keepDims = false) const;
  Tensor max(const Axes& axes = {}, bool keepDims = false) const;
  Tensor all(const Axes& axes = {}, bool keepDims = false) const;
  Tensor any(const Axes& axes = {}, bool keepDims = false) const;
  Tensor argMin(int axis = 0) const;
  Tensor argMax(int axis = 0) const;

  Tensor reshape(const Shape& shape) const;
  Tensor expandDims(int axis = 0) const;
  Tensor squeeze(const Axes& axes = {}) const;
  Tensor broadcastTo(const Shape& shape) const;
  Tensor transpose(const Axes& order = {}) const;
  Tensor slice(const PerAxis& begin, const PerAxis& size = {}) const;
  Tensor pad(const std::vector<std::array<int64_t, 2>>& paddings, double value = 0) const;
  Tensor concat(const Tensor& other, int axis = 0) const;
  Tensor gather(const Tensor& indices, int axis = 0, int batchDims = 0) const;
  Tensor oneHot(int64_t depth, double on = 1, double off = 0, DType dtype = DType::int32) const;
  Tensor zerosLike() const;
  Tensor onesLike() const;

 private:
  friend struct TensorAccess;

  static Tensor fromNumber(double number, bool isBool);
  Tensor(const Shape& shape, DType dtype, std::shared_ptr<Node> node)
      : node_(std::move(node)), dtype_(dtype), shape_(shape) {}
  const void* read(DType expected) const;
  void requireOneElement() const;

  std::shared_ptr<Node> node_;
  uint64_t trace_ = 0;  // The tensor's name on a gradient tape; 0 for a constant.
  DType dtype_ = DType::float32;
  Shape shape_;
};

template <class T>
std::vector<T> Tensor::toVector() const {
  if constexpr (Element<T>) {
    const Tensor converted = cast(kDTypeOf<T>);
    const auto values = converted.data<T>();
    return {values.begin(), values.end()};
  } else {
    std::vector<T> converted;
    converted.reserve(static_cast<size_t>(size()));
    const auto append = [&](const auto& values) {
      for (const double value : values) converted.push_back(detail::saturate<T>(value));
    };
    if (dtype_ == DType::int32) {
      append(data<int32_t>());
    } else {
      append(toVector<float>());
    }
    return converted;
  }
}

/// Writes `toString`.
std::ostream& operator<<(std::ostream& out, const Tensor& x);

}  // namespace weft
