// Ops whose results' shapes only a run can give: a program's own kernels, and ops like `unique`.
// `compile` runs one on the values of the call that it traces, and goes on with the shapes it gave.
#pragma once

#include <weft/backend.h>

#include <map>

#include "backends/kernel.h"
#include "runtime/graph.h"

namespace weft::runtime {

struct Opaque {
  static constexpr ir::Schema kSchema{"Opaque", "compile", "...*?"};
  std::optional<ir::AnyOp> op;
  ir::ResultTypes results;  ///< As they were when it was traced.

  Opaque infer(ir::Types /*inputs*/) const { return *this; }

  /// It throws `ValuesNeeded` if the results are of other types now.
  Tensors run(const Tensors& inputs) const;
};

const KernelFactory& opaqueKernel();

/// Works out what a graph that is being traced gives in the call that it is traced for.
class Sampler {
 public:
  /// `inputs` gives the real value of each input that the graph has so far. Ops run on the backend
  /// that is current now.
  explicit Sampler(std::function<Tensors()> inputs);

  /// The op as a node that is about to be added to the graph.
  Opaque sample(const Graph& graph, ir::OpRef op, const ValueIds& operands);

 private:
  std::function<Tensors()> inputs_;
  Backend& backend_;
  std::map<ValueId, Tensor> known_;  ///< So that no opaque op is run again for a later one.
};

}  // namespace weft::runtime
