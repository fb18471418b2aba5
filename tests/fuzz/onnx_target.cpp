// An input is an ONNX file. As a tree, a message is a list of fields, each under its number and
// type.
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "fuzz/run_model.h"
#include "fuzz/tree_mutator.h"

namespace weft::fuzz {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

Tree fieldsIn(std::string_view bytes, int depth) try {
  Tree fields = Tree::array();
  const char* next = bytes.data();
  const char* const end = next + bytes.size();
  while (next != end) {
    const uint64_t key = protozero::decode_varint(&next, end);
    const uint64_t type = key % 8;
    const bool isFixed = type == kFixed32 || type == kFixed64;
    if (key < 8 || (!isFixed && type != kVarint && type != kBytes)) return nullptr;
    const uint64_t number = !isFixed           ? protozero::decode_varint(&next, end)
                            : type == kFixed32 ? 4
                                               : 8;
    Tree& value = fields.emplace_back()[std::to_string(key)] = static_cast<int64_t>(number);
    if (type == kVarint) continue;
    if (number > static_cast<uint64_t>(end - next)) return nullptr;
    const std::string_view inner(std::exchange(next, next + number), number);
    value = isFixed || depth == 32 ? Tree() : fieldsIn(inner, depth + 1);
    if (value.is_null()) value = inner;
  }
  return fields;
} catch (const protozero::exception&) {
  return nullptr;
}

}  // namespace

Tree decode(std::string_view bytes) { return fieldsIn(bytes, 0); }

std::string encode(const Tree& tree) {
  if (tree.is_string()) return tree;
  std::string bytes;
  if (!tree.is_array()) return bytes;
  for (const Tree& field : tree) {
    if (!field.is_object()) continue;
    for (const auto& [name, value] : field.items()) {
      const uint64_t key = std::stoull(name);
      const std::string inner = encode(value);
      protozero::add_varint_to_buffer(&bytes, key);
      if (key % 8 == kVarint) {
        protozero::add_varint_to_buffer(&bytes,
                                        value.is_number_integer() ? value.get<int64_t>() : 1);
      }
      if (key % 8 == kBytes) protozero::add_varint_to_buffer(&bytes, inner.size());
      bytes += inner;
    }
  }
  return bytes;
}

void consume(std::string_view bytes) {
  const Model model = loadModel(std::as_bytes(std::span(bytes)));
  // Two shapes, so that a plan for any lengths is made too.
  for (const int64_t length : {5, 8}) {
    NamedTensors inputs;
    for (const ValueInfo& input : model.inputs()) {
      Shape shape = input.shape.value_or(Shape{2, 2, -1});
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] < 0) shape[axis] = length;
      }
      if (shape.elements() > kMostInputElements) return;
      inputs.push_back({input.name, ones(shape, input.dtype.value_or(DType::float32))});
    }
    runModel(model, inputs);
  }
}

}  // namespace weft::fuzz
