#include "ir/arrange/reshape.h"

#include "base/broadcast.h"
#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

Shape Reshape::resolve(const Shape& input) const {
  const int64_t size = input.elements();
  Shape result = shape;
  const auto free = static_cast<int>(std::ranges::find(shape, -1) - shape.begin());
  if (free < shape.rank()) {
    if (std::ranges::count(shape, -1) > 1) fail("reshape", "shape {} has more than one -1", shape);
    result[free] = 1;
    const int64_t rest = checkedSize("reshape", result);
    if (rest == 0) fail("reshape", "the -1 in shape {} could be any length", shape);
    result[free] = size / rest;
  }
  if (checkedSize("reshape", result) != size) {
    fail("reshape", "the {} elements of shape {} don't fit shape {}", size, input, shape);
  }
  return result;
}

void BroadcastTo::check(const Shape& input) const {
  checkedSize("broadcastTo", shape);
  if (!broadcastsTo(input, shape)) {
    fail("broadcastTo", "shape {} does not broadcast to {}", input, shape);
  }
}

TensorType BroadcastArgs::infer(Types inputs) const {
  for (size_t i = 0; i < 2; ++i) {
    const char* name = i == 0 ? "s0" : "s1";
    if (inputs[i].dtype != DType::int64) {
      expectDType(kSchema.function, name, inputs[i].dtype, DType::int32);
    }
    expectRank(kSchema.function, name, inputs[i].shape, 1);
  }
  return {promote(inputs[0].dtype, inputs[1].dtype),
          {std::max(inputs[0].shape[0], inputs[1].shape[0])}};
}

}  // namespace weft::ir
