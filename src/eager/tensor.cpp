// The parts of Tensor that touch its storage. Its chained ops are in src/ops/chained.cpp.
#include <weft/create.h>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/deferral/deferral.h"

namespace weft {

Tensor tensor(HostBuffer&& buffer, const Shape& shape) {
  if (checkedSize("tensor", shape) != buffer.size()) {
    fail("tensor", "shape {} needs {} values, but there are {}", shape, shape.elements(),
         buffer.size());
  }
  return TensorAccess::make(
      shape, std::make_shared<Node>(std::make_shared<HostBuffer>(std::move(buffer))));
}

const void* Tensor::read(DType expected) const {
  const NodePtr& node = TensorAccess::node("data", *this);
  if (dtype_ != expected) fail("data", "the elements are {}, not {}", dtype_, expected);
  compute(node);
  return node->read();
}

Tensor Tensor::forReading() const {
  const NodePtr& node = TensorAccess::node("data", *this);
  compute(node);
  if (node->host() != nullptr) return *this;
  auto buffer = node->inMainMemory();
  return node->host() != nullptr
             ? *this
             : TensorAccess::make(shape_, std::make_shared<Node>(std::move(buffer)));
}

void Tensor::requireOneElement() const {
  if (size() != 1) fail("item", "shape {} has {} elements, not 1", shape_, size());
}

}  // namespace weft
