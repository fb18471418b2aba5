// The values of a graph that are no tensors, such as lists and tables. Each travels as a handle: a
// scalar tensor that no op can read.
#pragma once

#include <weft/buffer.h>
#include <weft/tensor.h>

#include "base/fail.h"

namespace weft::runtime {

class Object : public Buffer {
 public:
  Object() : Buffer(DType::int32, 1) {}

  /// As in "it is a sequence".
  virtual std::string_view kind() const = 0;

 private:
  HostBuffer download() const final;
};

/// The one kind of object that a traced `Call` may make. Gradients flow through its items.
struct TensorList : Object {
  static constexpr std::string_view kKind = "a list of tensors";

  explicit TensorList(Tensors tensors) : items(std::move(tensors)) {}
  std::string_view kind() const override { return kKind; }

  Tensors items;
};

Tensor handleOf(std::shared_ptr<Object> object);

/// Null for a real tensor, and for an undefined one.
const Object* objectIn(const Tensor& handle);

/// The object, which must be a T.
template <std::derived_from<Object> T>
const T& objectAs(std::string_view op, const Tensor& handle) {
  const Object* object = objectIn(handle);
  if (const auto* wanted = dynamic_cast<const T*>(object)) return *wanted;
  fail(op, "it takes {}, but was given {}", T::kKind, object ? object->kind() : "a tensor");
}

inline Tensor listOf(Tensors items) {
  return handleOf(std::make_shared<TensorList>(std::move(items)));
}

/// A list's items, to make another of. If nothing else holds the handle they are moved, so that a
/// loop that adds to a list takes linear time.
Tensors takeItems(std::string_view op, Tensor&& list);

}  // namespace weft::runtime
