#include "ir/elementwise/cast.h"

#include <weft/create.h>
#include <weft/elementwise.h>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/apply.h"
#include "eager/bare_number.h"
#include "eager/recording/tape.h"
#include "ops/elementwise/elementwise.h"

namespace weft {

Tensor cast(const Tensor& x, Choice<DType> dtype) {
  const DType from = TensorAccess::node("cast", x)->dtype();
  if (from == dtype) return x;
  if (from == DType::string || dtype == DType::string) {
    fail("cast", "{} can't be cast to {}", from, dtype.name());
  }
  if (dtype == DType::complex64) return complex(cast(x, DType::float32), zeros(x.shape()));
  // Even to bool, as in TensorFlow, where NumPy would look at both parts.
  if (from == DType::complex64) return cast(real(x), dtype);
  if (isFloating(dtype) && Tape::watches(x)) return apply(ir::Cast{dtype}, {x});
  if (const auto number = isWide(dtype) ? bareNumberOf(x) : std::nullopt) {
    return TensorAccess::make(x.shape(), TensorAccess::node("cast", constant(*number, dtype)));
  }
  return applyPrimitive(Op::cast, dtype, x.shape(), std::array{&x});
}

void registerCastOps() {
  addComposed<ir::Cast>(
      [](const ir::Cast& op, TensorSpan inputs) { return cast(inputs[0], op.dtype); });
  // The tape gives a gradient its input's dtype.
  addGradient<ir::Cast>([](const ir::Cast& op, const Backward& call) {
    return isContinuous(op.dtype) && isContinuous(call.inputs[0].dtype()) ? call.dys : Tensors(1);
  });
}

}  // namespace weft
