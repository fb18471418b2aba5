// How an imported graph runs for some kind of inputs. As much of it as can be is traced. The nodes
// at which the trace stopped then run eagerly, and what follows them is a function of its own.
#pragma once

#include "runtime/executable.h"
#include "runtime/function.h"

namespace weft::runtime {

/// What a plan takes one input to be.
struct Parameter {
  enum class Kind : uint8_t { absent, object, fixed, varying };

  /// Whether it differs from what `x` would give in its lengths at most.
  bool resembles(const Tensor& x) const;
  bool accepts(const Tensor& x) const;
  static Parameter of(const Tensor& x);

  Kind kind;
  ir::TensorType type;
};

class Plan {
 public:
  /// For the current backend. The graph has no variables.
  Plan(const Graph& graph, std::vector<Parameter> parameters, const Tensors& inputs,
       const Stage& stage);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  const Backend& backend() const { return backend_; }

  /// Nothing if it doesn't hold for these inputs after all, and then they are left as they were.
  std::optional<Tensors> run(Tensors& inputs) const;

  /// Those of each stage that has run.
  void addGraphsTo(std::vector<Graph>& graphs) const;

 private:
  class Tracing;

  std::vector<Parameter> parameters_;
  const Backend& backend_;
  std::shared_ptr<ConstantFolder> folder_;
  std::optional<Executable> traced_;
  std::vector<size_t> passedInputs_;  ///< They follow the traced outputs, as inputs of `eager_`.
  Graph eager_;
  std::unique_ptr<const Function> rest_;  ///< Null if `eager_` gives the outputs.
};

}  // namespace weft::runtime
