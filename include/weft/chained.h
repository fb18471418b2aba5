// Ops as methods of a Tensor or a Variable, as in tfjs: `a.op(b)` is `op(a, b)`.
#pragma once

#include <weft/dtype.h>
#include <weft/each.h>
#include <weft/literal.h>
#include <weft/norm_order.h>
#include <weft/positional.h>
#include <weft/shape.h>
#include <weft/subscript.h>
#include <weft/window.h>

// The structs that the ops take and give are defined once Tensor is.
#define WEFT_OP(...)
#define WEFT_OP_WITH(...)
#define WEFT_OPTIONS(Name, ...) \
  namespace WEFT_GROUP {        \
  struct Name;                  \
  }
#define WEFT_RESULTS WEFT_OPTIONS
#include <weft/ops/all.def>

namespace weft {

class Tensor;
class Variable;
using Tensors = std::vector<Tensor>;

namespace detail {
template <DType Wanted>
struct TensorOf;

/// A default that is not made until a method of Self is called, by when its type is complete.
template <class Self, class T>
T byDefault(T value) {
  return value;
}
}  // namespace detail

/// Arguments that are tensors, but for which a number or braces give int32, or bool: `gather(x, {0,
/// 2})`.
using IndexTensor = detail::TensorOf<DType::int32>;
using MaskTensor = detail::TensorOf<DType::boolean>;

/// The methods that `Tensor` and `Variable` share: one for each op whose first parameter is a
/// tensor, and a few that differ from any function.
template <class Self>
class Chained {
 public:
#define WEFT_METHOD_PARAMETER(type, name, ...) \
  type name __VA_OPT__(= detail::byDefault<Self, type>(__VA_ARGS__))
#define WEFT_OP(Result, name, x, ...) \
  WEFT_IF_TENSOR(x)(Result name(WEFT_LIST(WEFT_METHOD_PARAMETER, __VA_ARGS__)) const;)
#define WEFT_METHODS_WITH(Options, Result, name, ...)                                             \
  Result name(WEFT_LIST(WEFT_METHOD_PARAMETER, __VA_ARGS__)) const;                               \
  Result name(WEFT_LIST(WEFT_DECLARED, __VA_ARGS__) __VA_OPT__(, ) const Options& options) const; \
  template <class O = Options>                                                                    \
  auto name(WEFT_LIST(WEFT_DECLARED, __VA_ARGS__) __VA_OPT__(, ) WEFT_OPTIONS_ONE_BY_ONE(O))      \
      const {                                                                                     \
    return self().name(WEFT_LIST(WEFT_NAME, __VA_ARGS__) __VA_OPT__(, )                           \
                           WEFT_OPTIONS_AS_STRUCT(O));                                            \
  }
#define WEFT_OP_WITH(Options, Result, name, x, ...) \
  WEFT_IF_TENSOR(x)(WEFT_METHODS_WITH(WEFT_GROUP::Options, Result, name, __VA_ARGS__))
#define WEFT_OPTIONS(...)
#define WEFT_RESULTS(...)
#include <weft/ops/all.def>
#undef WEFT_METHODS_WITH
#undef WEFT_METHOD_PARAMETER

  /// NumPy's `x[i]` and `x[1:, ::2]`, as `x[i]` and `x[{Range{1}, Range{.step = 2}}]`. A negative
  /// position counts from the end, and one that is out of range is an error. The result is
  /// const so that `x[i] = y`, which would change nothing, doesn't compile: see `sliceUpdate`.
  const Tensor operator[](const Subscript& first) const;
  const Tensor operator[](std::initializer_list<Subscript> subscripts) const;

  /// This tensor where `condition` holds, and `b` elsewhere.
  Tensor where(const Tensor& condition, const Tensor& b) const;
  Tensor where(std::initializer_list<Literal> condition, const Tensor& b) const;
  Tensor asType(Choice<DType> dtype) const;
  Tensor toFloat() const;
  Tensor toInt() const;
  Tensor toBool() const;
  Tensor reshapeAs(const Tensor& other) const;
  Tensor asScalar() const;
  /// The same elements along one axis.
  Tensor flatten() const;
  Tensor concat(const Tensor& other, int axis = 0) const;
  Tensor concat(const Tensors& others, int axis = 0) const;
  Tensor concat(std::initializer_list<Literal> other, int axis = 0) const;
  Tensor stack(const Tensor& other, int axis = 0) const;
  Tensor stack(const Tensors& others, int axis = 0) const;
  Tensor stack(std::initializer_list<Literal> other, int axis = 0) const;

  // tfjs takes the options of these two in another order than their struct's.
  auto conv2dTranspose(const Tensor& filter, const Shape& outputShape, const Spatial& strides,
                       const Padding& pad,
                       const std::convertible_to<Choice<RoundingMode>> auto& rounding) const {
    return self().conv2dTranspose(filter, outputShape, strides, pad, {.dimRoundingMode = rounding});
  }
  template <class = void>
  auto separableConv2d(const Tensor& depthwiseFilter, const Tensor& pointwiseFilter,
                       const Spatial& strides, const Padding& pad, const Spatial& dilation,
                       Choice<DataFormat> dataFormat = DataFormat::channelsLast) const {
    return self().separableConv2d(depthwiseFilter, pointwiseFilter, strides, pad,
                                  {dataFormat, dilation});
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace weft

// From here on, rows are declarations.
#include <weft/rows.h>
