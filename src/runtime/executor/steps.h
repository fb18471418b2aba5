// A bound graph as a flat list of prepared kernels, and the memory that they read and write.
#pragma once

#include "backends/kernel.h"
#include "runtime/graph.h"

namespace weft::runtime {

/// A run of elements. Values that differ only in shape share one.
struct Storage {
  enum class Kind : uint8_t {
    given,  ///< An input or a constant.
    arena,
    own,  ///< Allocated at each run: an output, strings, or what a kernel makes itself.
  };

  Kind kind;
  DType dtype;
  int64_t size;
  const Tensor* constant = nullptr;
  int lastStep = -1;  ///< That reads it. For an output it is past them all.
  size_t offset = 0;  ///< In the arena.
};

/// A value of a bound graph.
struct Place {
  int storage = -1;  ///< Or -1 if it is left out.
  const ir::TensorType* type = nullptr;
};

struct Step {
  const Kernel* kernel;
  const Graph::Node* node;
  SmallVector<Place, 4> inputs;
  SmallVector<int, 2> outputs;
  size_t scratchOffset = 0;  ///< In the arena.
};

struct Steps {
  int add(const Storage& storage) {
    storages.push_back(storage);
    return static_cast<int>(storages.size()) - 1;
  }

  std::vector<Storage> storages;
  std::vector<Step> list;
  std::vector<Place> inputs;
  std::vector<Place> outputs;
};

/// Drops the steps that nothing reads, and gives each value and each kernel's scratch memory a
/// place in one arena, whose size it returns.
size_t planMemory(Steps& steps);

}  // namespace weft::runtime
