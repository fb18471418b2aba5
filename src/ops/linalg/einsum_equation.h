// Reading an equation of `einsum`, and checking it against its inputs.
#pragma once

#include <weft/tensor.h>

#include <string>
#include <vector>

namespace weft::ops {

/// A label for each axis. Those that "..." stands for have labels that no equation can spell.
struct EinsumEquation {
  /// Throws unless it fits these inputs.
  EinsumEquation(std::string text, std::span<const Tensor> tensors);

  std::vector<std::string> inputs;
  std::string result;
  std::vector<Shape> shapes;  ///< Of the inputs, once the axes of "..." are broadcast.
};

inline bool hasLabel(std::string_view labels, char label) {
  return labels.find(label) != std::string_view::npos;
}

}  // namespace weft::ops
