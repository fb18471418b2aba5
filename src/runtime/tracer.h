// Writing the ops of eager code into a graph, by running it on placeholders: tensors that have a
// dtype and a shape, but no elements.
#pragma once

#include <weft/error.h>

#include <map>

#include "eager/backends.h"
#include "eager/recording/recorder.h"
#include "runtime/constants.h"

namespace weft::runtime {

/// What was being traced can't be, without something that only a run would give.
struct ValuesNeeded : Error {
  explicit ValuesNeeded(
      std::string_view cause =
          "the function reads a tensor's values, as item and print do, but a trace has none")
      : Error("compile", cause) {}
};

class Sampler;

/// It traces what this thread does for as long as it lives. Ops on small constants still run.
class Tracer final : Recorder {
 public:
  /// With no sampler, an op whose shapes only a run can give throws `ValuesNeeded`.
  explicit Tracer(ConstantFolder& folder, Sampler* sampler = nullptr);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  static Tracer* current() { return static_cast<Tracer*>(Recorder::current()); }

  /// Adds an input that is `fixed` or `varying`.
  Tensor addInput(const ir::TensorType& type, Known known);

  /// Adds one that the graph doesn't read.
  void skipInput() { graph_.inputs.push_back(kNoValue); }

  /// Traces a node whose op is a `Call`. If that uses lengths that vary, it stays one node, which
  /// is traced whenever they change.
  Tensors call(const Graph::Node& node, Tensors inputs);

  /// A tensor that is no placeholder is a constant.
  Known knownOf(const Tensor& x) const;

  /// The elements of constants, which may be placeholders.
  Tensors evaluate(const Tensors& constants);

  /// Gives up the graph, which may have dead nodes.
  Graph finish(const Tensors& outputs);

 private:
  class Placeholder;

  bool recordOp(ir::OpRef op, TensorSpan inputs, Results& results) override;
  std::optional<Tensor> recordPrimitive(Op op, DType dtype, const Shape& shape, Operands operands,
                                        const std::shared_ptr<const UserFunction>& user) override;
  std::optional<Tensor> recordReduction(const ir::ReducePlan& plan, const Tensor& terms) override;

  const Placeholder* placeholderIn(const Tensor& x) const;
  bool isSmallConstant(const Tensor& x) const;
  bool varies(const Tensor& x) const;
  ValueId valueOf(const Tensor& x);
  Tensor placeholderFor(ValueId id);
  Results addNode(ir::OpRef op, TensorSpan inputs, const ir::ResultTypes& types);
  Results addOpaque(ir::OpRef op, TensorSpan inputs);
  Tensors addLateCall(const Graph::Node& node, const Tensors& inputs);

  ConstantFolder& folder_;
  Sampler* sampler_;
  Graph graph_;
  std::map<const Node*, ValueId> constants_;
  std::map<ValueId, Tensor> boundValues_;  ///< For the shapes that are being traced.
  std::shared_ptr<const Origin> origin_;
  size_t mostNodes_ = SIZE_MAX;
  /// Placeholders may outlive it, and then find null here.
  std::shared_ptr<Tracer*> self_ = std::make_shared<Tracer*>(this);
  BackendScope onCpu_{cpuBackend()};
  Recorder::Scope scope_{this};
};

/// An input of a call that is traced alone: known elements, or else only a type.
struct Argument {
  const ir::TensorType* type;  ///< Null if it is left out.
  const Tensor* elements;      ///< Null unless they are known.
};

/// The graph of one `Call` for one set of shapes. Its constant outputs have their elements.
Graph expand(const Call& call, std::span<const Argument> arguments, ConstantFolder& folder);

}  // namespace weft::runtime
