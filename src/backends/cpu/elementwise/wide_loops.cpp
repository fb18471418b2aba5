// Plain loops, which the compiler vectorises once for each SIMD target. The transcendental
// functions are the C library's.
#include "backends/cpu/elementwise/wide_loops.h"

#include "backends/cpu/simd/lanes.h"
#include "backends/cpu/simd/scalar_math.h"
#include "base/dtype.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/elementwise/wide_loops.cpp"
#include <hwy/foreach_target.h>
//
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

/// A bool or a narrow element as programs hold it.
template <class T>
using Widened = std::conditional_t<sizeof(T) >= sizeof(Word), T,
                                   std::conditional_t<std::integral<T>, Word, float>>;

template <class T, class F>
void mapElements(const void* a, const void* b, const void* /*c*/, void* out, int64_t count) {
  const auto* as = static_cast<const T*>(a);
  const auto* bs = static_cast<const T*>(b);
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (std::invocable<F, T>) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number, and keeps its sign.
      static_cast<Widened<std::invoke_result_t<F, T>>*>(out)[i] = F()(as[i]);
    } else {
      static_cast<Widened<std::invoke_result_t<F, T, T>>*>(out)[i] = F()(as[i], bs[i]);
    }
  }
}

void chooseElements(const void* condition, const void* a, const void* b, void* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = static_cast<const int64_t*>(a)[i];
    const int64_t second = static_cast<const int64_t*>(b)[i];
    static_cast<int64_t*>(out)[i] = static_cast<const Word*>(condition)[i] != 0 ? first : second;
  }
}

template <class T, class F>
WideLoop loopOf(F /*function*/) {
  return mapElements<T, F>;
}

#define WEFT_OF_X(T, ...) loopOf<T>([](T x) HWY_ATTR { return __VA_ARGS__; })
#define WEFT_OF_AB(T, ...) loopOf<T>([](T a, T b) HWY_ATTR { return __VA_ARGS__; })

/// `Wrapping` is T, or for an integer its unsigned form, in which an overflow wraps.
template <class T, class Wrapping>
WideLoop loopOnEither(Op op) {
  switch (op) {
    case Op::add: return WEFT_OF_AB(Wrapping, a + b);
    case Op::sub: return WEFT_OF_AB(Wrapping, a - b);
    case Op::mul: return WEFT_OF_AB(Wrapping, a * b);
    case Op::squaredDifference: return WEFT_OF_AB(Wrapping, (a - b) * (a - b));
    case Op::neg: return WEFT_OF_X(Wrapping, -x);
    case Op::mod: return WEFT_OF_AB(T, scalar::mod(a, b));
    case Op::maximum: return WEFT_OF_AB(T, b > a || b != b ? b : a);
    case Op::minimum: return WEFT_OF_AB(T, b < a || b != b ? b : a);
    case Op::equal: return WEFT_OF_AB(T, a == b);
    case Op::notEqual: return WEFT_OF_AB(T, a != b);
    case Op::less: return WEFT_OF_AB(T, a < b);
    case Op::lessEqual: return WEFT_OF_AB(T, a <= b);
    default: return chooseElements;
  }
}

WideLoop loopOnInt64(Op op) {
  switch (op) {
    case Op::div:
    case Op::floorDiv: return WEFT_OF_AB(int64_t, scalar::floorDiv(a, b));
    case Op::pow: return WEFT_OF_AB(int64_t, scalar::pow(a, b));
    case Op::bitwiseAnd: return WEFT_OF_AB(int64_t, a & b);
    case Op::abs: return WEFT_OF_X(uint64_t, static_cast<int64_t>(x) < 0 ? -x : x);
    case Op::floor:
    case Op::round: return WEFT_OF_X(int64_t, x);
    default: return loopOnEither<int64_t, uint64_t>(op);
  }
}

WideLoop loopOnFloat64(Op op) {
  switch (op) {
    case Op::div: return WEFT_OF_AB(double, a / b);
    case Op::floorDiv: return WEFT_OF_AB(double, std::floor(a / b));
    case Op::pow: return WEFT_OF_AB(double, b == 2 ? a * a : std::pow(a, b));
    case Op::abs: return WEFT_OF_X(double, std::abs(x));
    case Op::floor: return WEFT_OF_X(double, std::floor(x));
    case Op::round: return WEFT_OF_X(double, std::nearbyint(x));
    case Op::sqrt: return WEFT_OF_X(double, std::sqrt(x));
    case Op::exp: return WEFT_OF_X(double, std::exp(x));
    case Op::expm1: return WEFT_OF_X(double, std::expm1(x));
    case Op::log: return WEFT_OF_X(double, std::log(x));
    case Op::log1p: return WEFT_OF_X(double, std::log1p(x));
    case Op::erf: return WEFT_OF_X(double, std::erf(x));
    case Op::sin: return WEFT_OF_X(double, std::sin(x));
    case Op::cos: return WEFT_OF_X(double, std::cos(x));
    case Op::tan: return WEFT_OF_X(double, std::tan(x));
    case Op::atan2: return WEFT_OF_AB(double, std::atan2(a, b));
    case Op::tanh: return WEFT_OF_X(double, std::tanh(x));
    case Op::sigmoid: return WEFT_OF_X(double, scalar::sigmoid(x));
    case Op::gelu: return WEFT_OF_X(double, scalar::gelu(x));
    case Op::geluTanh: return WEFT_OF_X(double, scalar::geluTanh(x));
    default: return loopOnEither<double, double>(op);
  }
}

template <class From, class To>
WideLoop castLoop() {
  if constexpr (sizeof(From) == 8 || sizeof(To) == 8) {
    return WEFT_OF_X(From, detail::saturate<To>(x));
  } else {
    return nullptr;
  }
}

#undef WEFT_OF_X
#undef WEFT_OF_AB

}  // namespace

WideLoop wideLoopFor(Op op, DType operands, DType result) {
  if (op != Op::cast) return operands == DType::int64 ? loopOnInt64(op) : loopOnFloat64(op);
  return withElementType<int32_t, float, int64_t, double>(
      promote(operands, DType::int32), [&]<class From>(From) {
        return withRealType(result, []<class To>(To) { return castLoop<From, To>(); });
      });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(wideLoopFor);

WideLoop findWideLoop(Op op, DType operands, DType result) {
  return HWY_DYNAMIC_DISPATCH(wideLoopFor)(op, operands, result);
}

}  // namespace weft::cpu
#endif
