#include <weft/model.h>

#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  const Model model = loadModel(std::as_bytes(std::span(bytes)));
  // Two shapes, so that a plan for any lengths is made too.
  for (const int64_t length : {3, 70}) {
    NamedTensors inputs;
    for (const ValueInfo& input : model.inputs()) {
      Shape shape = input.shape.value_or(Shape{2, 2, -1});
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] < 0) shape[axis] = length;
      }
      inputs.push_back({input.name, ones(shape, input.dtype.value_or(DType::float32))});
    }
    require(model.execute(inputs).size() == model.outputs().size(), "each output is given");
  }
}
