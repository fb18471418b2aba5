// Each primitive of the op table as a stage, compiled once for each SIMD target.
#include "backends/cpu/elementwise/stages.h"

#include "backends/cpu/simd/scalar_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/elementwise/stages.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/elementwise/chain-inl.h"
#include "backends/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

template <class T, T (*kFunction)(T, T)>
HWY_NOINLINE Vec<T> laneByLane(Vec<T> a, Vec<T> b) {
  std::array<T, kLanes> as;
  std::array<T, kLanes> bs;
  hn::StoreU(a, Tag<T>(), as.data());
  hn::StoreU(b, Tag<T>(), bs.data());
  for (int i = 0; i < kLanes; ++i) as[i] = kFunction(as[i], bs[i]);
  return hn::LoadU(Tag<T>(), as.data());
}

template <class Mask>
HWY_INLINE Ints flag(Mask mask) {
  return hn::IfThenElseZero(hn::RebindMask(di, mask), splat(1));
}

HWY_INLINE Floats roundedDown(Floats x) { return hn::CopySign(hn::Floor(x), x); }

#define WEFT_OF_X(kind, T, ...) kind<T, 1>([](Vec<T> x) HWY_ATTR { return __VA_ARGS__; })
#define WEFT_OF_AB(kind, T, ...) kind<T, 2>([](Vec<T> a, Vec<T> b) HWY_ATTR { return __VA_ARGS__; })
#define WEFT_OF_ABC(...) \
  cheap<float, 3>([](Floats a, Floats b, Floats c) HWY_ATTR { return __VA_ARGS__; })
#define WEFT_ON_BOTH(result) \
  { WEFT_OF_AB(cheap, int32_t, result), WEFT_OF_AB(cheap, float, result) }
#define WEFT_ON_FLOAT(result) \
  { OpCode(), WEFT_OF_X(costly, float, result) }
#define WEFT_BY_LANE(T, name) WEFT_OF_AB(costly, T, laneByLane<T, scalar::name>(a, b))

template <class T>
void addNarrow(StageTable& table) {
  constexpr auto kPlace = static_cast<size_t>(kDTypeOf<T>);
  table.casts[kPlace] = {WEFT_OF_X(costly, int32_t, narrowed<T>(x)),
                         WEFT_OF_X(costly, float, narrowed<T>(x))};
  table.stores[kPlace] = narrowStores<T>();
}

HWY_NOINLINE StageTable buildTable() {
  StageTable table;
  const auto row = [&](Op op) -> auto& { return table.ops[static_cast<size_t>(op)]; };
  const OpCode copy = WEFT_OF_X(cheap, int32_t, x);

  row(Op::add) = WEFT_ON_BOTH(a + b);
  row(Op::sub) = WEFT_ON_BOTH(a - b);
  row(Op::mul) = WEFT_ON_BOTH(a * b);
  row(Op::squaredDifference) = WEFT_ON_BOTH((a - b) * (a - b));
  row(Op::maximum) = WEFT_ON_BOTH(larger(a, b));
  row(Op::minimum) = WEFT_ON_BOTH(smaller(a, b));
  row(Op::div) = {WEFT_BY_LANE(int32_t, floorDiv), WEFT_OF_AB(cheap, float, a / b)};
  row(Op::floorDiv) = {row(Op::div)[0], WEFT_OF_AB(costly, float, roundedDown(a / b))};
  row(Op::mod) = {WEFT_BY_LANE(int32_t, mod), WEFT_BY_LANE(float, mod)};
  row(Op::pow) = {WEFT_BY_LANE(int32_t, pow), WEFT_OF_AB(costly, float, math::pow(a, b))};
  row(Op::bitwiseAnd) = {WEFT_OF_AB(costly, int32_t, hn::And(a, b)), OpCode()};
  row(Op::neg) = {WEFT_OF_X(cheap, int32_t, splat(0) - x), WEFT_OF_X(cheap, float, hn::Neg(x))};
  row(Op::abs) = {WEFT_OF_X(cheap, int32_t, hn::Max(x, splat(0) - x)),
                  WEFT_OF_X(cheap, float, hn::Abs(x))};
  row(Op::floor) = {copy, WEFT_OF_X(costly, float, roundedDown(x))};
  row(Op::round) = {copy, WEFT_OF_X(costly, float, math::round(x))};
  row(Op::sqrt) = WEFT_ON_FLOAT(hn::Sqrt(x));

  row(Op::exp) = WEFT_ON_FLOAT(math::exp(x));
  row(Op::expm1) = WEFT_ON_FLOAT(math::expm1(x));
  row(Op::log) = WEFT_ON_FLOAT(math::log(x));
  row(Op::log1p) = WEFT_ON_FLOAT(math::log1p(x));
  row(Op::erf) = WEFT_ON_FLOAT(math::erf(x));
  row(Op::sin) = WEFT_ON_FLOAT(math::sin(x));
  row(Op::cos) = WEFT_ON_FLOAT(math::cos(x));
  row(Op::tan) = WEFT_ON_FLOAT(math::tan(x));
  row(Op::tanh) = WEFT_ON_FLOAT(math::tanh(x));
  row(Op::sigmoid) = WEFT_ON_FLOAT(math::sigmoid(x));
  row(Op::gelu) = WEFT_ON_FLOAT(math::gelu(x));
  row(Op::geluTanh) = WEFT_ON_FLOAT(math::geluTanh(x));
  row(Op::atan2) = {OpCode(), WEFT_OF_AB(costly, float, math::atan2(a, b))};

  row(Op::equal) = WEFT_ON_BOTH(flag(hn::Eq(a, b)));
  row(Op::notEqual) = WEFT_ON_BOTH(flag(hn::Not(hn::Eq(a, b))));
  row(Op::less) = WEFT_ON_BOTH(flag(hn::Lt(a, b)));
  row(Op::lessEqual) = {WEFT_OF_AB(cheap, int32_t, flag(hn::Not(hn::Gt(a, b)))),
                        WEFT_OF_AB(cheap, float, flag(hn::Le(a, b)))};
  row(Op::where).fill(cheap<int32_t, 3>([](Ints condition, Ints a, Ints b) HWY_ATTR {
    return hn::IfThenElse(hn::Eq(condition, splat(0)), b, a);
  }));
  row(Op::user).fill({.fresh = codeOf(Strips::user, Vectors::user)});

  table.fused = {.atLeast = WEFT_OF_AB(cheap, float, atLeast(a, b)),
                 .sumAtLeast = WEFT_OF_ABC(atLeast(a + b, c)),
                 .clamp = WEFT_OF_ABC(atMost(atLeast(a, b), c)),
                 .ramp = WEFT_OF_ABC(atMost(atLeast(a + b, splat(0.F)), c)),
                 .productPlus = WEFT_OF_ABC(a * b + c),
                 .scaledBelow = WEFT_OF_ABC(hn::IfThenElse(hn::Lt(a, b), a * c, a))};

  const OpCode toFloat = WEFT_OF_X(cheap, int32_t, hn::ConvertTo(df, x));
  const OpCode toInt =
      WEFT_OF_X(costly, float, hn::ConvertTo(di, hn::IfThenZeroElse(hn::IsNaN(x), x)));
  const OpCode intToBool = WEFT_OF_X(costly, int32_t, flag(hn::Not(hn::Eq(x, splat(0)))));
  const OpCode floatToBool = WEFT_OF_X(costly, float, flag(hn::Not(hn::Eq(x, splat(0.F)))));
  const auto castsTo = [&](DType to) -> auto& { return table.casts[static_cast<size_t>(to)]; };
  castsTo(DType::boolean) = {intToBool, floatToBool};
  castsTo(DType::int32) = {copy, toInt};
  castsTo(DType::float32) = {toFloat, copy};

  table.load = copy.fresh;
  table.store = wordStores<false>();
  table.stream = wordStores<true>();
  table.stores.fill(table.store);
  table.stores[static_cast<size_t>(DType::boolean)] = narrowStores<uint8_t>();
  addNarrow<uint8_t>(table);
  addNarrow<int8_t>(table);
  addNarrow<int16_t>(table);
  addNarrow<uint16_t>(table);
  addNarrow<Float16>(table);
  addNarrow<BFloat16>(table);
  table.run = runChain;
  table.fence = [] { hwy::FlushStream(); };
  table.target = hwy::TargetName(HWY_TARGET);
  return table;
}

#undef WEFT_OF_X
#undef WEFT_OF_AB
#undef WEFT_OF_ABC
#undef WEFT_ON_BOTH
#undef WEFT_ON_FLOAT
#undef WEFT_BY_LANE

}  // namespace

const StageTable* stages() {
  static const StageTable table = buildTable();
  return &table;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(stages);

const StageTable& stageTable() { return *HWY_DYNAMIC_DISPATCH(stages)(); }

}  // namespace weft::cpu
#endif
