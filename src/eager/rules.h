// What an op has beside its kernels, all of it made of other ops: a composed form, a gradient, and
// ways around it for some inputs.
#pragma once

#include <weft/gradients.h>

#include "ir/op.h"

namespace weft {

/// An op's inputs. An optional one that is left out is `Tensor()`.
struct TensorSpan : std::span<const Tensor> {
  TensorSpan(std::initializer_list<Tensor> tensors) : TensorSpan(std::span(tensors)) {}
  template <std::convertible_to<std::span<const Tensor>> List>
  TensorSpan(const List& tensors) : std::span<const Tensor>(tensors) {}

  Tensors toList() const { return {begin(), end()}; }
};

using Results = SmallVector<Tensor, 1>;

/// One run of an op, as its gradient sees it.
struct Backward {
  const Tensors& inputs;
  const Tensors& outputs;
  const Tensors& dys;               ///< The gradient of each output.
  const std::vector<bool>& needed;  ///< Which inputs' gradients will be used.
};

struct Rules {
  using Composed = std::function<Results(ir::OpRef op, TensorSpan inputs)>;
  using Condition = std::function<bool(TensorSpan inputs)>;

  Condition isRewritten;
  Composed rewrite;
  std::function<std::optional<Tensor>(ir::OpRef op, TensorSpan inputs)> view;
  Composed composed;
  std::function<Tensors(ir::OpRef op, const Backward& call)> gradient;
};

/// Those of a built-in op. For any other they are empty.
const Rules& rulesOf(const ir::OpType& type);

/// Only `registerBuiltins` may lead here, as it does to the four that follow.
Rules& rulesToSet(ir::OpType& type);

namespace detail {

template <class Def, class F>
Rules::Composed composedOf(F f) {
  return [f](ir::OpRef op, TensorSpan inputs) {
    auto given = f(op.as<Def>(), inputs);
    Results results;
    if constexpr (std::same_as<decltype(given), Tensor>) {
      results.push_back(std::move(given));
    } else {
      for (Tensor& each : given) results.push_back(std::move(each));
    }
    return results;
  };
}

}  // namespace detail

/// `f(op, inputs)` gives a `Tensor` or `Tensors`, on any backend that has no kernel for the op. It
/// reads no value, unless a result's shape depends on one. Without a gradient of its own the op has
/// that of its parts.
template <class Def, class F>
void addComposed(F f) {
  rulesToSet(ir::typeOf<Def>).composed = detail::composedOf<Def>(f);
}

/// For inputs that meet a condition, such as complex ones, the op is just `f(op, inputs)`: neither
/// its kernels nor its gradient are used.
template <class Def, class F>
void addRewrite(Rules::Condition condition, F f) {
  Rules& rules = rulesToSet(ir::typeOf<Def>);
  rules.isRewritten = std::move(condition);
  rules.rewrite = detail::composedOf<Def>(f);
}

/// `f(op, inputs)` gives the result if it can do so with no kernel, by sharing an input's memory.
template <class Def, class F>
void addView(F f) {
  rulesToSet(ir::typeOf<Def>).view = [f](ir::OpRef op, TensorSpan inputs) {
    return f(op.as<Def>(), inputs);
  };
}

/// `f(op, call)` gives one gradient for each input, or `Tensor()` for zero. One may have a shape
/// that its input was broadcast to, or another dtype: the tape fits it.
template <class Def, class F>
void addGradient(F f) {
  rulesToSet(ir::typeOf<Def>).gradient = [f](ir::OpRef op, const Backward& call) -> Tensors {
    return f(op.as<Def>(), call);
  };
}

bool hasComplexInput(TensorSpan inputs);

// A program's own, which come before the built-in ones.

void addComposedKernel(std::string_view name, ComposedKernel kernel);
std::shared_ptr<const ComposedKernel> findComposedKernel(std::string_view name);

void addGradient(std::string_view kernel, GradientFunction gradient);
std::shared_ptr<const GradientFunction> findGradient(std::string_view kernel);

/// Whether it has one of either kind.
bool hasGradient(const ir::OpType& type);

}  // namespace weft
