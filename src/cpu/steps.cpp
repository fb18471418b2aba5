// Each primitive of the op table as a loop over a block, compiled once for each SIMD target.
#include <bit>

#include "cpu/division.h"
#include "cpu/lanes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/steps.cpp"
#include <hwy/foreach_target.h>
//
#include <hwy/cache_control.h>

#include "cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kWordsPerLine = 16;

/// `F` on the vector at `offset` within the turn of a loop that starts at index `turn`.
template <class T, int kArity, class F>
HWY_INLINE Ints applyAt(const std::array<Lanes, kMaxOperands>& in, size_t turn, size_t offset) {
  const auto arg = [&](int i) HWY_ATTR { return load<T>(in[i].data + (turn & in[i].indexMask) + offset); };
  if constexpr (kArity == 1) return hn::BitCast(di, F()(arg(0)));
  if constexpr (kArity == 2) return hn::BitCast(di, F()(arg(0), arg(1)));
  if constexpr (kArity == 3) return hn::BitCast(di, F()(arg(0), arg(1), arg(2)));
}

template <class T, int kArity, int kUnroll, class F>
HWY_FLATTEN void mapVectors(const StepCall& call) {
  // Copies, or the compiler must assume that each store changes them.
  const auto [in, untyped, count, stream, prefetch] = call;
  auto* out = static_cast<Word*>(untyped);
  constexpr size_t kTurn = kUnroll * kLanes;

  size_t i = 0;
  for (; i + kTurn <= count; i += kTurn) {
    std::array<Ints, kUnroll> results;
#pragma GCC unroll 4
    for (int u = 0; u < kUnroll; ++u) results[u] = applyAt<T, kArity, F>(in, i, u * kLanes);
    if (prefetch != nullptr) {
      for (size_t line = 0; line < kTurn; line += kWordsPerLine) hwy::Prefetch(prefetch + i + line);
    }
    if (stream) {
#pragma GCC unroll 4
      for (int u = 0; u < kUnroll; ++u) hn::Stream(results[u], di, out + i + u * kLanes);
    } else {
#pragma GCC unroll 4
      for (int u = 0; u < kUnroll; ++u) store(results[u], out + i + u * kLanes);
    }
  }
  for (; i < count; i += kLanes) {
    storeWithin(applyAt<T, kArity, F>(in, i, 0), out + i, static_cast<int64_t>(count - i));
  }
}

template <class T, T (*kFunction)(T, T)>
HWY_FLATTEN void mapScalars(const StepCall& call) {
  const auto [in, out, count, stream, prefetch] = call;
  for (size_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] = kFunction(std::bit_cast<T>(in[0].data[i & in[0].indexMask]),
                                        std::bit_cast<T>(in[1].data[i & in[1].indexMask]));
  }
}

void narrow(const StepCall& call) {
  const Lanes in = call.in[0];
  const size_t count = call.count;
  auto* out = static_cast<uint8_t*>(call.out);
  const hn::Rebind<uint8_t, Tag<int32_t>> bytes;
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::DemoteTo(bytes, load<int32_t>(in.data + (i & in.indexMask))), bytes, out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<uint8_t>(in.data[i & in.indexMask]);
}

template <class Mask>
HWY_INLINE Ints flag(Mask mask) {
  return hn::IfThenElseZero(hn::RebindMask(di, mask), splat(1));
}

HWY_INLINE Ints truncate(Floats x) { return hn::ConvertTo(di, hn::IfThenZeroElse(hn::IsNaN(x), x)); }

template <class T, int kArity, int kUnroll = 4, class F>
constexpr StepFunction stepOf(F /*function*/) {
  return &mapVectors<T, kArity, kUnroll, F>;
}

#define WEFT_UNARY_STEP(T, result) stepOf<T, 1>([](Vec<T> x) HWY_ATTR { return result; })
#define WEFT_BINARY_STEP(T, result) stepOf<T, 2>([](Vec<T> a, Vec<T> b) HWY_ATTR { return result; })
#define WEFT_ON_BOTH(result) {WEFT_BINARY_STEP(int32_t, result), WEFT_BINARY_STEP(float, result)}
#define WEFT_MATH_STEP(name) {nullptr, stepOf<float, 1, 2>([](Floats x) HWY_ATTR { return math::name(x); })}

StepTable buildTable() {
  StepTable table;
  const auto row = [&](Op op) -> auto& { return table.ops[static_cast<size_t>(op)]; };
  const StepFunction copy = WEFT_UNARY_STEP(int32_t, x);

  row(Op::add) = WEFT_ON_BOTH(a + b);
  row(Op::sub) = WEFT_ON_BOTH(a - b);
  row(Op::mul) = WEFT_ON_BOTH(a * b);
  row(Op::squaredDifference) = WEFT_ON_BOTH((a - b) * (a - b));
  row(Op::maximum) = WEFT_ON_BOTH(larger(a, b));
  row(Op::minimum) = WEFT_ON_BOTH(smaller(a, b));
  row(Op::div) = {mapScalars<int32_t, scalar::floorDiv>, WEFT_BINARY_STEP(float, a / b)};
  row(Op::floorDiv) = {mapScalars<int32_t, scalar::floorDiv>, mapScalars<float, scalar::floorDiv>};
  row(Op::mod) = {mapScalars<int32_t, scalar::mod>, mapScalars<float, scalar::mod>};
  row(Op::bitwiseAnd) = {WEFT_BINARY_STEP(int32_t, hn::And(a, b)), nullptr};
  row(Op::neg) = {WEFT_UNARY_STEP(int32_t, splat(0) - x), WEFT_UNARY_STEP(float, hn::Neg(x))};
  row(Op::abs) = {WEFT_UNARY_STEP(int32_t, hn::Max(x, splat(0) - x)), WEFT_UNARY_STEP(float, hn::Abs(x))};
  row(Op::floor) = {copy, WEFT_UNARY_STEP(float, hn::CopySign(hn::Floor(x), x))};
  row(Op::round) = {copy, WEFT_UNARY_STEP(float, math::round(x))};
  row(Op::sqrt) = {nullptr, WEFT_UNARY_STEP(float, hn::Sqrt(x))};

  row(Op::exp) = WEFT_MATH_STEP(exp);
  row(Op::expm1) = WEFT_MATH_STEP(expm1);
  row(Op::log) = WEFT_MATH_STEP(log);
  row(Op::log1p) = WEFT_MATH_STEP(log1p);
  row(Op::erf) = WEFT_MATH_STEP(erf);
  row(Op::sin) = WEFT_MATH_STEP(sin);
  row(Op::cos) = WEFT_MATH_STEP(cos);
  row(Op::tan) = WEFT_MATH_STEP(tan);
  row(Op::tanh) = WEFT_MATH_STEP(tanh);
  row(Op::sigmoid) = WEFT_MATH_STEP(sigmoid);
  row(Op::atan2) = {nullptr, stepOf<float, 2, 2>([](Floats a, Floats b) HWY_ATTR { return math::atan2(a, b); })};
  row(Op::pow) = {mapScalars<int32_t, scalar::pow>,
                  stepOf<float, 2, 1>([](Floats a, Floats b) HWY_ATTR { return math::pow(a, b); })};

  row(Op::equal) = WEFT_ON_BOTH(flag(hn::Eq(a, b)));
  row(Op::notEqual) = WEFT_ON_BOTH(flag(hn::Not(hn::Eq(a, b))));
  row(Op::less) = WEFT_ON_BOTH(flag(hn::Lt(a, b)));
  row(Op::lessEqual) = {WEFT_BINARY_STEP(int32_t, flag(hn::Not(hn::Gt(a, b)))),
                        WEFT_BINARY_STEP(float, flag(hn::Le(a, b)))};
  row(Op::where).fill(stepOf<int32_t, 3>([](Ints condition, Ints a, Ints b) HWY_ATTR {
    return hn::IfThenElse(hn::Eq(condition, splat(0)), b, a);
  }));

  const StepFunction toFloat = WEFT_UNARY_STEP(int32_t, hn::ConvertTo(df, x));
  table.casts = {{
      {copy, copy, toFloat},
      {WEFT_UNARY_STEP(int32_t, flag(hn::Not(hn::Eq(x, splat(0))))), copy, toFloat},
      {WEFT_UNARY_STEP(float, flag(hn::Not(hn::Eq(x, splat(0.F))))), WEFT_UNARY_STEP(float, truncate(x)), copy},
  }};
  table.narrow = narrow;
  table.fence = [] { hwy::FlushStream(); };
  return table;
}

#undef WEFT_UNARY_STEP
#undef WEFT_BINARY_STEP
#undef WEFT_ON_BOTH
#undef WEFT_MATH_STEP

}  // namespace

const StepTable* steps() {
  static const StepTable table = buildTable();
  return &table;
}

const char* targetName() { return hwy::TargetName(HWY_TARGET); }

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(steps);
HWY_EXPORT(targetName);

const StepTable& stepTable() { return *HWY_DYNAMIC_DISPATCH(steps)(); }
const char* simdTarget() { return HWY_DYNAMIC_DISPATCH(targetName)(); }

}  // namespace weft::cpu
#endif
