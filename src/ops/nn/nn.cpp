#include <weft/arrange.h>
#include <weft/matmul.h>
#include <weft/nn.h>
#include <weft/random.h>

#include "ir/arguments.h"
#include "ops/floating.h"

namespace weft {

Tensor dropout(const Tensor& x, double rate, const Shape& noiseShape,
               std::optional<uint64_t> seed) {
  TensorAccess::node("dropout", x);
  expectFloating("dropout", "x", x.dtype());
  const bool isChance = rate >= 0 && rate < 1;
  if (!isChance) fail("dropout", "rate {} is not in [0, 1)", rate);
  if (!broadcastsTo(noiseShape, x.shape())) {
    fail("dropout", "noiseShape {} does not broadcast to {}", noiseShape, x.shape());
  }
  if (rate == 0) return cast(x, widened(x.dtype()));
  const Tensor draws =
      randomUniform(noiseShape.empty() ? x.shape() : noiseShape, 0, 1, DType::float32, seed);
  return where(draws < rate, 0, x * (1 / (1 - rate)));
}

LSTMState basicLSTMCell(const Tensor& forgetBias, const Tensor& lstmKernel, const Tensor& lstmBias,
                        const Tensor& data, const Tensor& c, const Tensor& h) {
  constexpr std::string_view kOp = "basicLSTMCell";
  const Tensors inputs{floatArgument(kOp, "data", data), floatArgument(kOp, "h", h)};
  expectRank(kOp, "data", data.shape(), 2);
  expectRank(kOp, "h", h.shape(), 2);
  const Shape state{data.shape()[0], h.shape()[1]};
  const Shape allGates{state[0], 4 * state[1]};
  expectShape(kOp, "h", h.shape(), state);
  expectShape(kOp, "lstmKernel", lstmKernel.shape(), {data.shape()[1] + state[1], allGates[1]});

  const Tensor weighted = matMul(concat(inputs, 1), floatArgument(kOp, "lstmKernel", lstmKernel));
  const Tensors gates = split(weighted + floatArgument(kOp, "lstmBias", lstmBias, allGates), 4, 1);
  const Tensor kept = sigmoid(gates[2] + floatArgument(kOp, "forgetBias", forgetBias, state));
  const Tensor memory =
      sigmoid(gates[0]) * tanh(gates[1]) + kept * floatArgument(kOp, "c", c, state);
  return {memory, sigmoid(gates[3]) * tanh(memory)};
}

LSTMStates multiRNNCell(const std::vector<LSTMCell>& lstmCells, const Tensor& data,
                        const Tensors& c, const Tensors& h) {
  if (c.size() != lstmCells.size() || h.size() != lstmCells.size()) {
    fail("multiRNNCell", "there are {} cells, but {} of c and {} of h", lstmCells.size(), c.size(),
         h.size());
  }
  LSTMStates next{c, h};
  for (size_t i = 0; i < lstmCells.size(); ++i) {
    if (!lstmCells[i]) fail("multiRNNCell", "the function for cell {} is empty", i);
    LSTMState state = lstmCells[i](i == 0 ? data : next.h[i - 1], c[i], h[i]);
    next.c[i] = std::move(state.c);
    next.h[i] = std::move(state.h);
  }
  return next;
}

}  // namespace weft
