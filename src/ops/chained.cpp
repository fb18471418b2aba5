// Tensor's chained ops, each of which calls the function of its name.
#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/reduce.h>

namespace weft {

#define WEFT_UNARY(name, ...) \
  Tensor Tensor::name() const { return weft::name(*this); }
#define WEFT_BINARY(name, ...) \
  Tensor Tensor::name(const Tensor& b) const { return weft::name(*this, b); }
#define WEFT_OTHER(...)
#include <weft/elementwise.def>

#define WEFT_STRICT(name) \
  Tensor Tensor::name##Strict(const Tensor& b) const { return weft::name##Strict(*this, b); }
#include <weft/strict.def>

Tensor Tensor::leakyRelu(double alpha) const { return weft::leakyRelu(*this, alpha); }
Tensor Tensor::step(double alpha) const { return weft::step(*this, alpha); }
Tensor Tensor::clipByValue(double low, double high) const {
  return weft::clipByValue(*this, low, high);
}
Tensor Tensor::where(const Tensor& condition, const Tensor& b) const {
  return weft::where(condition, *this, b);
}
Tensor Tensor::cast(DType dtype) const { return weft::cast(*this, dtype); }
Tensor Tensor::real() const { return weft::real(*this); }
Tensor Tensor::imag() const { return weft::imag(*this); }

Tensor Tensor::sum(const Axes& axes, bool keepDims) const {
  return weft::sum(*this, axes, keepDims);
}
Tensor Tensor::mean(const Axes& axes, bool keepDims) const {
  return weft::mean(*this, axes, keepDims);
}
Tensor Tensor::prod(const Axes& axes, bool keepDims) const {
  return weft::prod(*this, axes, keepDims);
}
Tensor Tensor::min(const Axes& axes, bool keepDims) const {
  return weft::min(*this, axes, keepDims);
}
Tensor Tensor::max(const Axes& axes, bool keepDims) const {
  return weft::max(*this, axes, keepDims);
}
Tensor Tensor::all(const Axes& axes, bool keepDims) const {
  return weft::all(*this, axes, keepDims);
}
Tensor Tensor::any(const Axes& axes, bool keepDims) const {
  return weft::any(*this, axes, keepDims);
}
Tensor Tensor::argMin(int axis) const { return weft::argMin(*this, axis); }
Tensor Tensor::argMax(int axis) const { return weft::argMax(*this, axis); }

Tensor Tensor::reshape(const Shape& shape) const { return weft::reshape(*this, shape); }
Tensor Tensor::expandDims(int axis) const { return weft::expandDims(*this, axis); }
Tensor Tensor::squeeze(const Axes& axes) const { return weft::squeeze(*this, axes); }
Tensor Tensor::broadcastTo(const Shape& shape) const { return weft::broadcastTo(*this, shape); }
Tensor Tensor::transpose(const Axes& order) const { return weft::transpose(*this, order); }
Tensor Tensor::slice(const PerAxis& begin, const PerAxis& size) const {
  return weft::slice(*this, begin, size);
}
Tensor Tensor::pad(const std::vector<std::array<int64_t, 2>>& paddings, double value) const {
  return weft::pad(*this, paddings, value);
}
Tensor Tensor::concat(const Tensor& other, int axis) const {
  return weft::concat({*this, other}, axis);
}
Tensor Tensor::gather(const Tensor& indices, int axis, int batchDims) const {
  return weft::gather(*this, indices, axis, batchDims);
}
Tensor Tensor::oneHot(int64_t depth, double on, double off, DType dtype) const {
  return weft::oneHot(*this, depth, on, off, dtype);
}
Tensor Tensor::zerosLike() const { return weft::zerosLike(*this); }
Tensor Tensor::onesLike() const { return weft::onesLike(*this); }

}  // namespace weft
