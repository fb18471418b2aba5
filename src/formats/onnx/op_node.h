// A node of a file, as the row of its op sees it.
#pragma once

#include "formats/onnx/file/messages.h"
#include "formats/onnx/file/tensor_reader.h"
#include "runtime/function.h"

namespace weft::onnx {

/// The graph in an attribute. What it reads from the graphs around it comes after the node's own
/// inputs.
struct Subgraph {
  /// `nodeInputs` are all those that the node was given.
  Tensors operator()(Tensors arguments, const Tensors& nodeInputs) const;

  size_t inputCount() const { return function->graph().inputs.size() - captureCount; }
  size_t outputCount() const { return declaredOutputs.size(); }

  std::shared_ptr<const runtime::Function> function;
  size_t firstCapture = 0;
  size_t captureCount = 0;
  /// An empty tensor of the dtype and shape that the file gives each output, as far as it does,
  /// under a first axis of length 0.
  Tensors declaredOutputs;
};

/// It notes what is asked of it, so that nothing in a file is ignored by mistake.
class OpNode {
 public:
  using Attribute = AttributeProto;

  struct Input {
    bool isGiven = false;
    const ElementType* emulated = nullptr;
    bool isTypeKnownToOp = false;
  };

  OpNode(std::span<const Attribute> attributes, TensorReader& reader)
      : attributes_(attributes), isRead_(attributes.size()), reader_(reader) {}

  /// Asking this counts as reading the attribute.
  bool has(std::string_view name);
  int64_t integer(std::string_view name);
  int64_t integer(std::string_view name, int64_t otherwise);
  /// An integer that must be from `least` to 2^31 - 1.
  int64_t count(std::string_view name, int64_t least, std::optional<int64_t> otherwise = {});
  int axis(std::string_view name, int otherwise);
  bool flag(std::string_view name, bool otherwise = false);
  double real(std::string_view name, float otherwise);
  std::string text(std::string_view name, std::optional<std::string_view> otherwise = {});
  /// A text that must be one of these, and is the first by default. It gives the place of that.
  int choice(std::string_view name, std::initializer_list<std::string_view> options);
  std::optional<Ints> integers(std::string_view name);
  Ints requiredIntegers(std::string_view name);
  std::optional<std::vector<float>> reals(std::string_view name);
  std::vector<std::string> texts(std::string_view name);
  /// Its tensor is undefined if there is no such attribute.
  StoredTensor tensor(std::string_view name);
  const Subgraph& subgraph(std::string_view name);
  /// The element type that an attribute numbers, which must have a dtype of its own.
  std::optional<DType> dtype(std::string_view name);

  /// Refuses an attribute that has another value than this.
  void only(std::string_view name, int64_t value);

  bool hasInput(size_t index) const { return index < inputs.size() && inputs[index].isGiven; }
  bool hasOutput(size_t index) const { return index < outputs.size() && outputs[index]; }

  /// Null unless the input's type is emulated. Such an input is refused if the op neither asks
  /// this nor only moves it.
  const ElementType* emulatedInput(size_t index);

  /// Refuses the first attribute that nothing has asked for.
  void refuseUnread() const;

  int64_t opset = 0;
  std::vector<Input> inputs;
  std::vector<bool> outputs;  ///< Whether each has a name.
  std::map<std::string_view, Subgraph> subgraphs;
  /// A row may set it. By default it is that of a moved input.
  std::optional<const ElementType*> outputType;

 private:
  const Attribute* find(std::string_view name);
  const Attribute* find(std::string_view name, Attribute::Kind kind, bool isRequired = false);

  std::span<const Attribute> attributes_;
  std::vector<bool> isRead_;
  TensorReader& reader_;
};

}  // namespace weft::onnx
