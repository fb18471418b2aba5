// The ops that tests/table checks in depth against plain loops, here set beside tfjs itself.
#include "ops/row.h"

namespace weft::test {
namespace {

Tensor complexOf(const Tensors& x) { return complex(x[0], x[1]); }

std::vector<OpRow> coreRows() {
  return {
      {.name = "gather",
       .calls =
           [] {
             return Calls{
                 {{floats({2, 5, 3}), integers({4}, 0, 4)},
                  WEFT_CALL(gather(x[0], x[1], 1)),
                  "tf.gather(x[0], x[1], 1)"},
                 {{tensor({"a", "", "é"}), integers({2, 2}, 0, 2)},
                  WEFT_CALL(gather(x[0], x[1])),
                  "tf.engine().runKernel('GatherV2', {x: x[0], indices: x[1]}, {axis: 0, "
                  "batchDims: 0})"},
             };
           },
       .refusals = {WEFT_REFUSAL(gather({1, 2}, scalar(2, DType::int32)), "GatherV2", "2")}},
      {.name = "complex",
       .calls =
           [] {
             const Tensors parts{floats({2, 3}), floats({2, 3})};
             return Calls{
                 {parts, WEFT_CALL(complexOf(x)), "tf.complex(x[0], x[1])"},
                 {parts, WEFT_CALL(abs(complexOf(x))), "tf.abs(tf.complex(x[0], x[1]))"},
             };
           },
       .refusals = {WEFT_REFUSAL(complex({1, 2}, {1, 2, 3}), "complex", "[2]", "[3]")}},
  };
}

const OpRows kCoreRows(coreRows);

}  // namespace
}  // namespace weft::test
