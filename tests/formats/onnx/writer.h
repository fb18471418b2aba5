// Small ONNX files, written field by field as onnx.proto numbers them.
#pragma once

#include <weft/model.h>

#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

namespace weft::test::onnx {

using Texts = std::vector<std::string>;
using Longs = std::vector<int64_t>;

inline constexpr int kFloat = 1;
inline constexpr int kUint8 = 2;
inline constexpr int kInt32 = 6;
inline constexpr int kInt64 = 7;
inline constexpr int kBool = 9;
inline constexpr int kFloat16 = 10;

/// Fields, end to end, are a message.
inline std::string field(uint32_t tag, const std::string& bytes) {
  std::string out;
  protozero::pbf_writer(out).add_bytes(tag, bytes);
  return out;
}

inline std::string number(uint32_t tag, int64_t value) {
  std::string out;
  protozero::pbf_writer(out).add_int64(tag, value);
  return out;
}

inline std::string fields(uint32_t tag, const Texts& list) {
  std::string out;
  for (const std::string& each : list) out += field(tag, each);
  return out;
}

inline std::string numbers(uint32_t tag, const Longs& list) {
  std::string out;
  for (const int64_t each : list) out += number(tag, each);
  return out;
}

inline std::string bytesOf(const std::vector<float>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

/// A tensor, but for its data.
inline std::string header(const std::string& name, int type, const Longs& shape) {
  return numbers(1, shape) + number(2, type) + field(8, name);
}

inline std::string floats(const std::string& name, const Longs& shape,
                          const std::vector<float>& values) {
  return header(name, kFloat, shape) + field(9, bytesOf(values));
}

inline std::string longs(const std::string& name, const Longs& shape, const Longs& values) {
  return header(name, kInt64, shape) + numbers(7, values);
}

inline std::string integerAttribute(const std::string& name, int64_t value) {
  return field(1, name) + number(3, value) + number(20, 2);
}

inline std::string textAttribute(const std::string& name, const std::string& value) {
  return field(1, name) + field(4, value) + number(20, 3);
}

inline std::string tensorAttribute(const std::string& name, const std::string& tensor) {
  return field(1, name) + field(5, tensor) + number(20, 4);
}

inline std::string graphAttribute(const std::string& name, const std::string& graph) {
  return field(1, name) + field(6, graph) + number(20, 5);
}

inline std::string listAttribute(const std::string& name, const Longs& values) {
  return field(1, name) + numbers(8, values) + number(20, 7);
}

/// A type such as "local.Twice" has a domain.
inline std::string node(const std::string& type, const Texts& inputs, const Texts& outputs,
                        const Texts& attributes = {}) {
  const size_t dot = type.rfind('.');
  return fields(1, inputs) + fields(2, outputs) + field(4, type.substr(dot + 1)) +
         fields(5, attributes) + (dot != std::string::npos ? field(7, type.substr(0, dot)) : "");
}

/// Its inputs and outputs have no declared types.
inline std::string graph(const Texts& inputs, const Texts& outputs, const Texts& nodes,
                         const Texts& initializers = {}) {
  std::string out = fields(1, nodes) + fields(5, initializers);
  for (const std::string& name : inputs) out += field(11, field(1, name));
  for (const std::string& name : outputs) out += field(12, field(1, name));
  return out;
}

/// From "x" to "y", in the domain "local".
inline std::string function(const std::string& name, const Texts& nodes) {
  return field(1, name) + field(4, "x") + field(5, "y") + fields(7, nodes) + field(10, "local");
}

inline std::string model(const std::string& graph, const Texts& functions = {}, int opset = 21) {
  return number(1, 10) + field(7, graph) + fields(25, functions) + field(8, number(2, opset));
}

/// One with these nodes from "x" to "y".
inline std::string chain(const Texts& nodes, const Texts& initializers = {}) {
  return model(graph({"x"}, {"y"}, nodes, initializers));
}

inline Model load(const std::string& bytes) { return loadModel(std::as_bytes(std::span(bytes))); }

}  // namespace weft::test::onnx
