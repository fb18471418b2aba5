#include "ir/nn/recurrent.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/matmul.h>

#include "ops/nn/composition.h"

namespace weft {
namespace {

struct CellState {
  Tensor h;
  Tensor c = {};
};

/// `heard` is the product of the state.
CellState nextState(ir::Cell cell, const Tensor& x, const Tensor& heard, const CellState& state,
                    const Tensor& bias) {
  if (cell == ir::Cell::simple) return {tanh(x + heard)};
  if (cell == ir::Cell::gru) {
    const Tensors given = split(x, 3, 1);
    const Tensors own = split(heard, 3, 1);
    const Tensor update = sigmoid(given[0] + own[0]);
    const Tensor recalled = sigmoid(given[1] + own[1]) * (bias.defined() ? own[2] + bias : own[2]);
    return {(1 - update) * tanh(given[2] + recalled) + update * state.h};
  }
  const Tensors parts = split(x + heard, 4, 1);
  const auto [input, forget, candidate, output] = ir::lstmPlaces(cell);
  const Tensor c =
      sigmoid(parts[forget]) * state.c + sigmoid(parts[input]) * tanh(parts[candidate]);
  return {sigmoid(parts[output]) * tanh(c), c};
}

Tensors composeRecurrent(const ir::Recurrent& op, const ir::RecurrentPlan& plan,
                         TensorSpan inputs) {
  const auto ifGiven = [&](size_t i) {
    return inputs[i].defined() && !isAbsent(inputs[i].shape()) ? inputs[i] : Tensor();
  };
  const Tensor mask = ifGiven(5);
  const auto& [dtype, shape] = plan.results[0];
  const Tensors xs = shape.elements() > 0 ? unstack(inputs[0]) : Tensors();
  CellState state{inputs[2], inputs[3]};
  Tensors sequence(xs.size());
  for (int64_t i = 0; i < std::ssize(xs); ++i) {
    const int64_t time = op.reverse ? plan.steps - 1 - i : i;
    CellState next = nextState(op.cell, xs[time], matMul(state.h, inputs[1]), state, ifGiven(4));
    if (mask.defined()) {
      const Tensor isLive = expandDims(mask[time], 1);
      next.h = where(isLive, next.h, state.h);
      if (next.c.defined()) next.c = where(isLive, next.c, state.c);
    }
    state = std::move(next);
    sequence[time] = state.h;
  }
  Tensors results{xs.empty() ? zeros(shape, dtype) : stack(sequence), state.h};
  if (ir::hasMemory(op.cell)) results.push_back(state.c);
  return results;
}

}  // namespace

void registerRecurrentOps() { ops::addCheckedComposition<ir::Recurrent>(composeRecurrent); }

}  // namespace weft
