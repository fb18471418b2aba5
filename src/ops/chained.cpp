// The chained ops, each of which calls the function of its name.
#include <weft/weft.h>

#include "ops/arrange/subscript.h"

namespace weft {
namespace {

Tensors withFirst(const Tensor& first, Tensors others) {
  others.insert(others.begin(), first);
  return others;
}

}  // namespace

#define WEFT_METHOD(Result, name, parameters, ...) \
  template <class Self>                            \
  Result Chained<Self>::name parameters const {    \
    return __VA_ARGS__;                            \
  }

#undef WEFT_OP
#undef WEFT_OP_WITH
#undef WEFT_OPTIONS
#undef WEFT_RESULTS
#define WEFT_OP(Result, name, x, ...)                                 \
  WEFT_IF_TENSOR(x)                                                   \
  (WEFT_METHOD(Result, name, (WEFT_LIST(WEFT_DECLARED, __VA_ARGS__)), \
               WEFT_GROUP::name(self() __VA_OPT__(, ) WEFT_LIST(WEFT_NAME, __VA_ARGS__))))
#define WEFT_OP_WITH(Options, ...) \
  WEFT_OP(__VA_ARGS__) WEFT_OP(__VA_ARGS__, (const WEFT_GROUP::Options&, options))
#define WEFT_OPTIONS(...)
#define WEFT_RESULTS(...)
#include <weft/ops/all.def>

WEFT_METHOD(const Tensor, operator[], (const Subscript& first), subscripted(self(), {&first, 1}))
WEFT_METHOD(const Tensor, operator[], (std::initializer_list<Subscript> subscripts),
            subscripted(self(), subscripts))
WEFT_METHOD(Tensor, where, (const Tensor& condition, const Tensor& b),
            weft::where(condition, self(), b))
WEFT_METHOD(Tensor, where, (std::initializer_list<Literal> condition, const Tensor& b),
            weft::where(condition, self(), b))
WEFT_METHOD(Tensor, asType, (Choice<DType> dtype), cast(dtype))
WEFT_METHOD(Tensor, toFloat, (), cast(DType::float32))
WEFT_METHOD(Tensor, toInt, (), cast(DType::int32))
WEFT_METHOD(Tensor, toBool, (), cast(DType::boolean))
WEFT_METHOD(Tensor, reshapeAs, (const Tensor& other), reshape(other.shape()))
WEFT_METHOD(Tensor, asScalar, (), reshape({}))
WEFT_METHOD(Tensor, flatten, (), weft::reshape(self(), {self().size()}))
WEFT_METHOD(Tensor, concat, (const Tensor& other, int axis), weft::concat({self(), other}, axis))
WEFT_METHOD(Tensor, concat, (const Tensors& others, int axis),
            weft::concat(withFirst(self(), others), axis))
WEFT_METHOD(Tensor, concat, (std::initializer_list<Literal> other, int axis),
            concat(Tensor(other), axis))
WEFT_METHOD(Tensor, stack, (const Tensor& other, int axis), weft::stack({self(), other}, axis))
WEFT_METHOD(Tensor, stack, (const Tensors& others, int axis),
            weft::stack(withFirst(self(), others), axis))
WEFT_METHOD(Tensor, stack, (std::initializer_list<Literal> other, int axis),
            stack(Tensor(other), axis))

#undef WEFT_METHOD

template class Chained<Tensor>;
template class Chained<Variable>;

}  // namespace weft
