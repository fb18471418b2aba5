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

}  // namespace

void registerComplexKernelsOps() { addComplexKernel("Prod", complexProd); }

}  // namespace weft
