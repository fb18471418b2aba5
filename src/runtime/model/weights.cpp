#include "runtime/model/weights.h"

#include "backends/cpu/kernels/copy.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"

namespace weft::runtime {
namespace {

/// Smaller constants are too little of a model to be worth dropping.
constexpr int64_t kLeastWeightBytes = 16 << 10;

Tensor tensorOf(const Shape& shape, std::shared_ptr<const Weight> weight) {
  return TensorAccess::make(shape, storedNode(std::move(weight), nowhere()));
}

}  // namespace

Tensor asWeight(const Tensor& x) {
  if (!x.defined() || x.dtype() == DType::string) return x;
  const NodePtr& node = TensorAccess::node("weight", x);
  if (node->host() == nullptr || node->bytes() < kLeastWeightBytes) return x;
  return weightIn(x) != nullptr ? x : tensorOf(x.shape(), std::make_shared<Weight>(node->onHost()));
}

const Weight* weightIn(const Tensor& x) {
  if (!x.defined()) return nullptr;
  const NodePtr& node = TensorAccess::node("weight", x);
  if (node->bytes() < kLeastWeightBytes) return nullptr;
  return dynamic_cast<const Weight*>(node->bufferOn(nowhere()));
}

Tensor rearranged(const Weight& original, const ir::View& permutation) {
  auto elements = std::make_shared<HostBuffer>(original.dtype(), original.size());
  cpu::copyView(permutation, std::array{Array({original.size()}, original.elements())}, *elements);
  auto result = std::make_shared<const Weight>(std::move(elements));
  original.leaveTo([permutation, result](void* to) {
    cpu::scatterView(permutation, result->elements()->bytes(), to);
  });
  return tensorOf(permutation.result.shape, std::move(result));
}

}  // namespace weft::runtime
