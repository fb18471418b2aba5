// Turning deferred nodes into one Program.
#pragma once

#include "eager/node.h"

namespace weft {

/// The program that computes some nodes of one size, as the graph stands now.
class Fusion {
 public:
  /// A deferred node that the program computes.
  struct FusedNode {
    NodePtr node;
    int value;  ///< Its instruction.
    int uses;   ///< As an operand within this program.
  };

  Fusion(Backend& backend, int64_t size);

  void addOutput(const NodePtr& node);

  Backend& backend() const { return *backend_; }
  const Program& program() const { return program_; }
  const std::vector<NodePtr>& inputs() const { return inputs_; }
  const std::vector<NodePtr>& outputs() const { return outputs_; }

  /// Operands stand before their consumers.
  const std::vector<FusedNode>& nodes() const { return nodes_; }

  /// Of the instructions that lead to these.
  Footprint footprint(std::span<const int> values) const;
  Footprint footprint() const { return footprint(program_.outputs); }

  /// Whether the two have a node or a large input in common, so that one pass would save work.
  bool overlaps(const Fusion& other) const;

  /// The names of its kernels, joined by '+'.
  std::string describe() const;

 private:
  int valueOf(const NodePtr& node, const Broadcast& broadcast);
  int inputValue(const NodePtr& node, const Broadcast& broadcast);
  int emit(const Instruction& instruction);

  Backend* backend_;
  Program program_;
  std::vector<NodePtr> inputs_;
  std::vector<NodePtr> outputs_;
  std::vector<FusedNode> nodes_;
};

}  // namespace weft
