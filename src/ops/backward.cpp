// The backward pass over a tape. It is made of ops, so it fuses and can be differentiated in turn.
#include "ops/backward.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/gradients.h>
#include <weft/reduce.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/broadcast.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "eager/recording/tape.h"
#include "eager/run_kernel.h"
#include "eager/variable.h"

namespace weft {
namespace {

using Steps = std::vector<std::shared_ptr<const TapeEntry>>;

uint64_t traceOf(const Tensor& x) { return TensorAccess::trace(x); }

/// The one place that undoes broadcasting, for every op. A narrow gradient stays widened until all
/// its terms have been added.
Tensor fitTo(const Tensor& input, const Tensor& gradient, std::string_view kernel) {
  const Shape& shape = gradient.shape();
  if (!broadcastsTo(input.shape(), shape) || gradient.dtype() == DType::string) {
    fail(kernel, "a {} gradient of shape {} doesn't fit an input of shape {}", gradient.dtype(),
         shape, input.shape());
  }
  Tensor converted = cast(gradient, widened(input.dtype()));
  if (shape == input.shape()) return converted;
  std::vector<int> stretched;
  const int extra = shape.rank() - input.rank();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis < extra || input.shape()[axis - extra] != shape[axis]) stretched.push_back(axis);
  }
  return reshape(sum(converted, stretched), input.shape());
}

Tensors callUserRule(const GradientFunction& rule, const Attrs& attrs, const Backward& call) {
  return rule({withAbsentAsEmpty(call.inputs), call.outputs, attrs, call.dys, call.needed});
}

/// The gradients that the call needs, each of its input's shape and widened dtype.
Tensors fitted(std::string_view kernel, Tensors gradients, const Backward& call) {
  if (gradients.size() != call.inputs.size()) {
    fail(kernel, "there are {} gradients for {} inputs", gradients.size(), call.inputs.size());
  }
  for (size_t i = 0; i < gradients.size(); ++i) {
    const bool isWanted = call.needed[i] && call.inputs[i].defined() && gradients[i].defined();
    gradients[i] = isWanted ? fitTo(call.inputs[i], gradients[i], kernel) : Tensor();
  }
  return gradients;
}

Tensors gradientsByRule(ir::OpRef op, const Backward& call) {
  const std::string_view name = op.schema().name;
  if (const auto rule = findGradient(name)) {
    return fitted(name, callUserRule(*rule, op.attrs(), call), call);
  }
  const auto& rule = rulesOf(op.type()).gradient;
  if (!rule) fail(name, "it has no gradient; registerGradient adds one");
  return fitted(name, rule(op, call), call);
}

Tensors gradientsByRule(const GradientFunction& rule, const Backward& call) {
  return fitted("customGrad", callUserRule(rule, {}, call), call);
}

class BackwardPass {
 public:
  BackwardPass(Steps steps, const Tensors& xs) : steps_(std::move(steps)) {
    for (const Tensor& x : xs) dependent_.insert(traceOf(x));
    std::erase_if(steps_, [&](const auto& step) {
      if (std::ranges::none_of(step->inputs, [&](const Tensor& x) { return depends(x); })) {
        return true;
      }
      for (const Tensor& output : step->outputs) dependent_.insert(traceOf(output));
      return false;
    });
  }

  void run(const Tensors& ys, const Tensors& dys) {
    for (size_t i = 0; i < ys.size(); ++i) {
      if (depends(ys[i])) accumulate(ys[i], dys.at(i));
    }
    // Each step is dropped once it is done, and with it the values that only it kept alive.
    for (; !steps_.empty(); steps_.pop_back()) stepBack(*steps_.back());
  }

  bool depends(const Tensor& x) const { return traceOf(x) != 0 && dependent_.contains(traceOf(x)); }
  bool hasReached(const Tensor& x) const { return gradients_.contains(traceOf(x)); }

  /// Removes a tensor's gradient from the pass.
  Tensor take(const Tensor& x) {
    auto found = gradients_.extract(traceOf(x));
    return found ? cast(found.mapped(), x.dtype()) : zerosLike(x);
  }

 private:
  void accumulate(const Tensor& x, const Tensor& gradient) {
    const auto [slot, isFirst] = gradients_.try_emplace(traceOf(x), gradient);
    if (!isFirst) slot->second += gradient;
  }

  void stepBack(const TapeEntry& step) {
    if (std::ranges::none_of(step.outputs, [&](const Tensor& y) { return hasReached(y); })) return;
    Tensors dys;
    for (const Tensor& output : step.outputs) dys.push_back(take(output));
    std::vector<bool> needed;
    for (const Tensor& input : step.inputs) needed.push_back(depends(input));
    const Backward call{step.inputs, step.outputs, dys, needed};
    const Tensors gradients =
        std::visit([&](const auto& op) { return gradientsByRule(op, call); }, step.op);
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (gradients[i].defined()) accumulate(step.inputs[i], gradients[i]);
    }
  }

  Steps steps_;
  std::unordered_set<uint64_t> dependent_;
  std::unordered_map<uint64_t, Tensor> gradients_;
};

Tensor seedOf(const Tensor& y, const Tensor& dy) {
  TensorAccess::node("grad", y);
  if (y.dtype() == DType::string) fail("grad", "the function's result must be numeric, not string");
  if (!dy.defined()) return onesLike(y);
  if (dy.shape() != y.shape()) {
    fail("grad", "dy has shape {}, but the function's result has {}", dy.shape(), y.shape());
  }
  return cast(dy, y.dtype());
}

ValueAndGrads<VariableGrads> differentiateVariables(const std::function<Tensor()>& f,
                                                    const Variables* only) {
  if (!f) fail("variableGrads", "the function is empty");
  Tape::Recording recording;
  // The watch ends with f, so that a variable that a gradient function reads is a constant.
  std::optional<VariableWatch> watch(std::in_place, only);
  ValueAndGrads<VariableGrads> result{f(), {}};
  const auto seen = watch->seen();
  watch.reset();

  const Tensor& y = result.value;
  TensorAccess::node("variableGrads", y);
  if (y.rank() != 0) {
    fail("variableGrads", "the function's result must be a scalar, but has shape {}", y.shape());
  }
  Tensors anchors;
  anchors.reserve(seen.size());
  for (const auto& each : seen) anchors.push_back(each.anchor);
  BackwardPass pass(recording.finish(), anchors);
  if (!pass.depends(y)) {
    fail("variableGrads",
         "the result depends on no trainable variable{}; it must be computed from them inside the "
         "function",
         only != nullptr ? " of the list" : "");
  }
  pass.run({y}, {onesLike(y)});
  for (const auto& [variable, anchor] : seen) {
    if (pass.hasReached(anchor)) result.grads.push_back({variable, pass.take(anchor)});
  }
  return result;
}

}  // namespace

Tensors ops::gradientsThrough(const std::function<Tensors(const Tensors&)>& f,
                              const Backward& call) {
  Tape::Recording recording;
  Tensors inputs = call.inputs;
  Tensors watched;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (call.needed[i]) inputs[i] = watched.emplace_back(Tape::Recording::watch(inputs[i]));
  }
  const Tensors outputs = f(inputs);
  BackwardPass pass(recording.finish(), watched);
  pass.run(outputs, call.dys);
  Tensors gradients(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (call.needed[i] && pass.hasReached(inputs[i])) gradients[i] = pass.take(inputs[i]);
  }
  return gradients;
}

Tensors ops::gradientsOfKernel(std::string_view kernel, const Attrs& attrs, const Backward& call) {
  const ir::AnyOp op(opTypeToRun(kernel), attrs);
  const Tensors inputs = withEmptyAsAbsent(op.schema(), call.inputs);
  if (inputs.size() == call.inputs.size() && hasGradient(op.type()) && !isRewritten(op, inputs)) {
    return gradientsByRule(op, {inputs, call.outputs, call.dys, call.needed});
  }
  return gradientsThrough([&](const Tensors& xs) { return runKernel(kernel, xs, attrs); }, call);
}

ValueAndGrads<VariableGrads> variableGrads(const CheckedFunction<Tensor()>& f) {
  return differentiateVariables(f, nullptr);
}

ValueAndGrads<VariableGrads> variableGrads(const CheckedFunction<Tensor()>& f,
                                           const Variables& varList) {
  return differentiateVariables(f, &varList);
}

ValueAndGrads<Tensors> detail::differentiate(const std::function<Tensor(const Tensors&)>& f,
                                             const Tensors& xs, const Tensor& dy) {
  Tape::Recording recording;
  Tensors watched;
  for (const Tensor& x : xs) {
    if (!isContinuous(TensorAccess::node("grad", x)->dtype())) {
      fail("grad", "argument {} must be float32 or complex64, but is {}", watched.size() + 1,
           x.dtype());
    }
    watched.push_back(Tape::Recording::watch(x));
  }
  ValueAndGrads<Tensors> result{f(watched), {}};
  BackwardPass pass(recording.finish(), watched);
  pass.run({result.value}, {seedOf(result.value, dy)});
  for (const Tensor& x : watched) result.grads.push_back(pass.take(x));
  return result;
}

Tensor stopGradient(const Tensor& x) {
  TensorAccess::node("stopGradient", x);
  Tensor constant = x;
  TensorAccess::setTrace(constant, 0);
  return constant;
}

// The forward function has run on the tape as usual. Its steps are reached only if the gradient
// function uses their results, and then they give the higher derivatives.
Tensor detail::attachGradient(CustomGrad result, const Tensors& inputs) {
  TensorAccess::node("customGrad", result.value);
  if (!result.gradFunc) fail("customGrad", "gradFunc is empty");
  if (std::ranges::any_of(inputs, Tape::watches)) {
    const auto gradient = [gradFunc = std::move(result.gradFunc)](const GradientCall& call) {
      return gradFunc(call.dys[0]);
    };
    Tape::record(gradient, inputs, {&result.value, 1});
  }
  return result.value;
}

}  // namespace weft
