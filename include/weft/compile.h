// Functions of tensors that are traced once, and then run as a planned graph. See docs/compile.md.
#pragma once

#include <weft/parts.h>

namespace weft {
namespace detail {

/// What a function gave: a value with its tensors taken out, and those tensors.
struct Outcome {
  std::shared_ptr<const void> frame;
  Tensors tensors;
};

/// The traces of one function. Copies share them.
class Traces {
 public:
  Traces();

  /// Whether a tape or a tracer has to see each op of a call on these.
  static bool isObserved(const Tensors& inputs);

  /// `key` holds all that the arguments have beside their tensors. `f` runs if no trace fits.
  Outcome run(std::string key, Tensors inputs, const std::function<Outcome(Tensors)>& f) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

template <class Result, class... Parameters>
std::tuple<std::remove_cvref_t<Parameters>...> parametersOf(std::function<Result(Parameters...)>);

/// The type of a parameter, or `Otherwise` if the function is generic.
template <class F, size_t Index, class Otherwise>
struct ParameterOf : std::type_identity<Otherwise> {};

template <class F, size_t Index, class Otherwise>
  requires(Index < std::tuple_size_v<decltype(parametersOf(std::function(std::declval<F>())))>)
struct ParameterOf<F, Index, Otherwise>
    : std::tuple_element<Index, decltype(parametersOf(std::function(std::declval<F>())))> {};

template <class F>
class Compiled {
  template <size_t Index, class Given = Tensor>
  using Parameter = typename ParameterOf<
      F, Index, std::conditional_t<std::derived_from<Given, Tensor>, Tensor, Given>>::type;

  template <class... Given, size_t... Index>
  static auto argumentsFor(std::index_sequence<Index...>) -> std::tuple<Parameter<Index, Given>...>
    requires std::invocable<F&, const Parameter<Index, Given>&...> &&
             (std::convertible_to<const Given&, Parameter<Index, Given>> && ...);

  /// What f is called with. There is no such type if it doesn't take these.
  template <class... Given>
  using Arguments = decltype(argumentsFor<Given...>(std::index_sequence_for<Given...>()));

 public:
  explicit Compiled(F f) : f_(std::make_shared<F>(std::move(f))) {}

  template <class... Given, class = Arguments<Given...>>
  auto operator()(const Given&... given) const {
    return call(Arguments<Given...>(given...));
  }

  // Braces have no type to deduce.
  template <class A = Parameter<0>, class = Arguments<A>>
  auto operator()(const A& a) const {
    return call(Arguments<A>(a));
  }
  template <class A = Parameter<0>, class B = Parameter<1>, class = Arguments<A, B>>
  auto operator()(const A& a, const B& b) const {
    return call(Arguments<A, B>(a, b));
  }

 private:
  template <class Tuple>
  auto plainCall(const Tuple& arguments) const {
    return std::apply(*f_, arguments);
  }

  template <class Tuple>
  auto call(Tuple arguments) const {
    using Result = decltype(plainCall(arguments));
    using Frame = std::conditional_t<std::is_void_v<Result>, std::tuple<>, Result>;
    static char types;  // Its address tells one list of types from another.
    std::string key;
    appendBytes(key, reinterpret_cast<uintptr_t>(&types));
    Tensors inputs = takeTensors(arguments, key);
    if (Traces::isObserved(inputs)) {
      putTensors(arguments, std::move(inputs));
      return plainCall(arguments);
    }

    Outcome outcome = traces_.run(std::move(key), std::move(inputs), [&](Tensors placeholders) {
      putTensors(arguments, std::move(placeholders));
      if constexpr (std::is_void_v<Result>) {
        plainCall(arguments);
        return Outcome();
      } else {
        const auto frame = std::make_shared<Frame>(plainCall(arguments));
        std::string unused;
        return Outcome{frame, takeTensors(*frame, unused)};
      }
    });
    if constexpr (!std::is_void_v<Result>) {
      Frame result = *static_cast<const Frame*>(outcome.frame.get());
      putTensors(result, std::move(outcome.tensors));
      return result;
    }
  }

  std::shared_ptr<F> f_;
  Traces traces_;
};

}  // namespace detail

/// A function that is called as `f` is and gives the same, but runs `f` only to trace it: once for
/// each set of shapes and dtypes. What `f` captures is fixed then, except variables and optimizers.
template <class F>
auto compile(F f) {
  return detail::Compiled<F>(std::move(f));
}

}  // namespace weft
