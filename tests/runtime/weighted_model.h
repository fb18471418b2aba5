// Models of one node, with a weight that is large enough to be dropped once it is packed.
#pragma once

#include "runtime/model/loaded_model.h"
#include "support.h"

namespace weft::test {

struct WeightedModel {
  /// Whole numbers, whose sums and products are exact in any order.
  static Tensor wholes(const Shape& shape) {
    return round(randomNormal(shape, 0, 4, "float32", 7));
  }

  Tensor weights() const { return wholes(weightShape); }

  Tensor input(int64_t batch) const {
    Shape shape{batch};
    for (const int64_t length : sampleShape) shape.append(length);
    return wholes(shape);
  }

  Model load() const {
    runtime::ImportedModel imported;
    runtime::Graph& graph = imported.graph;
    const runtime::ValueIds inputs{graph.addInput(), graph.addVariable(Variable(weights()))};
    const auto run = [g = f](const Tensors& in) { return Tensors{g(in[0], in[1])}; };
    graph.outputs = {graph.addCall({name, "Test"}, {run}, inputs, 1)[0]};
    imported.inputs = {{"x"}};
    imported.outputs = {{"y"}};
    return Model(std::make_shared<runtime::LoadedModel>(name, std::move(imported)));
  }

  std::string name;
  Shape weightShape;
  Shape sampleShape;
  Tensor (*f)(const Tensor& x, const Tensor& w);
};

inline std::vector<WeightedModel> weightedModels() {
  using T = const Tensor&;
  return {
      {"product", {300, 70}, {300}, [](T x, T w) { return matMul(x, w); }},
      {"transposed", {70, 300}, {300}, [](T x, T w) { return matMul(x, transpose(w)); }},
      {"narrow", {4000, 2}, {4000}, [](T x, T w) { return matMul(x, w); }},
      {"rearranged",
       {5, 60, 7, 10},
       {300},
       [](T x, T w) {
         return matMul(x, reshape(transpose(w, {1, 0, 3, 2}), {300, 70}));
       }},
      {"convolution",
       {70, 30, 2, 3},
       {8, 8, 30},
       [](T x, T w) {
         return conv2d(x, transpose(w, {2, 3, 1, 0}), 2, "same");
       }},
      {"transposed convolution",
       {2, 3, 70, 30},
       {4, 4, 30},
       [](T x, T w) {
         return conv2dTranspose(x, w, {x.shape()[0], 8, 8, 70}, 2, "same");
       }},
  };
}

}  // namespace weft::test
