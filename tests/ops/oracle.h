// The source of the values that a call should give. It computes in double.
#pragma once

#include "ops/reference.h"

namespace weft::test {

#ifdef __EMSCRIPTEN__
inline constexpr bool kHasTfjs = false;
#else
inline constexpr bool kHasTfjs = true;
#endif

/// Asks tfjs, in a Node process, for the tensors that an expression of `tf` and `x` gives. A
/// complex one comes as its two parts. Throws if the expression does.
Refs askTfjs(const std::string& expression, const Refs& x);

/// Either an expression for tfjs or a function in C++.
struct Oracle {
  /// An expression of `tf` and the inputs `x`. It gives a tensor, an array or object of them, or a
  /// promise of these. Where tfjs is wrong, it spells the right result in some other way.
  Oracle(std::string expression) : tfjs(std::move(expression)) {}
  Oracle(const char* expression) : tfjs(expression) {}

  /// A function from the inputs to one `Ref` or several.
  template <std::invocable<const Refs&> F>
  Oracle(F f) : reference([=](const Refs& x) { return Refs{f(x)}; }) {}

  Refs ask(const Refs& x) const {
    if constexpr (kHasTfjs) return reference ? reference(x) : askTfjs(tfjs, x);
    return reference(x);
  }

  std::string tfjs;
  std::function<Refs(const Refs&)> reference;
};

}  // namespace weft::test
