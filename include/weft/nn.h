// Pieces of neural networks.
#pragma once

#include <weft/tensor.h>

#include <functional>
#include <optional>

namespace weft {

#include <weft/ops/nn.def>

struct LSTMState {
  Tensor c;  ///< The cell's memory.
  Tensor h;  ///< Its output.
};

/// One step of an LSTM cell on `data` [batch, inputs], from the state c and h [batch, units].
/// The kernel is [inputs + units, 4 * units]: input gate, new input, forget gate and output gate.
LSTMState basicLSTMCell(const Tensor& forgetBias, const Tensor& lstmKernel, const Tensor& lstmBias,
                        const Tensor& data, const Tensor& c, const Tensor& h);

using LSTMCell = std::function<LSTMState(const Tensor& data, const Tensor& c, const Tensor& h)>;

struct LSTMStates {
  Tensors c;
  Tensors h;
};

/// One step of a stack of cells, each with its own c and h. A cell's output is the next one's data.
LSTMStates multiRNNCell(const std::vector<LSTMCell>& lstmCells, const Tensor& data,
                        const Tensors& c, const Tensors& h);

}  // namespace weft
