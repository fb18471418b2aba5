#include <weft/arrange.h>
#include <weft/custom_op.h>
#include <weft/elementwise.h>

#include "base/broadcast.h"
#include "eager/deferral/deferral.h"
#include "eager/recording/tape.h"
#include "eager/run_kernel.h"
#include "ir/arguments.h"

namespace weft {
namespace {

Shape checkOperands(std::string_view name, const Tensor& a, const Tensor& b) {
  expectNumeric(name, "a", TensorAccess::node(name, a)->dtype());
  expectNumeric(name, "b", TensorAccess::node(name, b)->dtype());
  return broadcastShapes(name, a.shape(), b.shape());
}

Tensor promoteFor(const UserFunction& function, std::string_view argument, const Tensor& x) {
  if (isWide(x.dtype()) || promote(x.dtype(), function.operands) != function.operands)
    expectDType(function.name, argument, x.dtype(), function.operands);
  return cast(x, function.operands);
}

}  // namespace

BinaryOp binaryOp(std::string name, BinaryOp formula) {
  if (!formula) fail("binaryOp", "the formula for '{}' is empty", name);
  return [name = std::move(name), formula = std::move(formula)](const Tensor& a, const Tensor& b) {
    const Shape shape = checkOperands(name, a, b);
    return broadcastTo(formula(a, b), shape);
  };
}

BinaryOp detail::binaryKernel(UserFunction function) {
  if (function.name.empty()) fail("binaryKernel", "the name is empty");
  // Gradients are found by name, so it would get that kernel's.
  if (isKernel(function.name)) fail("binaryKernel", "'{}' is the name of a kernel", function.name);
  if (function.glsl.empty() && (!function.loop || !function.packedGlsl.empty())) {
    fail("binaryKernel", "the GLSL snippet for '{}' is empty", function.name);
  }
  return [user = std::make_shared<const UserFunction>(std::move(function))](const Tensor& a,
                                                                            const Tensor& b) {
    const Shape shape = checkOperands(user->name, a, b);
    const Tensor x = promoteFor(*user, "a", a);
    const Tensor y = promoteFor(*user, "b", b);
    Tensor result = applyPrimitive(Op::user, user->result, shape, std::array{&x, &y}, user);
    if (Tape::watches(x) || Tape::watches(y))
      Tape::record(ir::AnyOp(ir::opTypeNamed(user->name), Attrs()), {x, y}, {&result, 1});
    return result;
  };
}

BinaryOp binaryKernel(std::string name, Glsl glsl) {
  return detail::binaryKernel({std::move(name), DType::float32, DType::float32, nullptr,
                               std::move(glsl.snippet), std::move(glsl.packed)});
}

}  // namespace weft
