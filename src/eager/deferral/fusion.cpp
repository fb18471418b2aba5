#include "eager/deferral/fusion.h"

#include <algorithm>

namespace weft {

Fusion::Fusion(Backend& backend, int64_t size) : backend_(&backend) {
  constexpr size_t kTypical = 8;
  program_.size = size;
  program_.code.reserve(2 * kTypical);
  program_.inputs.reserve(kTypical);
  inputs_.reserve(kTypical);
  nodes_.reserve(kTypical);
}

void Fusion::addOutput(const NodePtr& node) {
  program_.outputs.push_back(valueOf(node, {}));
  outputs_.push_back(node);
}

int Fusion::valueOf(const NodePtr& node, const Broadcast& broadcast) {
  const auto expression = node->expression();
  if (!expression || expression->job) return inputValue(node, broadcast);
  const auto known = std::ranges::find(nodes_, node, &FusedNode::node);
  if (known != nodes_.end()) return known->value;

  Instruction instruction{expression->op, node->dtype(), {-1, -1, -1}};
  for (int i = 0; i < kMaxOperands && expression->operands[i].node; ++i) {
    const Operand& operand = expression->operands[i];
    instruction.args[i] = valueOf(operand.node, operand.broadcast);
    const auto fused = std::ranges::find(nodes_, operand.node, &FusedNode::node);
    if (fused != nodes_.end()) ++fused->uses;
  }
  if (expression->user) program_.user = expression->user;

  // A cast that changes nothing only carries a broadcast.
  const bool isCopy =
      instruction.op == Op::cast && program_.code[instruction.args[0]].dtype == instruction.dtype;
  const int value = isCopy ? instruction.args[0] : emit(instruction);
  nodes_.push_back({node, value, 0});
  return value;
}

int Fusion::inputValue(const NodePtr& node, const Broadcast& broadcast) {
  size_t index = 0;
  while (index < inputs_.size() &&
         (inputs_[index] != node || program_.inputs[index] != broadcast)) {
    ++index;
  }
  if (index == inputs_.size()) {
    inputs_.push_back(node);
    program_.inputs.push_back(broadcast);
  }
  return emit({Op::input, node->dtype(), {static_cast<int>(index), -1, -1}});
}

/// An instruction that is already there is not repeated: gradients often write one twice.
int Fusion::emit(const Instruction& instruction) {
  const auto value = std::ranges::find(program_.code, instruction) - program_.code.begin();
  if (value == std::ssize(program_.code)) program_.code.push_back(instruction);
  return static_cast<int>(value);
}

Footprint Fusion::footprint(std::span<const int> values) const {
  std::vector<bool> needed(program_.code.size());
  for (const int value : values) needed[value] = true;
  Footprint total;
  for (size_t value = needed.size(); value-- > 0;) {
    if (!needed[value]) continue;
    const Instruction& instruction = program_.code[value];
    if (instruction.op == Op::input) {
      const Node& input = *inputs_[instruction.args[0]];
      total.inputs += input.isHostScalar() ? 0 : 1;
      total.bytes += input.bytes();
      continue;
    }
    total.ops += 1;
    total.cost += opInfo(instruction.op).cost;
    for (const int arg : instruction.args) {
      if (arg >= 0) needed[arg] = true;
    }
  }
  return total;
}

bool Fusion::overlaps(const Fusion& other) const {
  const auto sharesInput = [&](const NodePtr& input) {
    return input->size() == program_.size && std::ranges::count(other.inputs_, input) > 0;
  };
  const auto sharesNode = [&](const FusedNode& fused) {
    return std::ranges::count(other.nodes_, fused.node, &FusedNode::node) > 0;
  };
  return std::ranges::any_of(inputs_, sharesInput) || std::ranges::any_of(nodes_, sharesNode);
}

std::string Fusion::describe() const {
  std::string names;
  for (const Instruction& instruction : program_.code) {
    if (instruction.op == Op::input) continue;
    if (!names.empty()) names += '+';
    names += instruction.op == Op::user ? program_.user->name : opInfo(instruction.op).kernel;
  }
  return names;
}

}  // namespace weft
