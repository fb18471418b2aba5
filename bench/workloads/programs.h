// The workloads' programs, written as a user of Weft would write them.
#pragma once

#include <weft/weft.h>

#include <map>

#include "harness/measure.h"

namespace bench {

using Program = std::function<void(const weft::Tensors& in)>;

inline weft::Tensors inputsOf(const Workload& workload) {
  weft::Tensors inputs;
  for (const Shape& shape : workload.shapes) {
    inputs.push_back(
        workload.dtype == "int32"
            ? weft::randomUniform(shape, 0, 1000, weft::DType::int32, inputs.size())
            : weft::randomUniform(shape, 0.5, 1.5, weft::DType::float32, inputs.size()));
  }
  return inputs;
}

inline Program programOf(const Workload& workload) {
  using weft::Tensor;
  using In = const weft::Tensors&;
  static constexpr auto kMse = [](const Tensor& a, const Tensor& b) {
    return mean(squaredDifference(a, b));
  };
  const weft::Axes axes = workload.axes;
  const std::map<std::string, Program> programs{
      {"sqdiff", [](In in) { eval(squaredDifference(in[0], in[1])); }},
      {"sub", [](In in) { eval(in[0] - in[1]); }},
      {"mse", [](In in) { eval(kMse(in[0], in[1])); }},
      {"distance", [](In in) { eval(sum(squaredDifference(in[0], in[1]), -1)); }},
      {"normalize", [](In in) { eval((in[0] / 255 - in[1]) / in[2]); }},
      {"gelu",
       [](In in) {
         const Tensor& a = in[0];
         eval(0.5 * a * (1 + tanh(0.7978846 * (a + 0.044715 * a * a * a))));
       }},
      {"adam",
       [](In in) {
         const Tensor m = 0.9 * in[2] + 0.1 * in[1];
         const Tensor v = 0.999 * in[3] + 0.001 * in[1] * in[1];
         eval(in[0] - 0.001 * m / (sqrt(v) + 1e-7), m, v);
       }},
      {"mse_grad",
       [](In in) {
         const auto [da, db] = weft::grads(kMse)(in[0], in[1]);
         eval(da, db);
       }},
      {"sum", [=](In in) { eval(sum(in[0], axes)); }},
      {"mean", [=](In in) { eval(mean(in[0], axes)); }},
      {"max", [=](In in) { eval(max(in[0], axes)); }},
      {"argMax", [=](In in) { eval(argMax(in[0], static_cast<int>(axes.list()->at(0)))); }},
  };
  return programs.at(workload.program == "reduce" ? workload.op : workload.program);
}

}  // namespace bench
