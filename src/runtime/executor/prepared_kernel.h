#pragma once

#include "backends/kernel.h"
#include "base/memory/allocator.h"
#include "runtime/graph.h"

namespace weft::runtime {

/// A node's kernel for some inputs, with what the memory plan needs to know of it.
class PreparedKernel {
 public:
  /// The memory that its result can share with its inputs.
  enum class Sharing : uint8_t {
    none,
    inPlace,  ///< It may be written over an input of its size.
    part,     ///< It is one run of the first input's elements, from `partOffset` on.
    join,     ///< It is the inputs, end to end.
  };

  /// The node must outlive it. It throws `ValuesNeeded` if the kernel doesn't take these inputs.
  PreparedKernel(const Graph::Node& node, ir::Types types, Constants constants);
  PreparedKernel(const PreparedKernel&) = delete;
  PreparedKernel& operator=(const PreparedKernel&) = delete;
  ~PreparedKernel() { kernel_->~Kernel(); }

  const Kernel& kernel() const { return *kernel_; }
  const Graph::Node& node() const { return node_; }
  Sharing sharing() const { return sharing_; }
  int64_t partOffset() const { return partOffset_; }

 private:
  void findSharing(ir::Types types);

  const Graph::Node& node_;
  const KernelFactory& factory_;
  Scratch memory_;
  const Kernel* kernel_ = nullptr;
  Sharing sharing_ = Sharing::none;
  int64_t partOffset_ = 0;
};

}  // namespace weft::runtime
