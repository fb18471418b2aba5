// A bound graph as a flat list of prepared kernels, and the memory that they read and write.
#pragma once

#include "runtime/executor/bound_value.h"
#include "runtime/executor/prepared_kernel.h"

namespace weft::runtime {

/// A run of elements. Values that differ only in shape share one.
struct Storage {
  enum class Kind : uint8_t {
    input,
    constant,
    arena,
    own,  ///< Allocated at each run: an output, strings, or what a kernel makes itself.
  };

  Kind kind;
  DType dtype;
  int64_t size;
  const BoundValue* constant = nullptr;
  int lastStep = -1;  ///< That reads it. For an output it is past them all.
  int whole = -1;     ///< The storage that it is a part of, if there is one.
  size_t offset = 0;  ///< In the arena.
};

/// A value of a bound graph.
struct Place {
  int storage = -1;  ///< Or -1 if it is left out, or its kernel doesn't read it.
  const ir::TensorType* type = nullptr;
};

struct Step {
  const PreparedKernel* prepared;
  const Graph::Node* source;  ///< The node that errors name. Nodes that are alike share a kernel.
  int firstInput;             ///< Among the operands.
  int inputCount;
  int firstOutput;  ///< Among the storages.
  int outputCount;
  size_t scratchOffset = 0;  ///< In the arena.
  bool isDropped = false;
  bool movesEachRun = false;  ///< Whether any of its storages is an input, or its own.
};

struct Steps {
  int add(const Storage& storage) {
    storages.push_back(storage);
    return static_cast<int>(storages.size()) - 1;
  }

  std::span<const Place> inputsOf(const Step& step) const {
    return std::span(operands).subspan(step.firstInput, step.inputCount);
  }
  std::span<Storage> outputsOf(const Step& step) {
    return std::span(storages).subspan(step.firstOutput, step.outputCount);
  }

  std::vector<Storage> storages;
  std::vector<Place> operands;  ///< The inputs of every step, end to end.
  std::vector<Step> list;
  std::vector<Place> outputs;
};

/// Drops the steps that nothing reads or that sharing memory does the work of, and gives each
/// value and each kernel's scratch memory a place in one arena, whose size it returns.
size_t planMemory(Steps& steps);

}  // namespace weft::runtime
