#include "ir/nn/softmax.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

Softmax::Softmax(const Arrays& inputs, const Attrs& attrs)
    : shape(expectInputs("softmax", inputs, 1)[0].shape) {
  expectDType("softmax", "logits", inputs[0].dtype(), DType::float32);
  const int axis = resolveAxis("softmax", attrs.integer("dim", -1), shape.rank());
  fold = {shape.elements(0, axis), shape[axis], shape.elements(axis + 1, shape.rank())};
}

}  // namespace weft::ir
