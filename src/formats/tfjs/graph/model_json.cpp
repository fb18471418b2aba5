#include "formats/tfjs/graph/model_json.h"

#include <fmt/format.h>

#include <charconv>

#include "base/fail.h"
#include "formats/json/json.h"
#include "formats/tfjs/ordered_json.h"

namespace weft::tfjs {
namespace {

using Json = manifest::OrderedJson;
using WeightsByName = std::map<std::string_view, const Tensor*>;

/// Null if it is missing, as protocol buffers leave out whatever has its default value.
const Json& member(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found != object.end() ? *found : kNull;
}

const Json::array_t& listIn(const Json& object, const char* key) {
  static const Json::array_t kEmpty;
  const Json& list = member(object, key);
  if (!list.is_null() && !list.is_array()) fail(key, "it must be an array");
  return list.is_null() ? kEmpty : list.get_ref<const Json::array_t&>();
}

const Json::object_t& membersIn(const Json& object, const char* key) {
  static const Json::object_t kEmpty{};
  const Json& members = member(object, key);
  if (!members.is_null() && !members.is_object()) fail(key, "it must be an object");
  return members.is_null() ? kEmpty : members.get_ref<const Json::object_t&>();
}

const std::string& textOf(const Json& value, std::string_view what) {
  if (!value.is_string()) fail(what, "it must be a string");
  return value.get_ref<const std::string&>();
}

const std::string& textIn(const Json& object, const char* key) {
  return textOf(member(object, key), key);
}

/// Numbers of 64 bits, and those that aren't finite, are written as strings.
double numberOf(const Json& value) {
  if (value.is_null()) return 0;
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (value.is_number()) return value.get<double>();
  const std::string& text = textOf(value, "a number");
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("a number", "'{:.40}' is none", text);
  }
  return number;
}

/// From base64 or, in old files, a list of numbers.
std::string bytesOf(const Json& value) {
  std::string bytes;
  if (value.is_array()) {
    for (const Json& each : value)
      bytes += static_cast<char>(detail::saturate<uint8_t>(numberOf(each)));
    return bytes;
  }
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  unsigned bits = 0;
  int count = 0;
  const std::string& text = textOf(value, "base64");
  for (const char c : std::string_view(text).substr(0, text.find_last_not_of('=') + 1)) {
    const size_t digit = kDigits.find(c);
    if (digit == std::string_view::npos) fail("base64", "'{:.40}' is not written in it", text);
    bits = (bits & 0xFF) << 6 | static_cast<unsigned>(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count & 0xFF);
  }
  return bytes;
}

std::optional<DType> dtypeOf(const Json& value) {
  struct Row {
    int number;
    std::string_view name;
    DType dtype;
  };
  using enum DType;
  static constexpr Row kRows[] = {
      {1, "DT_FLOAT", float32},         {2, "DT_DOUBLE", float32}, {3, "DT_INT32", int32},
      {4, "DT_UINT8", int32},           {5, "DT_INT16", int32},    {6, "DT_INT8", int32},
      {7, "DT_STRING", string},         {9, "DT_INT64", int32},    {10, "DT_BOOL", boolean},
      {8, "DT_COMPLEX64", complex64},   {17, "DT_UINT16", int32},  {14, "DT_BFLOAT16", float32},
      {18, "DT_COMPLEX128", complex64}, {19, "DT_HALF", float32}};
  for (const Row& row : kRows) {
    if (value.is_string() ? textOf(value, "dtype") == row.name : numberOf(value) == row.number) {
      return row.dtype;
    }
  }
  return std::nullopt;
}

std::optional<Shape> shapeOf(const Json& value) {
  if (value.is_null() || numberOf(member(value, "unknownRank")) != 0) return std::nullopt;
  Shape shape;
  for (const Json& axis : listIn(value, "dim")) {
    shape.append(std::max<int64_t>(detail::saturate<int64_t>(numberOf(member(axis, "size"))), -1));
  }
  return shape;
}

void addToAttribute(Attribute& attribute, std::string_view kind, const Json& value) {
  if (value.is_null()) return;
  if (kind == "i" || kind == "f" || kind == "b") attribute.numbers.push_back(numberOf(value));
  if (kind == "s") attribute.texts.push_back(bytesOf(value));
  if (kind == "func") attribute.texts.push_back(textIn(value, "name"));
  if (kind == "type") attribute.dtype = dtypeOf(value);
  if (kind == "shape") attribute.shape = shapeOf(value);
}

Attribute attributeOf(const std::string& key, const Json& value) try {
  if (!value.is_object()) fail("its value", "it must be an object");
  Attribute attribute;
  for (const auto& [kind, one] : value.get_ref<const Json::object_t&>()) {
    addToAttribute(attribute, kind, one);
  }
  for (const auto& [kind, list] : membersIn(value, "list")) {
    for (const Json& each : list) addToAttribute(attribute, kind, each);
  }
  return attribute;
} catch (const Error& error) {
  throw Error(fmt::format("attribute '{}'", key), error.what());
}

NodeDef nodeOf(const Json& value, const WeightsByName& weights) {
  NodeDef node{textOf(member(value, "name"), "a node's name"), "of no op"};
  try {
    node.op = textIn(value, "op");
    for (const Json& input : listIn(value, "input")) node.inputs.push_back(textOf(input, "input"));
    if (node.op == "Const") {
      if (const auto found = weights.find(node.name); found != weights.end()) {
        node.value = *found->second;
      }
      return node;
    }
    for (const auto& [key, attribute] : membersIn(value, "attr")) {
      // TensorFlow's notes to itself.
      if (!key.starts_with('_')) node.attributes[key] = attributeOf(key, attribute);
    }
  } catch (const Error& error) {
    throw Error(node.subject(), error.what());
  }
  return node;
}

FunctionDef functionOf(const Json& value, const WeightsByName& weights) {
  FunctionDef function;
  const Json& signature = member(value, "signature");
  for (const Json& parameter : listIn(signature, "inputArg")) {
    NodeDef node{textIn(parameter, "name"), std::string(kParameterOp)};
    node.attributes["index"].numbers.push_back(static_cast<double>(function.nodes.size()));
    function.nodes.push_back(std::move(node));
  }
  for (const Json& node : listIn(value, "nodeDef")) function.nodes.push_back(nodeOf(node, weights));
  std::map<std::string, std::string> returned;
  for (const auto& [name, tensor] : membersIn(value, "ret")) returned[name] = textOf(tensor, "ret");
  for (const Json& result : listIn(signature, "outputArg")) {
    const std::string& name = textIn(result, "name");
    if (!returned.contains(name)) fail("ret", "it lacks the output '{}'", name);
    function.results.push_back(returned[name]);
  }
  return function;
}

std::vector<SignatureEntry> entriesIn(const Json& signature, const char* side) try {
  std::vector<SignatureEntry> entries;
  for (const auto& [key, value] : membersIn(signature, side)) {
    entries.push_back({key, textIn(value, "name"), dtypeOf(member(value, "dtype")),
                       shapeOf(member(value, "tensorShape"))});
    if (const Json& id = member(value, "resourceId"); !id.is_null()) {
      entries.back().resourceId = detail::saturate<int64_t>(numberOf(id));
    }
  }
  return entries;
} catch (const Error& error) {
  throw Error(fmt::format("the signature's {}", side), error.what());
}

GraphDef graphOf(const Json& topology, const Json& signature, const WeightsByName& weights) {
  GraphDef graph{.inputs = entriesIn(signature, "inputs"),
                 .outputs = entriesIn(signature, "outputs")};
  for (const Json& node : listIn(topology, "node")) graph.nodes.push_back(nodeOf(node, weights));
  for (const Json& function : listIn(member(topology, "library"), "function")) {
    const std::string& name =
        textOf(member(member(function, "signature"), "name"), "a function's name");
    try {
      graph.functions[name] = functionOf(function, weights);
    } catch (const Error& error) {
      throw Error(fmt::format("function '{}'", name), error.what());
    }
  }
  return graph;
}

bool isLayersModel(const Json& topology) {
  return std::ranges::any_of(std::array{"model_config", "class_name", "className"},
                             [&](const char* key) { return topology.contains(key); });
}

}  // namespace

ModelDef parseModelJson(std::string_view text, const NamedTensors& weights,
                        std::string_view source) {
  const Json whole = manifest::parseOrdered(text, source);
  const Json& topology = member(whole, "modelTopology");
  if (isLayersModel(topology)) {
    fail(source,
         "it is a tfjs layers model, and only graph models can be loaded here: convert it with "
         "tensorflowjs_converter, or load it under Node with tf.loadLayersModel");
  }
  if (!member(topology, "node").is_array()) {
    fail(source, "it is no tfjs graph model: it has no modelTopology with a list of nodes");
  }
  WeightsByName byName;
  for (const auto& [name, weight] : weights) byName[name] = &weight;
  const Json& older = member(member(whole, "userDefinedMetadata"), "signature");
  try {
    return {
        "tfjs graph model",
        graphOf(topology, older.is_null() ? member(whole, "signature") : older, byName),
        graphOf(member(whole, "modelInitializer"), member(whole, "initializerSignature"), byName)};
  } catch (const Error& error) {
    throw Error(source, error.what());
  }
}

}  // namespace weft::tfjs
