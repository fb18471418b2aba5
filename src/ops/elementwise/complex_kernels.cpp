#include "ops/elementwise/complex_kernels.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>

#include "base/shape.h"
#include "eager/complex_kernels.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ir/reduce/reduce.h"
#include "ops/backward.h"

namespace weft {
namespace {

Tensors complexMatMul(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& a = expectInputs("matMul", inputs, 2)[0];
  const Tensor& b = inputs[1];
  const auto times = [&](const Tensor& left, const Tensor& right) {
    return runKernel1("BatchMatMul", {left, right}, attrs);
  };
  return {complex(times(real(a), real(b)) - times(imag(a), imag(b)),
                  times(real(a), imag(b)) + times(imag(a), real(b)))};
}

Tensors complexCumsum(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& x = expectInputs("cumsum", inputs, 1)[0];
  return {complex(runKernel1("Cumsum", {real(x)}, attrs), runKernel1("Cumsum", {imag(x)}, attrs))};
}

/// Each round doubles the number of factors that a product holds.
Tensors complexCumprod(const Tensors& inputs, const Attrs& attrs) {
  const Shape& shape = expectInputs("cumprod", inputs, 1)[0].shape();
  const int axis = resolveAxis("cumprod", attrs.integer("axis", 0), shape.rank());
  if (shape.elements() == 0) return inputs;
  const int64_t length = shape[axis];
  const auto moved = [&, isReverse = attrs.flag("reverse")](const Tensor& x, int64_t by) {
    const Tensor kept = slice(x, {0, isReverse ? by : 0, 0}, {-1, length - by, -1});
    const Tensor units = ones({x.shape()[0], by, x.shape()[2]}, DType::complex64);
    return concat(isReverse ? Tensors{kept, units} : Tensors{units, kept}, 1);
  };
  Tensor products = reshape(inputs[0], {shape.elements(0, axis), length, -1});
  if (attrs.flag("exclusive")) products = moved(products, 1);
  for (int64_t by = 1; by < length; by *= 2) products *= moved(products, by);
  return {reshape(products, shape)};
}

/// Each round multiplies one half of the rows by the other.
Tensors complexProd(const Tensors& inputs, const Attrs& attrs) {
  Tensor products = expectInputs("prod", inputs, 1)[0];
  const ir::Reduce plan("prod", products.shape(), attrs);
  if (products.size() == 0) return {ones(plan.shape, DType::complex64)};
  for (const auto& [outer, rows, columns] : plan.folds) {
    products = reshape(products, {outer, rows, columns});
    for (int64_t left = rows; left > 1; left = products.shape()[1]) {
      const int64_t half = left / 2;
      const Tensors pieces = split(products, {half, half, left % 2}, 1);
      products = concat({pieces[0] * pieces[1], pieces[2]}, 1);
    }
  }
  return {reshape(products, plan.shape)};
}

/// The rule for real numbers lacks the conjugates, so a complex call has the gradient of its ops.
void addWithGradient(std::string_view name, const ComposedKernel& kernel) {
  addComplexKernel(name, kernel);
  addGradient(name, [kernel, forReals = *findGradient(name)](const GradientCall& call) {
    const bool isComplex = call.outputs[0].dtype() == DType::complex64;
    return isComplex ? ops::gradientsThrough(kernel, call) : forReals(call);
  });
}

}  // namespace

void ops::registerComplexKernels() {
  addWithGradient("BatchMatMul", complexMatMul);
  addWithGradient("Cumsum", complexCumsum);
  addWithGradient("Cumprod", complexCumprod);
  addWithGradient("Prod", complexProd);
}

}  // namespace weft
