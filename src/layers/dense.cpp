// Dense layers, embeddings and masks, and the layers that hold others.
#include <weft/indexing.h>
#include <weft/reduce.h>

#include "layers/arguments.h"

namespace weft::layers {

Layer sequential(const std::vector<Layer>& layers) {
  const auto inTurn = [=](const Call& call) {
    Values values = call.inputs();
    for (const Layer& layer : layers) values = layer.apply(values);
    return values;
  };
  return {"sequential", inTurn, layers};
}

Layer timeDistributed(const Layer& layer) {
  const auto onEachStep = [=](const Call& call) {
    const Shape& shape = call.input().shape();
    if (shape.rank() < 3 || call.inputs().size() != 1) {
      fail("timeDistributed", "it takes 1 input [batch, steps, ...], but has {}, of shape {}",
           call.inputs().size(), shape);
    }
    const auto startingWith = [](Shape start, const Tensor& x, int dropped) {
      for (int axis = dropped; axis < x.rank(); ++axis) start.append(x.shape()[axis]);
      return x.reshape(start);
    };
    const Shape folded{shape[0] * shape[1]};
    Masked steps{startingWith(folded, call.input(), 2)};
    if (call.mask().rank() > 2) steps.mask = startingWith(folded, call.mask(), 2);
    const Masked y = layer.apply({steps}).front();
    const Shape unfolded{shape[0], shape[1]};
    const Tensor whole = startingWith(unfolded, y.tensor, 1);
    if (y.mask.defined()) return Values{Masked{whole, startingWith(unfolded, y.mask, 1)}};
    if (call.mask().rank() <= 2) return call.masked(whole);
    return Values{Masked{whole, any(call.mask(), axesBetween(2, call.mask().rank()))}};
  };
  return {"timeDistributed", onEachStep, Members::named("layer", {layer})};
}

Layer dense(int64_t units, const DenseArgs& args) {
  expectCount("dense", "units", units);
  return stepwise("dense", 1, [=](const Call& call, const Tensor& x) {
    Tensor y = projected(x, call.weight("kernel", {x.shape()[-1], units}, args.kernel));
    if (args.useBias) y += call.weight("bias", {units}, args.bias, initializers::zeros());
    return args.activation(y);
  });
}

Layer embedding(int64_t inputDim, int64_t outputDim, const EmbeddingArgs& args) {
  expectCount("embedding", "inputDim", inputDim);
  expectCount("embedding", "outputDim", outputDim);
  const auto lookUp = [=](const Call& call) {
    const Tensor& x = call.input();
    const Tensor ids = x.dtype() == DType::int64 ? x : x.cast(DType::int32);
    const Tensor table = call.weight("embeddings", {inputDim, outputDim}, args.embeddings,
                                     initializers::randomUniform());
    return Values{Masked{gather(table, ids), args.maskZero ? ids != 0 : Tensor()}};
  };
  return {"embedding", lookUp};
}

Layer masking(double maskValue) {
  const auto hide = [=](const Call& call) {
    const Tensor isReal = any(call.input() != maskValue, -1);
    return Values{Masked{where(isReal.expandDims(-1), call.input(), 0), isReal}};
  };
  return {"masking", hide};
}

}  // namespace weft::layers
