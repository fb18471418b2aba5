// The messages of onnx.proto, as views of a file's bytes. One that holds others of any size keeps
// them unread, so that parsing never recurses.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace weft::onnx {

using Ints = std::vector<int64_t>;
using Names = std::vector<std::string_view>;
using Messages = std::vector<std::string_view>;

/// The version of each domain. The default domain is "".
using Opsets = std::map<std::string_view, int64_t>;

struct AttributeProto {
  /// As the file numbers them.
  enum class Kind : uint8_t {
    none = 0,
    real = 1,
    integer = 2,
    text = 3,
    tensor = 4,
    graph = 5,
    reals = 6,
    integers = 7,
    texts = 8,
    sparseTensor = 11,
    other,
  };

  explicit AttributeProto(std::string_view bytes);

  std::string_view name;
  std::string_view reference;  ///< In a function, the caller's attribute that it stands for.
  Kind kind = Kind::none;
  Ints integers;  ///< A single value is a list of one, in this and the next two.
  std::vector<float> reals;
  Names texts;
  std::string_view message;  ///< Of a tensor or a graph.
};

struct NodeProto {
  explicit NodeProto(std::string_view bytes);

  std::string_view name;
  std::string_view type;
  std::string_view domain;
  std::string_view overload;
  Names inputs;
  Names outputs;
  Messages attributes;
};

struct ValueInfoProto {
  explicit ValueInfoProto(std::string_view bytes);

  std::string_view name;
  int64_t elementType = 0;    ///< 0 unless it is a tensor, as which a shape may be known too.
  std::optional<Ints> shape;  ///< With -1 where a length varies.
  bool isOptional = false;
};

struct GraphProto {
  explicit GraphProto(std::string_view bytes);

  Messages nodes;
  Messages initializers;
  Messages sparseInitializers;
  Messages inputs;
  Messages outputs;
};

struct FunctionProto {
  explicit FunctionProto(std::string_view bytes);

  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  Names inputs;
  Names outputs;
  Messages defaults;  ///< Attributes.
  Messages nodes;
  Opsets opsets;
};

struct ModelProto {
  explicit ModelProto(std::string_view bytes);

  /// Whether the fields up to the graph are a model's.
  static bool begins(std::string_view bytes);

  std::string_view graph;
  Opsets opsets;
  Messages functions;
};

}  // namespace weft::onnx
