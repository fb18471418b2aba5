#include "ops/elementwise/whole_numbers.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>

#include <cmath>

#include "eager/bare_number.h"
#include "eager/tape.h"

namespace weft {
namespace {

constexpr double kPastInt32 = 0x1p31;

}  // namespace

bool mixesWholeNumbers(const OpInfo& info, Operands operands) {
  if (info.rule != Rule::comparing && info.op != Op::mod && info.op != Op::floorDiv) return false;
  const std::array dtypes{operands[0]->dtype(), operands[1]->dtype()};
  return dtypes == std::array{DType::int32, DType::float32} ||
         dtypes == std::array{DType::float32, DType::int32};
}

Tensor onWholeNumbers(const OpInfo& info, Operands operands) {
  const bool isFloatFirst = operands[0]->dtype() == DType::float32;
  const Tensor& floats = *operands[isFloatFirst ? 0 : 1];
  const Tensor& integers = *operands[isFloatFirst ? 1 : 0];
  const auto inOrder = [&](const Tensor& forIntegers, const Tensor& forFloats) {
    return elementwise(info.op, isFloatFirst ? std::array{&forFloats, &forIntegers}
                                             : std::array{&forIntegers, &forFloats});
  };
  const Tensor rounded = cast(integers, DType::float32);
  const bool compares = info.rule == Rule::comparing;

  const auto number = bareNumberOf(floats);
  if (number && !Tape::watches(floats)) {
    const bool fits = *number >= -kPastInt32 && *number < kPastInt32;
    // Every int32 is on the same side of it, though one may round to it.
    if (!fits && compares) return inOrder(rounded, floats * HUGE_VAL);
    // A division by 0 stays NaN or an infinity.
    const bool isWhole = *number == std::trunc(*number) && (compares || *number != 0);
    if (!fits || !isWhole) return inOrder(rounded, floats);
    return inOrder(integers, reshape(constant(*number, DType::int32), floats.shape()));
  }

  const Tensor asIntegers = cast(floats, DType::int32);
  const Tensor isWhole = cast(asIntegers, DType::float32) == floats && floats < kPastInt32;
  if (compares) {
    const Tensor held = minimum(rounded, std::nextafter(static_cast<float>(kPastInt32), 0.F));
    return where(isWhole, inOrder(integers, asIntegers), inOrder(held, floats));
  }
  Tensor result = [&] {
    const Tape::Pause pause;
    // Here int32 would give 0 for a division by 0, and wrap for one by -1.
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
