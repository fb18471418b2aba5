#include "ir/elementwise/map.h"

#include "base/broadcast.h"
#include "ir/elementwise/op_table.h"

namespace weft::ir {
namespace {

Shape commonShape(Op op, Types inputs) {
  Shape shape = inputs[0].shape;
  for (const TensorType& x : inputs.subspan(1)) {
    shape = broadcastShapes(opInfo(op).name, shape, x.shape);
  }
  return shape;
}

}  // namespace

TensorType Primitive::infer(Types inputs) const {
  return {dtype, shape ? *shape : commonShape(op, inputs)};
}

MapPlan Map::infer(Types inputs) const {
  const Instruction& last = program.code[program.outputs[0]];
  MapPlan plan{{last.dtype, shape ? *shape : commonShape(last.op, inputs)}, program};
  if (!shape) {
    plan.program.size = plan.result.shape.elements();
    for (size_t i = 0; i < inputs.size(); ++i) {
      plan.program.inputs[i] = inputs[i].shape.elements() == plan.program.size
                                   ? Broadcast()
                                   : planBroadcast(inputs[i].shape, plan.result.shape);
    }
  }
  if (folding) {
    plan.folding = folding->infer({&plan.result, 1});
    plan.result = plan.folding->result;
    plan.averages = folding->averages;
  }
  return plan;
}

}  // namespace weft::ir
