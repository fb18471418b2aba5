#include "ops/elementwise/whole_numbers.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>

#include <cmath>

#include "base/dtype.h"
#include "eager/bare_number.h"
#include "eager/recording/tape.h"

namespace weft {

bool mixesWholeNumbers(const OpInfo& info, Operands operands) {
  if (info.rule != Rule::comparing && info.op != Op::mod && info.op != Op::floorDiv) return false;
  const auto rounds = [](DType floating, DType integer) {
    return isFloating(floating) && isInteger(integer) && (!isWide(floating) || isWide(integer));
  };
  const DType a = operands[0]->dtype();
  const DType b = operands[1]->dtype();
  return rounds(a, b) || rounds(b, a);
}

Tensor onWholeNumbers(const OpInfo& info, Operands operands) {
  const bool isFloatFirst = isFloating(operands[0]->dtype());
  const bool compares = info.rule == Rule::comparing;
  const Tensor& given = *operands[isFloatFirst ? 0 : 1];
  const Tensor& integers = *operands[isFloatFirst ? 1 : 0];
  const DType whole = widened(integers.dtype());
  const DType floating = compares && isWide(whole) ? DType::float64 : widened(given.dtype());
  const double past = isWide(whole) ? 0x1p63 : 0x1p31;
  const Tensor floats = cast(given, floating);
  const Tensor rounded = cast(integers, floating);
  const auto inOrder = [&](const Tensor& forIntegers, const Tensor& forFloats) {
    return elementwise(info.op, isFloatFirst ? std::array{&forFloats, &forIntegers}
                                             : std::array{&forIntegers, &forFloats});
  };

  if (const auto bare = bareNumberOf(given); bare && !Tape::watches(given)) {
    const double number = bare->nearest();
    const bool fits = number >= -past && number < past;
    // Every integer is on the same side of it, though one may round to it.
    if (!fits && compares) return inOrder(rounded, floats * HUGE_VAL);
    // A division by 0 stays NaN or an infinity.
    const bool isWhole = number == std::trunc(number) && (compares || number != 0);
    if (!fits || !isWhole) return inOrder(rounded, floats);
    return inOrder(integers, reshape(constant(number, whole), floats.shape()));
  }

  const Tensor asIntegers = cast(floats, whole);
  const Tensor isWhole = cast(asIntegers, floating) == floats && floats < past;
  if (compares) {
    const Tensor held = minimum(rounded, past * (1 - (isWide(floating) ? 0x1p-53 : 0x1p-24)));
    return where(isWhole, inOrder(integers, asIntegers), inOrder(held, floats));
  }
  Tensor result = [&] {
    const Tape::Pause pause;
    // Here integers would give 0 for a division by 0, and wrap for one by -1.
    const Tensor isExact = isWhole && abs(isFloatFirst ? rounded : floats) > 1;
    return where(isExact, inOrder(integers, asIntegers), inOrder(rounded, floats));
  }();
  if (Tape::watches(floats)) {
    Tape::record(rowOp(info.op), isFloatFirst ? Tensors{floats, rounded} : Tensors{rounded, floats},
                 {&result, 1});
  }
  return result;
}

}  // namespace weft
