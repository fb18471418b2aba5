#include "ir/nn/recurrent.h"

#include "ir/arguments.h"

namespace weft::ir {

RecurrentPlan Recurrent::infer(Types inputs) const {
  const std::string_view op = kSchema.function;
  const DType dtype = inputs[0].dtype;
  expectFloating(op, "x", dtype);
  expectRank(op, "x", inputs[0].shape, 3);
  expectRank(op, "weights", inputs[1].shape, 2);
  const int64_t steps = inputs[0].shape[0];
  const int64_t batch = inputs[0].shape[1];
  const int64_t units = inputs[1].shape[0];
  const auto check = [&](size_t i, std::string_view name, const TensorType& wanted) {
    expectDType(op, name, inputs[i].dtype, wanted.dtype);
    expectShape(op, name, inputs[i].shape, wanted.shape);
  };
  const TensorType state{dtype, {batch, units}};
  check(0, "x", {dtype, {steps, batch, gatesOf(cell) * units}});
  check(1, "weights", {dtype, {units, gatesOf(cell) * units}});
  check(2, "h", state);
  if (hasMemory(cell)) {
    check(3, "c", state);
  } else if (!isAbsent(inputs[3].shape)) {
    fail(op, "only an LSTM takes the argument 'c'");
  }
  if (!isAbsent(inputs[4].shape)) {
    if (cell != Cell::gru) fail(op, "only a GRU takes the argument 'bias'");
    check(4, "bias", {dtype, {units}});
  }
  if (!isAbsent(inputs[5].shape)) check(5, "mask", {DType::boolean, {steps, batch}});

  ResultTypes results{{dtype, {steps, batch, units}}, state};
  if (hasMemory(cell)) results.push_back(state);
  return {results, cell, reverse, steps, batch, units};
}

}  // namespace weft::ir
