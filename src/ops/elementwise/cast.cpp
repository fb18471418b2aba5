#include <weft/create.h>
#include <weft/elementwise.h>

#include "base/fail.h"
#include "eager/apply.h"
#include "ir/elementwise/cast.h"
#include "ops/elementwise/elementwise.h"

namespace weft {

// Only float32 and complex64 carry gradients, and a cast between them is made of ops that have one.
Tensor cast(const Tensor& x, Choice<DType> dtype) {
  const DType from = TensorAccess::node("cast", x)->dtype();
  if (from == dtype) return x;
  if (from == DType::string || dtype == DType::string) {
    fail("cast", "{} can't be cast to {}", from, dtype.name());
  }
  if (dtype == DType::complex64) return complex(x, zeros(x.shape()));
  // Even to bool, as in TensorFlow, where NumPy would look at both parts.
  if (from == DType::complex64) return cast(real(x), dtype);
  return applyPrimitive(Op::cast, dtype, x.shape(), std::array{&x});
}

void registerCastOps() {
  addComposed<ir::Cast>(
      [](const ir::Cast& op, TensorSpan inputs) { return cast(inputs[0], op.dtype); });
}

}  // namespace weft
