// Sequences, which are lists of tensors, and optionals, which are undefined tensors when empty.
#include "formats/onnx/ops/operands.h"
#include "runtime/objects.h"

namespace weft::onnx {
namespace {

const Tensors& sequenceIn(const Tensor& handle) {
  return runtime::objectAs<runtime::TensorList>("sequence", handle).items;
}

/// One of `places`, of which the last is the default, in a sequence of `length` tensors.
ptrdiff_t positionIn(const Tensor& given, int64_t length, int64_t places) {
  const int64_t position = given.defined() ? integerIn("position", given) : places - 1;
  if (position < -length || position >= places) {
    fail("position", "{} is outside a sequence of {} tensors", position, length);
  }
  return static_cast<ptrdiff_t>(position < 0 ? position + length : position);
}

Run sequenceConstruct(OpNode& /*node*/) {
  return [](Tensors& in) { return runtime::listOf(std::move(in)); };
}

Run sequenceEmpty(OpNode& node) {
  node.dtype("dtype");
  return sequenceConstruct(node);
}

Run sequenceAt(OpNode& /*node*/) {
  return [](Tensors& in) {
    const Tensors& items = sequenceIn(in[0]);
    return items[positionIn(in[1], std::ssize(items), std::ssize(items))];
  };
}

Run sequenceInsert(OpNode& /*node*/) {
  return [](Tensors& in) {
    const int64_t length = std::ssize(sequenceIn(in[0]));
    const ptrdiff_t position = positionIn(in[2], length, length + 1);
    if (runtime::objectIn(in[1]) != nullptr) fail("tensor", "a sequence can't hold another");
    Tensors items = runtime::takeItems("sequence", std::move(in[0]));
    items.insert(items.begin() + position, in[1]);
    return runtime::listOf(std::move(items));
  };
}

Run sequenceErase(OpNode& /*node*/) {
  return [](Tensors& in) {
    const int64_t length = std::ssize(sequenceIn(in[0]));
    const ptrdiff_t position = positionIn(in[1], length, length);
    Tensors items = runtime::takeItems("sequence", std::move(in[0]));
    items.erase(items.begin() + position);
    return runtime::listOf(std::move(items));
  };
}

Run sequenceLength(OpNode& /*node*/) {
  return [](Tensors& in) { return int64Scalar(std::ssize(sequenceIn(in[0]))); };
}

Run concatFromSequence(OpNode& node) {
  node.integer("axis");
  return [axis = node.axis("axis", 0), stacks = node.flag("new_axis")](Tensors& in) {
    return stacks ? stack(sequenceIn(in[0]), axis) : concat(sequenceIn(in[0]), axis);
  };
}

Run splitToSequence(OpNode& node) {
  return [axis = node.axis("axis", 0), keepsAxis = node.flag("keepdims", true)](Tensors& in) {
    const Tensor& x = in[0];
    if (!in[1].defined() && !keepsAxis) return runtime::listOf(unstack(x, axis));
    if (in[1].rank() == 1) return runtime::listOf(split(x, integersIn("split", in[1]), axis));
    const int64_t each = in[1].defined() ? integerIn("split", in[1]) : 1;
    if (each < 1) fail("split", "it must be positive, but is {}", each);
    const int64_t length = x.shape()[axisOf(x, axis)];
    Ints sizes(length / each, each);
    if (length % each > 0) sizes.push_back(length % each);
    return runtime::listOf(sizes.empty() ? Tensors() : split(x, sizes, axis));
  };
}

Run optionalOp(OpNode& node) {
  node.has("type");
  return [](Tensors& in) { return in[0]; };
}

Run optionalGetElement(OpNode& /*node*/) {
  return [](Tensors& in) {
    if (!in[0].defined()) fail("input", "the optional is empty");
    return in[0];
  };
}

Run optionalHasElement(OpNode& /*node*/) {
  return [](Tensors& in) { return scalar(in[0].defined()); };
}

}  // namespace

OpRows sequenceOps() {
  return {
      {"ConcatFromSequence", "m", kPerShape, concatFromSequence},
      {"Optional", "M", kAnyLengths, optionalOp},
      {"OptionalGetElement", "m", kAnyLengths, optionalGetElement},
      {"OptionalHasElement", "S", kAnyLengths, optionalHasElement},
      {"SequenceAt", "ms", kPerShape, sequenceAt},
      {"SequenceConstruct", "mm*", kPerShape, sequenceConstruct},
      {"SequenceEmpty", "", kPerShape, sequenceEmpty},
      {"SequenceErase", "mS", kPerShape, sequenceErase},
      {"SequenceInsert", "mmS", kPerShape, sequenceInsert},
      {"SequenceLength", "s", kPerShape, sequenceLength},
      {"SplitToSequence", "mS", kPerShape, splitToSequence},
  };
}

}  // namespace weft::onnx
