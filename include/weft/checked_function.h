// Functions that are given to Weft to differentiate. A wrong one is one compile error, which says
// what it should be.
#pragma once

#include <weft/tensor.h>

#include <functional>

namespace weft {
namespace detail {

/// A number converts to a Tensor, but one that knows nothing of how it was computed.
template <class Wanted, class F, class... Arguments>
concept Gives = std::is_invocable_r_v<Wanted, F, Arguments...> &&
                !Number<std::remove_cvref_t<std::invoke_result_t<F, Arguments...>>>;

/// Calls f. Its type is `Wanted` whatever f is, so that no other error follows from one of these;
/// and it is `auto`, so that clang compiles it at once, and can name the line at fault.
template <class Wanted, class F, class... Arguments>
auto checkedCall(F& f, Arguments&&... arguments) {
  constexpr bool kIsRight = Gives<Wanted, F&, Arguments...>;
  if constexpr (kIsRight) {
    return Wanted(std::invoke(f, std::forward<Arguments>(arguments)...));
  } else {
    constexpr bool kRuns = std::is_invocable_v<F&, Arguments...>;
    if constexpr (!kRuns && sizeof...(Arguments) == 0) {
      static_assert(kIsRight, "weft: a loss must be a function with no parameters: [&] { ... }");
    } else if constexpr (std::same_as<Wanted, Tensors>) {
      static_assert(kIsRight, "weft: gradFunc must take a const Tensor& and return Tensors");
    } else if constexpr (!kRuns) {
      static_assert(kIsRight,
                    "weft: this needs a function with a const Tensor& parameter for each tensor "
                    "that is passed, and no others");
    } else if constexpr (!std::same_as<Wanted, Tensor>) {
      static_assert(kIsRight, "weft: a function for customGrad must return a CustomGrad");
    } else if constexpr (Number<std::remove_cvref_t<std::invoke_result_t<F&, Arguments...>>>) {
      static_assert(kIsRight,
                    "weft: a function to differentiate must return a Tensor. A plain number, such "
                    "as item() gives, has no record of the ops that made it");
    } else {
      static_assert(kIsRight, "weft: a function to differentiate must return one Tensor");
    }
    return Wanted();
  }
}

}  // namespace detail

/// A `std::function`, but for its error when it is made from a function of another signature.
template <class Signature>
struct CheckedFunction;

template <class Result, class... Parameters>
struct CheckedFunction<Result(Parameters...)> : std::function<Result(Parameters...)> {
  CheckedFunction() = default;
  CheckedFunction(std::nullptr_t) {}
  template <class F>
  CheckedFunction(F f) {
    if constexpr (detail::Gives<Result, F&, Parameters...>) {
      std::function<Result(Parameters...)>::operator=(std::move(f));
    } else {
      detail::checkedCall<Result>(f, std::remove_cvref_t<Parameters>()...);
    }
  }
};

}  // namespace weft
