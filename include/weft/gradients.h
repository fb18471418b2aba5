// Reverse-mode differentiation, to any order. A gradient is that of the sum of the function's
// result, weighted by `dy` if one is given. It is zero for an argument the result doesn't need.
#pragma once

#include <weft/checked_function.h>
#include <weft/kernel.h>
#include <weft/tensor.h>

#include <functional>

namespace weft {

#include <weft/ops/gradients.def>

template <class Gradients>
struct ValueAndGrads {
  Tensor value;
  Gradients grads;
};

/// What a function wrapped by `customGrad` returns.
struct CustomGrad {
  Tensor value;
  /// One gradient for each argument, from that of the value.
  CheckedFunction<Tensors(const Tensor& dy)> gradFunc;
};

namespace detail {

ValueAndGrads<Tensors> differentiate(const std::function<Tensor(const Tensors&)>& f,
                                     const Tensors& xs, const Tensor& dy);
Tensor attachGradient(CustomGrad result, const Tensors& inputs);

template <class F, bool WithValue>
class Differentiated {
 public:
  explicit Differentiated(F f) : f_(std::move(f)) {}

  auto operator()(const std::same_as<Tensors> auto& xs, const Tensor& dy = {}) const {
    const auto ofList = [&](const Tensors& list) { return checkedCall<Tensor>(f_, list); };
    return wanted(differentiate(ofList, xs, dy));
  }

  template <size_t Count>
  auto operator()(const Tensor (&xs)[Count], const Tensor& dy = {}) const {
    const Tensors list(xs, xs + Count);
    if constexpr (std::invocable<F&, const Tensors&>) {
      return (*this)(list, dy);
    } else {
      return spread<Count>(list, dy);
    }
  }

  template <std::convertible_to<Tensor>... Xs>
  auto operator()(const Xs&... xs) const {
    return spread<sizeof...(Xs)>(Tensors{Tensor(xs)...}, Tensor());
  }

  // Braces have no type to deduce.
  auto operator()(const Tensor& a, const Tensor& b) const
    requires std::invocable<F&, const Tensor&, const Tensor&>
  {
    return spread<2>({a, b}, Tensor());
  }
  auto operator()(const Tensor& a, const Tensor& b, const Tensor& c) const {
    return spread<3>({a, b, c}, Tensor());
  }

  /// For an f that takes each tensor as an argument of its own.
  template <size_t Count>
  auto spread(const Tensors& xs, const Tensor& dy) const {
    using Array = std::array<Tensor, Count>;
    const auto toArray = [](const Tensors& list) {
      Array array;
      for (size_t i = 0; i < Count; ++i) array[i] = list[i];
      return array;
    };
    const auto ofList = [&](const Tensors& list) {
      return callOn(list, std::make_index_sequence<Count>());
    };
    const auto both = differentiate(ofList, xs, dy);
    return wanted(ValueAndGrads<Array>{both.value, toArray(both.grads)});
  }

 private:
  template <size_t... Index>
  auto callOn([[maybe_unused]] const Tensors& list, std::index_sequence<Index...> /*all*/) const {
    return checkedCall<Tensor>(f_, list[Index]...);
  }

  template <class Gradients>
  static auto wanted(ValueAndGrads<Gradients> both) {
    if constexpr (WithValue) {
      return both;
    } else {
      return std::move(both.grads);
    }
  }

  mutable F f_;  // A lambda may be mutable.
};

}  // namespace detail

/// `valueAndGrads(f)(a, b)` gives f(a, b) and an array of its gradients, and so does
/// `valueAndGrads(f)({a, b}, dy)`, where dy is optional. If f takes one `Tensors`, pass it one.
template <class F>
auto valueAndGrads(F f) {
  return detail::Differentiated<F, true>(std::move(f));
}

/// As `valueAndGrads`, without the value: `auto [da, db] = grads(f)(a, b)`.
template <class F>
auto grads(F f) {
  return detail::Differentiated<F, false>(std::move(f));
}

struct ValueAndGrad {
  Tensor value;
  Tensor grad;
};

/// The result and the gradient of a function of one tensor: `auto [y, dx] = valueAndGrad(f)(x)`.
template <class F>
auto valueAndGrad(F f) {
  return [all = valueAndGrads(std::move(f))](const Tensor& x, const Tensor& dy = {}) {
    const auto both = all.template spread<1>({x}, dy);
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
    return detail::attachGradient(detail::checkedCall<CustomGrad>(f, Tensor(xs)...), inputs);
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
