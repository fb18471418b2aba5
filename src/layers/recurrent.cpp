#include "ir/nn/recurrent.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/matmul.h>
#include <weft/scan.h>

#include "eager/apply.h"
#include "layers/arguments.h"

namespace weft::layers {
namespace {

/// One call's cell. Its sequences are [steps, batch, ...], in the order in which it reads them.
class Recurrence {
 public:
  Recurrence(std::string_view kind, ir::Cell cell, int64_t units, const RecurrentArgs& args,
             const Call& call)
      : cell_(cell), args_(args), call_(call) {
    const Tensor& x = call.input();
    expectRank(kind, "x", x.shape(), 3);
    if (x.shape()[1] == 0) fail(kind, "x of shape {} has no steps", x.shape());
    const int64_t batch = x.shape()[0];
    const size_t count = ir::hasMemory(cell) ? 2 : 1;
    const size_t given = call.inputs().size() - 1;
    if (given != 0 && given != count) fail(kind, "it has {} states, not {}", count, given);
    for (size_t i = 0; i < count; ++i) {
      states_.push_back(given > 0 ? call.input(i + 1).cast(DType::float32) : zeros({batch, units}));
      expectShape(kind, "state", states_[i].shape(), {batch, units});
    }
    if (call.mask().defined()) {
      expectShape(kind, "mask", call.mask().shape(), {batch, x.shape()[1]});
      mask_ = inReadingOrder(call.mask());
    }

    const int64_t width = ir::gatesOf(cell) * units;
    const Tensor kernel = call.weight("kernel", {x.shape()[2], width}, args.kernel);
    weights_ = call.weight("recurrent_kernel", {units, width}, args.recurrentKernel,
                           initializers::orthogonal());
    x_ = projected(inReadingOrder(call.dropout(x, args.dropout, {batch, 1, x.shape()[2]})), kernel);
    if (args.useBias) x_ += inputBias(units, width);
  }

  Values run() {
    const bool isFused = args_.activation.name() == "tanh" &&
                         args_.recurrentActivation.name() == "sigmoid" &&
                         (cell_ != ir::Cell::gru || args_.resetAfter) &&
                         (args_.recurrentDropout == 0 || !call_.isTraining());
    Tensor sequence = isFused ? fused() : stepByStep();
    // Before the first real step there is no output to repeat, whatever the first state is.
    if (mask_.defined() && (args_.zeroOutputForMask || call_.inputs().size() > 1)) {
      const Tensor speaks = args_.zeroOutputForMask ? mask_ : cumsum(mask_.cast(DType::int32)) > 0;
      sequence = where(speaks.expandDims(-1), sequence, 0);
    }
    Values outputs{args_.returnSequences ? Masked{movedAxis(sequence, 0, 1), call_.mask()}
                                         : Masked{sequence[-1]}};
    if (args_.returnState) {
      for (const Tensor& state : states_) outputs.push_back({state});
    }
    return outputs;
  }

 private:
  Tensor inReadingOrder(const Tensor& x) const {
    return movedAxis(args_.goBackwards ? x.reverse(1) : x, 1, 0);
  }

  /// All of the bias but the part that a GRU's reset gate scales.
  Tensor inputBias(int64_t units, int64_t width) {
    const auto& chosen = args_.bias.initializer ? args_.bias.initializer : initializers::zeros();
    WeightOptions options = args_.bias;
    options.initializer = [&](const Shape& shape, uint64_t seed) {
      const Tensor first = chosen(shape, seed);
      const bool remembers = cell_ == ir::Cell::lstm && args_.unitForgetBias;
      return remembers ? sliceUpdate(first, ones({units}), units) : first;
    };
    if (cell_ != ir::Cell::gru || !args_.resetAfter) return call_.weight("bias", {width}, options);
    const Tensor both = call_.weight("bias", {2, width}, options);
    const Tensors own = split(both[1], {2 * units, units});
    candidateBias_ = own[1];
    return both[0] + concat({own[0], zeros({units})});
  }

  Tensor fused() {
    const Tensor memory = states_.size() > 1 ? states_[1] : Tensor();
    const Results all = applyAll(ir::Recurrent{cell_, false},
                                 {x_, weights_, states_[0], memory, candidateBias_, mask_});
    states_.assign(all.begin() + 1, all.end());
    return all[0];
  }

  /// `heard` is h after dropout.
  Tensors step(const Tensor& x, const Tensor& heard) const {
    const Activation& squash = args_.activation;
    const Activation& gate = args_.recurrentActivation;
    if (cell_ == ir::Cell::simple) return {squash(x + matMul(heard, weights_))};
    if (cell_ == ir::Cell::lstm) {
      const Tensors parts = split(x + matMul(heard, weights_), 4, 1);
      const Tensor c = gate(parts[1]) * states_[1] + gate(parts[0]) * squash(parts[2]);
      return {gate(parts[3]) * squash(c), c};
    }
    const Tensors given = split(x, 3, 1);
    const Tensors w = split(weights_, 3, 1);
    const Tensor update = gate(given[0] + matMul(heard, w[0]));
    const Tensor reset = gate(given[1] + matMul(heard, w[1]));
    Tensor recalled = matMul(args_.resetAfter ? heard : reset * heard, w[2]);
    if (candidateBias_.defined()) recalled += candidateBias_;
    if (args_.resetAfter) recalled *= reset;
    return {update * states_[0] + (1 - update) * squash(given[2] + recalled)};
  }

  Tensor stepByStep() {
    const Tensor kept = call_.dropout(onesLike(states_[0]), args_.recurrentDropout);
    Tensors sequence;
    for (const Tensor& x : unstack(x_)) {
      const Tensors next = step(x, states_[0] * kept);
      for (size_t i = 0; i < next.size(); ++i) {
        states_[i] = mask_.defined()
                         ? where(mask_[std::ssize(sequence)].expandDims(1), next[i], states_[i])
                         : next[i];
      }
      sequence.push_back(states_[0]);
    }
    return stack(sequence);
  }

  ir::Cell cell_;
  const RecurrentArgs& args_;
  const Call& call_;
  Tensors states_;
  Tensor x_;  ///< After its product and its bias.
  Tensor mask_;
  Tensor weights_;
  Tensor candidateBias_;
};

Layer recurrentLayer(RecurrentLayer::Cell cell, int64_t units, const RecurrentArgs& args) {
  constexpr std::array<std::pair<std::string_view, ir::Cell>, 3> kCells{
      {{"simpleRNN", ir::Cell::simple}, {"gru", ir::Cell::gru}, {"lstm", ir::Cell::lstm}}};
  const auto chosen = kCells.at(static_cast<size_t>(cell));
  const std::string_view kind = chosen.first;
  expectCount(kind, "units", units);
  expectChance(kind, "dropout", args.dropout);
  expectChance(kind, "recurrentDropout", args.recurrentDropout);
  return {std::string(kind), [=](const Call& call) {
            return Recurrence(kind, chosen.second, units, args, call).run();
          }};
}

Tensor mergedDirections(MergeMode mode, const Tensor& a, const Tensor& b) {
  if (mode == MergeMode::concat) return concat({a, b}, -1);
  if (mode == MergeMode::mul) return a * b;
  return mode == MergeMode::sum ? a + b : (a + b) / 2;
}

}  // namespace

RecurrentLayer::RecurrentLayer(Cell cell, int64_t units, const RecurrentArgs& args)
    : Layer(recurrentLayer(cell, units, args)), cell_(cell), units_(units), args_(args) {}

RecurrentLayer simpleRNN(int64_t units, const RecurrentArgs& args) {
  return {RecurrentLayer::Cell::simple, units, args};
}

RecurrentLayer gru(int64_t units, const RecurrentArgs& args) {
  return {RecurrentLayer::Cell::gru, units, args};
}

RecurrentLayer lstm(int64_t units, const RecurrentArgs& args) {
  return {RecurrentLayer::Cell::lstm, units, args};
}

Layer bidirectional(const RecurrentLayer& layer, MergeMode mergeMode) {
  RecurrentArgs args = layer.args_;
  args.zeroOutputForMask = args.returnSequences;
  const Layer forward = recurrentLayer(layer.cell_, layer.units_, args);
  args.goBackwards = !args.goBackwards;
  const Layer backward = recurrentLayer(layer.cell_, layer.units_, args);
  const auto bothWays = [=, givesAll = args.returnSequences](const Call& call) {
    const Values& inputs = call.inputs();
    Values first{Masked{call.input(), call.mask()}};
    Values second = first;
    for (size_t i = 1; i < inputs.size(); ++i) {
      (i <= inputs.size() / 2 ? first : second).push_back(inputs[i]);
    }
    Values outputs = forward.apply(first);
    Values back = backward.apply(second);
    if (givesAll) back[0].tensor = back[0].tensor.reverse(1);
    if (mergeMode == MergeMode::none) {
      outputs.insert(outputs.begin() + 1, back[0]);
    } else {
      outputs[0].tensor = mergedDirections(mergeMode, outputs[0].tensor, back[0].tensor);
    }
    outputs.insert(outputs.end(), back.begin() + 1, back.end());
    return outputs;
  };
  return {"bidirectional", bothWays, Members::named("forward, backward", {forward, backward})};
}

}  // namespace weft::layers
