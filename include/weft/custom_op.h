// Two ways to add an op in one statement. See docs/adding-an-op.md.
#pragma once

#include <weft/program.h>
#include <weft/tensor.h>

#include <functional>

namespace weft {

using BinaryOp = std::function<Tensor(const Tensor& a, const Tensor& b)>;

/// An op from a formula over other ops. It broadcasts, fuses and has gradients on every backend.
BinaryOp binaryOp(std::string name, BinaryOp formula);

/// The body of a GLSL function of `float a, float b`, such as "return (a - b) * (a - b);".
struct Glsl {
  std::string snippet;
  std::string packed = {};  ///< Optional, and faster: the same for `vec4 a, vec4 b`.
};

namespace detail {

BinaryOp binaryKernel(UserFunction function);

template <class R, class A, class B>
  requires std::integral<std::remove_cvref_t<A>> && std::integral<std::remove_cvref_t<B>>
void takesIntegers(std::function<R(A, B)>);

template <class F>
using OperandOf =
    std::conditional_t<requires(F f) { takesIntegers(std::function(f)); }, int32_t, float>;

}  // namespace detail

/// A threaded, broadcasting kernel from a callable on two numbers, which many threads call at once.
/// It takes int32 if both its parameters are integers, and otherwise float32. Its return type sets
/// the result's dtype. On "webgl" it runs `glsl` if that is given, and otherwise on the CPU.
template <class F>
  requires std::invocable<const F&, float, float>
BinaryOp binaryKernel(std::string name, F f, Glsl glsl = {}) {
  using In = detail::OperandOf<F>;
  using Result = std::remove_cvref_t<std::invoke_result_t<const F&, In, In>>;
  using Out = std::conditional_t<std::floating_point<Result>, float, int32_t>;
  auto loop = [f = std::move(f)](const void* a, const void* b, void* out, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      static_cast<Out*>(out)[i] =
          static_cast<Out>(f(static_cast<const In*>(a)[i], static_cast<const In*>(b)[i]));
    }
  };
  return detail::binaryKernel({std::move(name), kDTypeOf<In>, kDTypeOf<DefaultElement<Result>>,
                               std::move(loop), std::move(glsl.snippet), std::move(glsl.packed)});
}

/// A broadcasting float32 kernel that runs on "webgl" only.
BinaryOp binaryKernel(std::string name, Glsl glsl);

}  // namespace weft
