#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>

#include "base/dtype.h"
#include "eager/apply.h"
#include "eager/bare_number.h"
#include "eager/recording/tape.h"
#include "eager/sharing/slices.h"
#include "ir/arrange/concat_pad.h"
#include "ops/elementwise/elementwise.h"

namespace weft {
namespace {

ir::SliceUpdatePlan planOf(const ir::SliceUpdate& op, TensorSpan inputs) {
  return op.infer(std::array{typeOf(inputs[0]), typeOf(inputs[1])});
}

/// An update takes x's dtype if its own is lower, or if it is a bare number that x can hold. Any
/// other is left for the op to refuse.
Tensor updateFor(const Tensor& x, const Tensor& update) {
  const DType dtype = x.dtype();
  if (!update.defined() || !isReal(update.dtype()) || dtype == DType::string) return update;
  if (const auto number =
          isReal(dtype) && !Tape::watches(update) ? bareNumberOf(update) : std::nullopt) {
    const Tensor held = constant(*number, dtype).reshape(update.shape());
    if (isFloating(dtype) || held.item<double>() == number->nearest()) return held;
  }
  return promote(dtype, update.dtype()) == dtype ? cast(update, dtype) : update;
}

std::optional<Tensor> updatedInPlace(const ir::SliceUpdate& op, TensorSpan inputs) {
  if (!op.mayChangeInput || !tryUpdateInPlace(inputs[0], planOf(op, inputs).region, inputs[1])) {
    return std::nullopt;
  }
  return TensorAccess::make(inputs[0].shape(), TensorAccess::node("sliceUpdate", inputs[0]));
}

Tensors sliceUpdateGradient(const ir::SliceUpdate& op, const Backward& call) {
  const Tensor& dy = call.dys[0];
  const Shape& shape = call.inputs[1].shape();
  const ir::Slice box = planOf(op, call.inputs).box;
  return {
      call.needed[0] ? apply(ir::SliceUpdate{op.begin}, {dy, zeros(shape, dy.dtype())}) : Tensor(),
      call.needed[1] ? reshape(apply(box, {dy}), shape) : Tensor()};
}

}  // namespace

Tensor sliceUpdate(const Tensor& x, const Tensor& update, const PerAxis& begin) {
  return apply(ir::SliceUpdate{begin}, {x, updateFor(x, update)});
}

Tensor sliceUpdate(Tensor&& x, const Tensor& update, const PerAxis& begin) {
  // The tape keeps an op's inputs, and must see them as they were.
  const ir::SliceUpdate op{begin, !Tape::watches(x) && !Tape::watches(update)};
  std::array<Tensor, 2> inputs{Tensor(), updateFor(x, update)};
  std::swap(inputs[0], x);
  try {
    return apply(op, inputs);
  } catch (...) {
    std::swap(inputs[0], x);
    throw;
  }
}

void registerSliceUpdateOps() {
  addView<ir::SliceUpdate>(updatedInPlace);
  addGradient<ir::SliceUpdate>(sliceUpdateGradient);
}

}  // namespace weft
