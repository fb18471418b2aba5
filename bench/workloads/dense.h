// A workload of dense.json. Its two operands are `noise` with seeds 1 and 2.
#pragma once

#include "harness/measure.h"

namespace bench {

struct DenseWorkload {
  std::string program;
  std::array<Shape, 2> shapes;
  int64_t stride = 1;
  int64_t dilation = 1;
  std::string gradient;
  bool transposeA = false;
  bool transposeB = false;
  Timing timing;

  /// The shape of a convolution's result.
  Shape convolved() const {
    const auto& [x, filter] = shapes;
    return {x[0], (x[1] + stride - 1) / stride, (x[2] + stride - 1) / stride,
            program == "depthwise" ? x[3] : filter[3]};
  }

  /// The shapes of the operands, in the order of tfjs's kernels.
  std::array<Shape, 2> operands() const {
    if (gradient == "x") return {convolved(), shapes[1]};
    if (gradient == "filter") return {shapes[0], convolved()};
    return shapes;
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DenseWorkload, program, shapes, stride, dilation,
                                                gradient, transposeA, transposeB, timing)

}  // namespace bench
