// Reverse-mode differentiation, to any order. A gradient is that of the sum of the function's
// result, weighted by `dy` if one is given. It is zero for an argument the result doesn't need.
#pragma once

#include <weft/kernel.h>
#include <weft/tensor.h>

#include <functional>
#include <tuple>

namespace weft {

template <class Gradients>
struct ValueAndGrads {
  Tensor value;
  Gradients grads;
};

/// What a function wrapped by `customGrad` returns.
struct CustomGrad {
  Tensor value;
  /// One gradient for each argument, from that of the value.
  std::function<Tensors(const Tensor& dy)> gradFunc;
};

namespace detail {

ValueAndGrads<Tensors> differentiate(const std::function<Tensor(const Tensors&)>& f,
                                     const Tensors& xs, const Tensor& dy);
Tensor attachGradient(CustomGrad result, const Tensors& inputs);

template <class F>
struct Differentiated {
  mutable F f;  // A lambda may be mutable.

  ValueAndGrads<Tensors> operator()(const Tensors& xs, const Tensor& dy = {}) const {
    return differentiate(std::ref(f), xs, dy);
  }

  template <std::convertible_to<Tensor>... Xs>
  ValueAndGrads<std::array<Tensor, sizeof...(Xs)>> operator()(const Xs&... xs) const {
    const auto toArray = [](const Tensors& list) {
      std::array<Tensor, sizeof...(Xs)> array;
      for (size_t i = 0; i < array.size(); ++i) array[i] = list[i];
      return array;
    };
    const auto spread = [&](const Tensors& list) { return std::apply(f, toArray(list)); };
    const auto result = differentiate(spread, Tensors{Tensor(xs)...}, Tensor());
    return {result.value, toArray(result.grads)};
  }
};

}  // namespace detail

/// `valueAndGrads(f)(a, b)` gives f(a, b) and an array of its gradients.
/// If f takes one `Tensors`, call it as `valueAndGrads(f)(xs, dy)`, where dy is optional.
template <class F>
auto valueAndGrads(F f) {
  return detail::Differentiated<F>{std::move(f)};
}

/// As `valueAndGrads`, without the value: `auto [da, db] = grads(f)(a, b)`.
template <class F>
auto grads(F f) {
  return [both = valueAndGrads(std::move(f))](const auto&... args) { return both(args...).grads; };
}

struct ValueAndGrad {
  Tensor value;
  Tensor grad;
};

/// The result and the gradient of a function of one tensor: `auto [y, dx] = valueAndGrad(f)(x)`.
template <class F>
auto valueAndGrad(F f) {
  return [held = detail::Differentiated<F>{std::move(f)}](const Tensor& x, const Tensor& dy = {}) {
    const auto ofList = [&](const Tensors& xs) { return held.f(xs[0]); };
    const auto both = detail::differentiate(ofList, Tensors{x}, dy);
    return ValueAndGrad{both.value, both.grads[0]};
  };
}

/// As `valueAndGrad`, without the value: `grad(f)(x)` or `grad(f)(x, dy)`. It nests.
template <class F>
auto grad(F f) {
  return [both = valueAndGrad(std::move(f))](const Tensor& x, const Tensor& dy = {}) {
    return both(x, dy).grad;
  };
}

/// Turns a function that returns a `CustomGrad` into an op with that gradient.
template <class F>
auto customGrad(F f) {
  return [f = std::move(f)](const std::convertible_to<Tensor> auto&... xs) {
    const Tensors inputs{Tensor(xs)...};
    return detail::attachGradient(f(Tensor(xs)...), inputs);
  };
}

/// One run of a kernel, as its gradient function sees it.
struct GradientCall {
  const Tensors& inputs;
  const Tensors& outputs;
  const Attrs& attrs;
  const Tensors& dys;               ///< The gradient of each output.
  const std::vector<bool>& needed;  ///< Which inputs' gradients will be used.
};

/// Gives one gradient for each input, or `Tensor()` for zero. A gradient may have a shape that its
/// input was broadcast to: the tape sums it back.
using GradientFunction = std::function<Tensors(const GradientCall& call)>;

/// Sets the gradient of the kernel, or `binaryKernel`, of this name.
void registerGradient(std::string_view kernel, GradientFunction gradient);

}  // namespace weft
