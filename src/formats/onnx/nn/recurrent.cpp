#include <cctype>

#include "eager/apply.h"
#include "formats/onnx/ops/elementwise.h"
#include "formats/onnx/ops/operands.h"
#include "ir/nn/recurrent.h"
#include "runtime/run_scope.h"

namespace weft::onnx {
namespace {

struct GateFunction {
  Tensor operator()(const Tensor& x) const { return f(x, alpha, beta); }

  std::string_view name;
  int parameters;
  Tensor (*f)(const Tensor& x, double alpha, double beta);
  double alpha = 0;
  double beta = 0;
};

constexpr auto kGateFunctions = std::to_array<GateFunction>({
    {"relu", 0, [](const Tensor& x, double, double) { return relu(x); }},
    {"tanh", 0, [](const Tensor& x, double, double) { return tanh(x); }},
    {"sigmoid", 0, [](const Tensor& x, double, double) { return sigmoid(x); }},
    {"softsign", 0, [](const Tensor& x, double, double) { return x / (1 + abs(x)); }},
    {"softplus", 0, [](const Tensor& x, double, double) { return softplus(x); }},
    {"leakyrelu", 1, [](const Tensor& x, double a, double) { return leakyRelu(x, a); }, 0.01},
    {"thresholdedrelu", 1, [](const Tensor& x, double a, double) { return where(x > a, x, 0); }, 1},
    {"elu", 1, [](const Tensor& x, double a, double) { return where(x > 0, x, a * expm1(x)); }, 1},
    {"affine", 2, [](const Tensor& x, double a, double b) { return a * x + b; }, 1, 0},
    {"scaledtanh", 2, [](const Tensor& x, double a, double b) { return a * tanh(b * x); }, 1, 1},
    {"hardsigmoid", 2, hardSigmoid, 0.2, 0.5},
});

/// Each function takes as many of the listed parameters as it has.
std::vector<GateFunction> gateFunctionsOf(OpNode& node, std::vector<std::string> names) {
  const std::vector<float> alphas = node.reals("activation_alpha").value_or(std::vector<float>());
  const std::vector<float> betas = node.reals("activation_beta").value_or(std::vector<float>());
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<GateFunction> functions;
  for (std::string& name : names) {
    for (char& letter : name)
      letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
    const auto* const found = std::ranges::find(kGateFunctions, name, &GateFunction::name);
    if (found == kGateFunctions.end()) refuse("the activation '{}' is not supported", name);
    GateFunction& function = functions.emplace_back(*found);
    if (function.parameters > 0 && alpha != alphas.end()) function.alpha = *alpha++;
    if (function.parameters > 1 && beta != betas.end()) function.beta = *beta++;
  }
  return functions;
}

/// RNN, GRU or LSTM. Their inputs are X, W, R, B, sequence_lens, initial_h, initial_c and P.
class Recurrent {
 public:
  enum class Cell : uint8_t { simple, gru, lstm };

  Recurrent(OpNode& node, Cell cell)
      : cell_(cell),
        direction_(static_cast<Direction>(
            node.choice("direction", {"forward", "reverse", "bidirectional"}))),
        declaredUnits_(node.count("hidden_size", 1, 0)),
        isBatchFirst_(node.flag("layout")),
        resetsLate_(cell == Cell::gru && node.flag("linear_before_reset")),
        couplesGates_(cell == Cell::lstm && node.flag("input_forget")) {
    if (node.opset < 7) node.has("output_sequence");
    if (node.has("clip")) clip_ = node.real("clip", 0);
    const size_t count = functionsPerDirection() * directions();
    std::vector<std::string> usual(count, "tanh");
    for (size_t i = 0; i < count && cell != Cell::simple; i += functionsPerDirection()) {
      usual[i] = "sigmoid";
    }
    const std::vector<std::string> names =
        node.has("activations") ? node.texts("activations") : usual;
    if (names.size() < count) fail("activations", "there must be {}", count);
    functions_ = gateFunctionsOf(node, names);
    isFused_ =
        std::ranges::equal(std::span(functions_).first(count), usual, {}, &GateFunction::name) &&
        !clip_ && !couplesGates_ && !node.hasInput(7) && (cell != Cell::gru || resetsLate_);
  }

  Tensors operator()(Tensors& in) const {
    in.resize(8);
    expectRankOf("X", in[0], 3);
    expectRankOf("R", in[2], 3);
    for (const size_t i : {0, 5, 6}) {
      if (isBatchFirst_ && in[i].defined()) in[i] = moveAxis(in[i], 0, 1);
    }
    checkShapes(in);
    std::array<Tensors, 3> parts;
    for (int64_t direction = 0; direction < directions(); ++direction) {
      const std::array<Tensor, 3> results = runDirection(in, direction);
      for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(results[i]);
    }
    Tensors results;
    for (const Tensors& part : parts) {
      const Tensor all = cast(stack(part, -3), in[0].dtype());
      results.push_back(isBatchFirst_ ? moveAxis(all, -2, 0) : all);
    }
    return results;
  }

 private:
  enum class Direction : uint8_t { forward, reverse, both };

  struct State {
    Tensor h;
    Tensor c;
  };

  /// Those of one direction.
  struct Weights {
    std::span<const GateFunction> f;
    Tensors recurrent;  ///< [units, gates * units]. A GRU may have two parts.
    Tensor lateBias;    ///< What a GRU's reset gate scales too.
    Tensors peepholes;
  };

  int64_t directions() const { return direction_ == Direction::both ? 2 : 1; }
  int64_t gates() const { return cell_ == Cell::lstm ? 4 : cell_ == Cell::gru ? 3 : 1; }
  size_t functionsPerDirection() const { return static_cast<size_t>(cell_) + 1; }
  Tensor clipped(const Tensor& x) const { return clip_ ? clipByValue(x, -*clip_, *clip_) : x; }

  void checkShapes(const Tensors& in) const {
    const int64_t units = declaredUnits_ > 0 ? declaredUnits_ : in[2].shape()[2];
    const int64_t batch = in[0].shape()[1];
    const auto check = [&](std::string_view name, size_t i, const Shape& shape) {
      if (in[i].defined()) expectShapeOf(name, in[i], shape);
    };
    check("W", 1, {directions(), gates() * units, in[0].shape()[2]});
    check("R", 2, {directions(), gates() * units, units});
    check("B", 3, {directions(), 2 * gates() * units});
    check("sequence_lens", 4, {batch});
    check("initial_h", 5, {directions(), batch, units});
    check("initial_c", 6, {directions(), batch, units});
    check("P", 7, {directions(), 3 * units});
  }

  State lstmStep(const Tensor& x, const State& state, const Weights& w) const {
    const Tensors parts = split(x + matMul(state.h, w.recurrent[0]), 4, 1);
    const auto gate = [&](size_t i, const Tensor& memory) {
      return w.f[0](clipped(w.peepholes.empty() ? parts[i] : parts[i] + w.peepholes[i] * memory));
    };
    const Tensor input = gate(0, state.c);
    const Tensor forget = couplesGates_ ? 1 - input : gate(2, state.c);
    const Tensor c = forget * state.c + input * w.f[1](clipped(parts[3]));
    return {gate(1, c) * w.f[2](c), c};
  }

  State gruStep(const Tensor& x, const State& state, const Weights& w) const {
    const Tensor& h = state.h;
    const Tensors given = split(x, 3, 1);
    const Tensors heard = split(matMul(h, w.recurrent[0]), resetsLate_ ? 3 : 2, 1);
    const Tensor update = w.f[0](clipped(given[0] + heard[0]));
    const Tensor reset = w.f[0](clipped(given[1] + heard[1]));
    const Tensor recalled = !resetsLate_
                                ? matMul(reset * h, w.recurrent[1])
                                : reset * (w.lateBias.defined() ? heard[2] + w.lateBias : heard[2]);
    return {(1 - update) * w.f[1](clipped(given[2] + recalled)) + update * h, state.c};
  }

  State stepOf(const Tensor& x, const State& state, const Weights& w) const {
    if (cell_ == Cell::lstm) return lstmStep(x, state, w);
    if (cell_ == Cell::gru) return gruStep(x, state, w);
    return {w.f[0](clipped(x + matMul(state.h, w.recurrent[0]))), state.c};
  }

  /// Every step's output, and the last state. A step outside a sequence's length leaves its state.
  std::array<Tensor, 3> runSteps(const Tensor& x, State state, const Weights& w,
                                 const Tensor& isLive, bool isBackward) const {
    if (isFused_) {
      constexpr std::array kCells{ir::Cell::simple, ir::Cell::gru, ir::Cell::lstmIofc};
      const Results all = applyAll(ir::Recurrent{kCells[static_cast<size_t>(cell_)], isBackward},
                                   {x, w.recurrent[0], state.h,
                                    cell_ == Cell::lstm ? state.c : Tensor(), w.lateBias, isLive});
      return {all[0], all[1], all.back()};
    }
    const Tensors inputs = unstack(x);
    Tensors outputs(inputs.size());
    for (int64_t i = 0; i < std::ssize(inputs); ++i) {
      runtime::RunScope::throwIfCancelled();
      const int64_t time = isBackward ? std::ssize(inputs) - 1 - i : i;
      State next = stepOf(inputs[time], state, w);
      if (isLive.defined()) {
        const Tensor moves = expandDims(isLive[time], 1);
        next = {where(moves, next.h, state.h), where(moves, next.c, state.c)};
      }
      state = std::move(next);
      outputs[time] = state.h;
    }
    return {stack(outputs), state.h, state.c};
  }

  std::array<Tensor, 3> runDirection(const Tensors& in, int64_t direction) const {
    const int64_t steps = in[0].shape()[0];
    const int64_t units = in[2].shape()[2];
    const Tensor blank = zeros({in[0].shape()[1], units}, widened(in[0].dtype()));
    const auto own = [&](size_t i) { return widen(in[i][direction]); };

    Weights w{std::span(functions_).subspan(direction * functionsPerDirection()),
              {transpose(own(2))},
              {},
              {}};
    if (cell_ == Cell::gru && !resetsLate_)
      w.recurrent = split(w.recurrent[0], {2 * units, units}, 1);
    if (in[7].defined()) w.peepholes = split(own(7), 3);
    // The inputs of all steps are one product. With the weights turned first, even a single step's
    // reads them packed.
    Tensor x = matMul(in[0], widen(transpose(in[1], {0, 2, 1})[direction]));
    if (in[3].defined()) {
      Tensors biases = split(own(3), 2);
      if (resetsLate_) {
        w.lateBias = sliceAxis(biases[1], 0, 2 * units, units);
        biases[1] = pad(sliceAxis(biases[1], 0, 0, 2 * units), {{0, units}});
      }
      x += biases[0] + biases[1];
    }

    const State state{in[5].defined() ? own(5) : blank, in[6].defined() ? own(6) : blank};
    if (steps == 0 || blank.size() == 0) {
      return {zeros({steps, blank.shape()[0], units}, blank.dtype()), state.h, state.c};
    }
    const bool isBackward = direction == 1 || direction_ == Direction::reverse;
    if (!in[4].defined()) return runSteps(x, state, w, {}, isBackward);
    // The gather refuses a length that is out of range.
    const Tensor lengths = gather(iota(steps + 1), in[4]);
    const Tensor isLive = expandDims(iota(steps), 1) < lengths;
    const auto [outputs, h, c] = runSteps(x, state, w, isLive, isBackward);
    const Tensor hasSteps = expandDims(lengths > 0, 1);
    return {where(expandDims(isLive, 2), outputs, 0), where(hasSteps, h, 0), where(hasSteps, c, 0)};
  }

  Cell cell_;
  Direction direction_;
  int64_t declaredUnits_;
  bool isBatchFirst_;
  bool resetsLate_;
  bool couplesGates_;
  bool isFused_;  ///< Whether it has none of the options that the fused op lacks.
  std::optional<double> clip_;
  std::vector<GateFunction> functions_;
};

template <Recurrent::Cell kCell>
Run recurrent(OpNode& node) {
  return Recurrent(node, kCell);
}

}  // namespace

OpRows recurrentOps() {
  return {
      {"GRU", "xwwWSX", kPerShape, recurrent<Recurrent::Cell::gru>, 2},
      {"LSTM", "xwwWSXXW", kPerShape, recurrent<Recurrent::Cell::lstm>, 3},
      {"RNN", "xwwWSX", kPerShape, recurrent<Recurrent::Cell::simple>, 2},
  };
}

}  // namespace weft::onnx
