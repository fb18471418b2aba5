// Times Weft's convolutions and matrix products. Each run makes a new tensor.
#include "workloads/dense.h"

#include <weft/weft.h>

namespace {

using weft::Tensor;

Tensor compute(const bench::DenseWorkload& workload, const Tensor& a, const Tensor& b) {
  if (workload.program == "matmul") return matMul(a, b, workload.transposeA, workload.transposeB);
  const bool isDepthwise = workload.program == "depthwise";
  if (workload.gradient.empty()) {
    const weft::ConvOptions options{.dilations = workload.dilation};
    return isDepthwise ? depthwiseConv2d(a, b, workload.stride, "same", options)
                       : conv2d(a, b, workload.stride, "same", options);
  }
  const std::string kernel = std::string(isDepthwise ? "DepthwiseConv2dNative" : "Conv2D") +
                             (workload.gradient == "x" ? "BackpropInput" : "BackpropFilter");
  return weft::runKernel(kernel, {a, b},
                         {{"strides", workload.stride},
                          {"dilations", workload.dilation},
                          {"pad", "same"},
                          {"inputShape", workload.shapes[0]},
                          {"filterShape", workload.shapes[1]}})[0];
}

}  // namespace

int main() {
  return bench::serve<bench::DenseWorkload>([](const bench::DenseWorkload& workload) {
    const auto [first, second] = workload.operands();
    const Tensor a = weft::tensor(bench::noise(first, 1), first);
    const Tensor b = weft::tensor(bench::noise(second, 2), second);
    const double ms = bench::medianMs([&] { eval(compute(workload, a, b)); }, workload.timing);
    const Tensor result = compute(workload, a, b);
    return bench::Answer{ms, {bench::sampleOf(result.data<float>())}};
  });
}
