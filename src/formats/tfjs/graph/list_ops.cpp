// Tensor lists, and the older tensor arrays. Both are values that never change. An array travels as
// its `flow`, which TensorFlow threads through every op on it, and its handle means nothing.
#include <weft/arrange.h>
#include <weft/create.h>

#include "base/fail.h"
#include "formats/tfjs/graph/op_table.h"
#include "runtime/foresight.h"
#include "runtime/objects.h"

namespace weft::tfjs {
namespace {

constexpr int64_t kMostItems = 1 << 20;

/// What a list knows of its items, from which it makes zeros for those that were never set.
struct ItemType {
  std::optional<DType> dtype;
  std::optional<Shape> shape;  ///< With -1 for a length that isn't known.
  bool grows = false;          ///< Whether setting an item past the end adds it.
};

struct TypedList final : runtime::TensorList {
  TypedList(Tensors tensors, const ItemType& given) : TensorList(std::move(tensors)), type(given) {}
  ItemType type;
};

const TypedList& listIn(const Tensor& handle) {
  return runtime::objectAs<TypedList>("list", handle);
}

void checkListLength(int64_t length) {
  if (length < 0 || length > kMostItems) {
    fail("list", "a length of {} is not from 0 to the limit of {}", length, kMostItems);
  }
}

Tensor makeList(Tensors items, const ItemType& type) {
  checkListLength(std::ssize(items));
  return runtime::handleOf(std::make_shared<TypedList>(std::move(items), type));
}

Tensors unsetItems(int64_t length) {
  checkListLength(length);
  return Tensors(length);
}

/// The list that `change` makes of this one's items.
Tensor changed(Tensor& handle, const std::function<void(Tensors&, const ItemType&)>& change) {
  const ItemType type = listIn(handle).type;
  Tensors items = runtime::takeItems("list", std::move(handle));
  change(items, type);
  return makeList(std::move(items), type);
}

/// A scalar stands for a shape whose rank isn't known.
std::optional<Shape> itemShapeIn(const Tensor& x) {
  if (x.rank() == 0) return std::nullopt;
  return integersIn(x);
}

size_t placeIn(const Tensors& items, int64_t index) {
  if (index < 0 || index >= std::ssize(items)) {
    fail("list", "it has {} items, and none at {}", items.size(), index);
  }
  return static_cast<size_t>(index);
}

void setItem(Tensors& items, const ItemType& type, int64_t index, const Tensor& item) {
  if (type.grows && index >= std::ssize(items)) {
    checkListLength(index);
    items.resize(index + 1);
  }
  if (type.shape && runtime::objectIn(item) == nullptr) ensureShape(item, *type.shape);
  items[placeIn(items, index)] = item;
}

void setItem(Tensors& items, const ItemType& type, const Tensor& index, const Tensor& item) {
  if (type.grows || !runtime::isUnknown(index)) return setItem(items, type, integerIn(index), item);
  items.push_back(item);
  items.assign(items.size() - 1, runtime::anyOf(items));
}

void setItems(Tensors& items, const ItemType& type, const Tensor& indices, const Tensor& rows) {
  const std::vector<int64_t> places = integersIn(indices);
  if (rows.shape()[0] != std::ssize(places)) {
    fail("list", "it was given {} indices for {} items", places.size(), rows.shape()[0]);
  }
  const Tensors parts = unstack(rows);
  for (size_t i = 0; i < parts.size(); ++i) setItem(items, type, places[i], parts[i]);
}

/// What stands for an item that was never set. `hint` may say more of its shape than the list does.
Tensor zeroItem(const TypedList& list, const std::optional<Shape>& hint) {
  const auto set = std::ranges::find_if(list.items, &Tensor::defined);
  std::optional<Shape> shape = list.type.shape ? list.type.shape : hint;
  for (int axis = 0; shape && hint && hint->rank() == shape->rank() && axis < hint->rank();
       ++axis) {
    (*shape)[axis] = std::max((*shape)[axis], (*hint)[axis]);
  }
  if (!shape || std::ranges::count(*shape, -1) > 0) {
    if (set == list.items.end()) fail("list", "an item was never set, and its shape isn't known");
    shape = set->shape();
  }
  return zeros(*shape, list.type.dtype.value_or(DType::float32));
}

Tensor itemAt(const Tensor& handle, int64_t index, const std::optional<Shape>& hint) {
  const TypedList& list = listIn(handle);
  const Tensor& item = list.items[placeIn(list.items, index)];
  return item.defined() ? item : zeroItem(list, hint);
}

Tensor itemAt(const Tensor& handle, const Tensor& index, const std::optional<Shape>& hint) {
  return runtime::isUnknown(index) ? runtime::anyOf(listIn(handle).items)
                                   : itemAt(handle, integerIn(index), hint);
}

/// These items of a list, with zeros for any that were never set.
Tensors filledIn(Tensors items, const TypedList& list, const std::optional<Shape>& hint) {
  Tensor zero;
  for (Tensor& item : items) {
    if (!item.defined()) item = zero = zero.defined() ? zero : zeroItem(list, hint);
  }
  return items;
}

/// No items, stacked. A length that isn't known is 0.
Tensor noItems(const TypedList& list, const std::optional<Shape>& hint) {
  Shape shape{0};
  const auto set = std::ranges::find_if(list.items, &Tensor::defined);
  const bool isHintWhole = hint && std::ranges::count(*hint, -1) == 0;
  const auto known = set != list.items.end()           ? set->shape()
                     : isHintWhole || !list.type.shape ? hint
                                                       : list.type.shape;
  for (const int64_t length : known.value_or(Shape())) shape.append(std::max<int64_t>(length, 0));
  return zeros(shape, list.type.dtype.value_or(DType::float32));
}

Tensor stackItems(const Tensors& items, const TypedList& list, const std::optional<Shape>& hint) {
  return items.empty() ? noItems(list, hint) : stack(filledIn(items, list, hint));
}

Tensor gatherItems(const Tensor& handle, const Tensor& indices, const std::optional<Shape>& hint) {
  const TypedList& list = listIn(handle);
  Tensors items;
  for (const int64_t index : integersIn(indices)) {
    items.push_back(list.items[placeIn(list.items, index)]);
  }
  return stackItems(items, list, hint);
}

/// The items end to end, and the length of each.
Tensors concatItems(const Tensor& handle, const std::optional<Shape>& hint) {
  const TypedList& list = listIn(handle);
  const Tensors items = filledIn(list.items, list, hint);
  std::vector<int64_t> lengths;
  lengths.reserve(items.size());
  for (const Tensor& item : items) lengths.push_back(item.shape()[0]);
  if (!items.empty()) return {concat(items), vectorOf(lengths, DType::int32)};
  const Tensor none = noItems(list, hint);
  Shape shape{0};
  for (int axis = 2; axis < none.rank(); ++axis) shape.append(none.shape()[axis]);
  return {reshape(none, shape), vectorOf(lengths, DType::int32)};
}

Tensor lengthOf(const Tensor& handle) { return scalar(listIn(handle).items.size(), DType::int32); }

OneResult readReserve(const NodeDef& node) {
  return [dtype = node["element_dtype"].dtype, isEmpty = node.op == "EmptyTensorList"](Inputs x) {
    return makeList(unsetItems(isEmpty ? 0 : integerIn(x[1])), {dtype, itemShapeIn(x[0])});
  };
}

Tensor scatterToList(Inputs x) {
  const ItemType type{x[0].dtype(), itemShapeIn(x[2])};
  const int64_t length = x.size() == 4 ? integerIn(x[3]) : -1;
  Tensors items = unsetItems(std::max<int64_t>(length, 0));
  setItems(items, {type.dtype, type.shape, length < 0}, x[1], x[0]);
  return makeList(std::move(items), type);
}

ManyResults readSetItem(const NodeDef& node) {
  return [grows = node.flag("resize_if_index_out_of_bounds")](Tensors x) {
    return Tensors{changed(x[0], [&](Tensors& items, const ItemType& type) {
      setItem(items, {type.dtype, type.shape, grows}, x[1], x[2]);
    })};
  };
}

Tensors pushBack(Tensors x) {
  return {changed(x[0], [&](Tensors& items, const ItemType& type) {
    setItem(items, {type.dtype, type.shape, true}, std::ssize(items), x[1]);
  })};
}

Tensors popBack(Tensors x) {
  const Tensor last = itemAt(x[0], std::ssize(listIn(x[0]).items) - 1, itemShapeIn(x[1]));
  return {changed(x[0], [](Tensors& items, const ItemType&) { items.pop_back(); }), last};
}

Tensors resizeList(Tensors x) {
  const int64_t length = integerIn(x[1]);
  checkListLength(length);
  return {changed(x[0], [&](Tensors& items, const ItemType&) { items.resize(length); })};
}

Tensors scatterIntoList(Tensors x) {
  return {changed(x[0], [&](Tensors& items, const ItemType& type) {
    setItems(items, {type.dtype, type.shape, true}, x[2], x[1]);
  })};
}

ManyResults readListConcat(const NodeDef& node) {
  return [shape = node["element_shape"].shape](Inputs x) {
    return concatItems(x[0], x.size() > 1 ? itemShapeIn(x[1]) : shape);
  };
}

ManyResults readNewArray(const NodeDef& node) {
  const ItemType type{node["dtype"].dtype, node["element_shape"].shape, node.flag("dynamic_size")};
  return [type](Inputs x) {
    return Tensors{scalar(0), makeList(unsetItems(integerIn(x[0])), type)};
  };
}

Tensors writeToArray(Tensors x) {
  return {changed(x[3],
                  [&](Tensors& items, const ItemType& type) { setItem(items, type, x[1], x[2]); })};
}

Tensors scatterToArray(Tensors x) {
  return {changed(
      x[3], [&](Tensors& items, const ItemType& type) { setItems(items, type, x[1], x[2]); })};
}

Tensors splitToArray(Tensors x) {
  const Tensors parts = split(x[1], integersIn(x[2]));
  return {changed(x[3], [&](Tensors& items, const ItemType& type) {
    for (int64_t i = 0; i < std::ssize(parts); ++i) setItem(items, type, i, parts[i]);
  })};
}

OneResult readArrayGather(const NodeDef& node) {
  return [shape = node["element_shape"].shape](Inputs x) { return gatherItems(x[2], x[1], shape); };
}

}  // namespace

OpRows listOps() {
  constexpr Tracing kPerShape = Tracing::perShape;
  return {
      {"EmptyTensorList TensorListReserve", 2, readReserve},
      {"TensorListConcat TensorListConcatV2", {1, 3}, readListConcat, kPerShape, "tensor lengths"},
      {"TensorListFromTensor", 2,
       [](Inputs x) {
         checkListLength(x[0].shape()[0]);
         return makeList(unstack(x[0]), {x[0].dtype(), itemShapeIn(x[1])});
       }},
      {"TensorListGather", 3, [](Inputs x) { return gatherItems(x[0], x[1], itemShapeIn(x[2])); }},
      {"TensorListGetItem", 3, [](Inputs x) { return itemAt(x[0], x[1], itemShapeIn(x[2])); }},
      {"TensorListLength", 1, lengthOf},
      {"TensorListPopBack", 2, popBack, kPerShape, "output_handle tensor"},
      {"TensorListPushBack", 2, pushBack},
      {"TensorListResize", 2, resizeList},
      {"TensorListScatter TensorListScatterV2", {3, 4}, scatterToList},
      {"TensorListScatterIntoExistingList", 3, scatterIntoList},
      {"TensorListSetItem", 3, readSetItem},
      {"TensorListSplit", 3,
       [](Inputs x) {
         return makeList(split(x[0], integersIn(x[2])), {x[0].dtype(), itemShapeIn(x[1])});
       }},
      {"TensorListStack", 2,
       [](Inputs x) { return stackItems(listIn(x[0]).items, listIn(x[0]), itemShapeIn(x[1])); }},

      {"TensorArrayCloseV3", 1, [](Inputs x) { return x[0]; }},
      {"TensorArrayConcatV3", 2, [](Inputs x) { return concatItems(x[1], {}); }, kPerShape,
       "value lengths"},
      {"TensorArrayGatherV3", 3, readArrayGather},
      {"TensorArrayReadV3", 3, [](Inputs x) { return itemAt(x[2], x[1], {}); }},
      {"TensorArrayScatterV3", 4, scatterToArray},
      {"TensorArraySizeV3", 2, [](Inputs x) { return lengthOf(x[1]); }},
      {"TensorArraySplitV3", 4, splitToArray},
      {"TensorArrayV3", 1, readNewArray, kPerShape, "handle flow"},
      {"TensorArrayWriteV3", 4, writeToArray},
  };
}

}  // namespace weft::tfjs
