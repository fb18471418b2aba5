// A recurrent cell over a whole sequence.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// Gates are sigmoids, and candidates are tanh. Each name gives the order of its parts.
enum class Cell : uint8_t {
  simple,
  gru,       ///< Update, reset, candidate. The reset gate scales the state's product.
  lstm,      ///< Input, forget, candidate, output, as in Keras and PyTorch.
  lstmIofc,  ///< Input, output, forget, candidate, as in ONNX.
};

constexpr Spellings<4> spellingsOf(Cell /*any*/) {
  return {"cell", {"simple", "gru", "lstm", "lstmIofc"}};
}

constexpr bool hasMemory(Cell cell) { return cell >= Cell::lstm; }
constexpr int64_t gatesOf(Cell cell) { return hasMemory(cell) ? 4 : cell == Cell::gru ? 3 : 1; }

/// The places of an LSTM's input gate, forget gate, candidate and output gate.
constexpr std::array<int64_t, 4> lstmPlaces(Cell cell) {
  return cell == Cell::lstm ? std::array<int64_t, 4>{0, 1, 2, 3}
                            : std::array<int64_t, 4>{0, 2, 3, 1};
}

struct RecurrentPlan {
  ResultTypes results;
  Cell cell;
  bool isReversed;
  int64_t steps;
  int64_t batch;
  int64_t units;
};

/// It gives each step's state [steps, batch, units], the last state, and an LSTM's last memory.
///
///   x        [steps, batch, gates * units]  The inputs, after their one product and their bias.
///   weights  [units, gates * units]         For the state.
///   h, c     [batch, units]                 The first state, and an LSTM's first memory.
///   bias     [units]                        A GRU's reset gate scales it too.
///   mask     [steps, batch]                 Where it is false, the state stays as it was.
struct Recurrent {
  static constexpr Schema kSchema{"Recurrent", "recurrent", "x weights h c? bias? mask?"};
  Cell cell = Cell::lstm;
  bool reverse = false;
  WEFT_FIELDS(cell, reverse)

  RecurrentPlan infer(Types inputs) const;
};

}  // namespace weft::ir
