// A TensorFlow graph as a file describes it, whatever the file's encoding.
#pragma once

#include <weft/error.h>
#include <weft/tensor.h>

#include <map>

namespace weft::tfjs {

/// A node is well formed, but asks for something that Weft doesn't do.
struct Unsupported : Error {
  using Error::Error;
};

/// One value or a list of them.
struct Attribute {
  std::vector<double> numbers;     ///< Flags too.
  std::vector<std::string> texts;  ///< The names of functions too.
  std::optional<DType> dtype;      ///< Missing for one that no tensor has, such as a resource's.
  std::optional<Shape> shape;      ///< Missing if even the rank is unknown.
};

struct NodeDef {
  std::string name;
  std::string op;
  /// "node", "node:1" or, in a function, "node:output:1". Control inputs are "^node".
  std::vector<std::string> inputs = {};
  std::map<std::string, Attribute, std::less<>> attributes = {};
  Tensor value = {};  ///< That of a Const.

  // An attribute that is missing and has no fallback is an error.
  double number(std::string_view key, std::optional<double> fallback = {}) const;
  int64_t integer(std::string_view key, std::optional<int64_t> fallback = {}) const;
  int int32(std::string_view key, std::optional<int> fallback = {}) const;
  bool flag(std::string_view key, bool fallback = false) const;
  std::string text(std::string_view key, std::optional<std::string_view> fallback = {}) const;
  DType dtype(std::string_view key, std::optional<DType> fallback = {}) const;

  /// One of these lower-case words, however the file spells it. The first is the fallback.
  std::string word(std::string_view key, std::initializer_list<std::string_view> known) const;

  std::vector<int64_t> integers(std::string_view key) const;

  /// It is empty if the node lacks it.
  const Attribute& operator[](std::string_view key) const;

  /// As in "node 'sum' (AddV2)".
  std::string subject() const;
};

using NodeDefs = std::vector<NodeDef>;

/// Throws `Unsupported`.
[[noreturn]] void refuseAttribute(std::string_view key, std::string_view value);

std::string lowerCase(std::string text);

/// The name of the node that an input reads.
std::string_view nodeNameIn(std::string_view input);

/// The op of the nodes that stand for a function's parameters, each with its `index`.
inline constexpr std::string_view kParameterOp = "_Arg";

struct FunctionDef {
  NodeDefs nodes;
  std::vector<std::string> results;  ///< Written as a node's inputs are.
};

struct SignatureEntry {
  std::string key;
  std::string tensor;
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  /// The initializer's output and the model's input that have the same one are one table.
  std::optional<int64_t> resourceId;
};

struct GraphDef {
  NodeDefs nodes;
  std::map<std::string, FunctionDef, std::less<>> functions;
  std::vector<SignatureEntry> inputs;   ///< If there are none, the placeholders are.
  std::vector<SignatureEntry> outputs;  ///< If there are none, the nodes that no other reads are.
};

struct ModelDef {
  std::string format;
  GraphDef graph;
  GraphDef initializer;  ///< It runs once, and fills the tables.
};

}  // namespace weft::tfjs
