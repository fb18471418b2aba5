#include "runtime/objects.h"

#include "eager/backends.h"
#include "eager/deferral/deferral.h"

namespace weft::runtime {

HostBuffer Object::download() const { fail("op", "it takes a tensor, but was given {}", kind()); }

Tensor handleOf(std::shared_ptr<Object> object) {
  return TensorAccess::make({}, storedNode(std::move(object), nowhere()));
}

const Object* objectIn(const Tensor& handle) {
  if (!handle.defined() || handle.rank() != 0) return nullptr;
  return dynamic_cast<const Object*>(TensorAccess::node("op", handle)->bufferOn(nowhere()));
}

Tensors takeItems(std::string_view op, Tensor&& list) {
  const Tensor handle = std::move(list);
  const Tensors& items = objectAs<TensorList>(op, handle).items;
  if (TensorAccess::node(op, handle).use_count() > 1) return items;
  return std::move(const_cast<Tensors&>(items));
}

}  // namespace weft::runtime
