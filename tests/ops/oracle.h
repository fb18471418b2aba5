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

class Oracle {
 public:
  /// An expression of `tf` and the inputs `x`. It gives a tensor, an array or object of them, or a
  /// promise of these. Where tfjs is wrong, it spells the right result in some other way.
  Oracle(std::string tfjs) : tfjs_(std::move(tfjs)) {}
  Oracle(const char* tfjs) : tfjs_(tfjs) {}

  /// A function from the inputs to one `Ref` or several.
  template <std::invocable<const Refs&> Reference>
  Oracle(Reference reference) : reference_([=](const Refs& x) { return Refs{reference(x)}; }) {}

  Refs ask(const Refs& x) const {
    if constexpr (kHasTfjs) {
      if (!reference_) return askTfjs(tfjs_, x);
    }
    return reference_(x);
  }

  bool isAtHand() const { return kHasTfjs || reference_; }

  /// Empty for a function.
  const std::string& tfjs() const { return tfjs_; }

 private:
  std::string tfjs_;
  std::function<Refs(const Refs&)> reference_;
};

}  // namespace weft::test
