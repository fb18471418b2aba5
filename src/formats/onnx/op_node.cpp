#include "formats/onnx/op_node.h"

namespace weft::onnx {

using AttributeKind = AttributeProto::Kind;

Tensors Subgraph::operator()(Tensors arguments, const Tensors& nodeInputs) const {
  const auto captures = std::span(nodeInputs).subspan(firstCapture, captureCount);
  arguments.insert(arguments.end(), captures.begin(), captures.end());
  return (*function)(std::move(arguments));
}

const OpNode::Attribute* OpNode::find(std::string_view name) {
  const auto found = std::ranges::find(attributes_, name, &Attribute::name);
  if (found == attributes_.end()) return nullptr;
  isRead_[found - attributes_.begin()] = true;
  return &*found;
}

const OpNode::Attribute* OpNode::find(std::string_view name, AttributeKind kind, bool isRequired) {
  const Attribute* found = find(name);
  if (found == nullptr && isRequired) fail("attributes", "'{}' is missing", name);
  if (found != nullptr && found->kind != kind) fail("attributes", "'{}' has the wrong type", name);
  return found;
}

bool OpNode::has(std::string_view name) { return find(name) != nullptr; }

int64_t OpNode::integer(std::string_view name) {
  return find(name, AttributeKind::integer, true)->integers[0];
}

int64_t OpNode::integer(std::string_view name, int64_t otherwise) {
  return has(name) ? integer(name) : otherwise;
}

int64_t OpNode::count(std::string_view name, int64_t least, std::optional<int64_t> otherwise) {
  if (otherwise && !has(name)) return *otherwise;
  const int64_t value = integer(name);
  if (value < least || value > INT32_MAX) {
    fail("attributes", "'{}' must be from {} to 2^31 - 1, but is {}", name, least, value);
  }
  return value;
}

int OpNode::axis(std::string_view name, int otherwise) {
  const int64_t value = integer(name, otherwise);
  if (value < -kMaxRank - 1 || value > kMaxRank) {
    fail("attributes", "'{}' is {}, but no tensor has that axis", name, value);
  }
  return static_cast<int>(value);
}

bool OpNode::flag(std::string_view name, bool otherwise) { return integer(name, otherwise) != 0; }

double OpNode::real(std::string_view name, float otherwise) {
  const Attribute* found = find(name, AttributeKind::real);
  return found != nullptr ? found->reals[0] : otherwise;
}

std::string OpNode::text(std::string_view name, std::optional<std::string_view> otherwise) {
  const Attribute* found = find(name, AttributeKind::text, !otherwise);
  return std::string(found != nullptr ? found->texts[0] : *otherwise);
}

int OpNode::choice(std::string_view name, std::initializer_list<std::string_view> options) {
  const std::string given = text(name, *options.begin());
  const auto* const found = std::ranges::find(options, given);
  if (found == options.end()) refuse("{} '{}' is not supported", name, given);
  return static_cast<int>(found - options.begin());
}

std::optional<Ints> OpNode::integers(std::string_view name) {
  return has(name) ? std::optional(requiredIntegers(name)) : std::nullopt;
}

Ints OpNode::requiredIntegers(std::string_view name) {
  return find(name, AttributeKind::integers, true)->integers;
}

std::optional<std::vector<float>> OpNode::reals(std::string_view name) {
  const Attribute* found = find(name, AttributeKind::reals);
  return found != nullptr ? std::optional(found->reals) : std::nullopt;
}

std::vector<std::string> OpNode::texts(std::string_view name) {
  const Attribute* found = find(name, AttributeKind::texts);
  if (found == nullptr) return {};
  return {found->texts.begin(), found->texts.end()};
}

StoredTensor OpNode::tensor(std::string_view name) {
  const Attribute* found = find(name);
  if (found == nullptr) return {};
  const bool isSparse = found->kind == AttributeKind::sparseTensor;
  return reader_.read((isSparse ? found : find(name, AttributeKind::tensor))->message, isSparse);
}

const Subgraph& OpNode::subgraph(std::string_view name) {
  find(name, AttributeKind::graph, true);
  return subgraphs.at(name);
}

std::optional<DType> OpNode::dtype(std::string_view name) {
  if (!has(name)) return std::nullopt;
  const ElementType& type = elementTypeNumbered(integer(name));
  if (type.isEmulated()) refuse("{} {} is not supported", name, type.name);
  return type.dtype;
}

void OpNode::only(std::string_view name, int64_t value) {
  if (integer(name, value) != value) refuse("{} {} is not supported", name, integer(name));
}

const ElementType* OpNode::emulatedInput(size_t index) {
  if (index >= inputs.size()) return nullptr;
  inputs[index].isTypeKnownToOp = true;
  return inputs[index].emulated;
}

void OpNode::refuseUnread() const {
  for (size_t i = 0; i < attributes_.size(); ++i) {
    const std::string_view name = attributes_[i].name;
    // Before opset 6 this said which inputs' memory an op may reuse.
    if (isRead_[i] || (opset < 6 && name == "consumed_inputs")) continue;
    refuse("the attribute '{}' is not supported", name);
  }
}

}  // namespace weft::onnx
