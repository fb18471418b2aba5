#include "runtime/opaque.h"

#include <fmt/format.h>
#include <weft/create.h>

#include "backends/cpu/backend.h"
#include "eager/apply.h"
#include "eager/recording/tape.h"
#include "runtime/interpreter.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

Arrays runOpaque(const Opaque& opaque, Inputs inputs) {
  // A program's kernel may keep its inputs, and these are only lent.
  Tensors copies;
  for (const Array& x : inputs) {
    const bool isAbsent = x.buffer == ir::absentArray().buffer;
    copies.push_back(isAbsent ? Tensor() : tensor(x.buffer->download(), x.shape));
  }
  Arrays results;
  for (const Tensor& y : opaque.run(copies)) {
    const NodePtr& node = TensorAccess::node("op", y);
    compute(node);
    results.emplace_back(y.shape(), node->onHost());
  }
  return results;
}

}  // namespace

Tensors Opaque::run(const Tensors& inputs) const {
  const Results given = applyAll(*op, inputs);
  if (!std::ranges::equal(given, results, {}, [](const Tensor& y) { return typeOf(y); })) {
    throw ValuesNeeded(
        fmt::format("{} gave results of other shapes when it was run again", op->schema().name));
  }
  return {given.begin(), given.end()};
}

const KernelFactory& opaqueKernel() {
  static const KernelFactory factory =
      detail::factoryOf<Opaque, detail::MakingKernel<Opaque, runOpaque>>(cpu::kName, nullptr);
  return factory;
}

Sampler::Sampler(std::function<Tensors()> inputs)
    : inputs_(std::move(inputs)), backend_(currentBackend()) {}

Opaque Sampler::sample(const Graph& graph, ir::OpRef op, const ValueIds& operands) {
  const auto draws = [](const Graph::Node& node) { return isRandom(node.op); };
  if (!op.type().isOverridden && std::ranges::any_of(subgraph(graph, {}, operands).nodes, draws)) {
    fail("compile", "the shape of the result of {} depends on random numbers",
         op.schema().function);
  }
  const Recorder::Scope untraced(nullptr);
  const Tape::Pause pause;
  const BackendScope scope(backend_);
  const Tensors inputs = inputs_();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (graph.inputs[i] != kNoValue) known_.try_emplace(graph.inputs[i], inputs[i]);
  }
  std::vector<ValueId> given;
  Tensors values;
  for (const auto& [id, value] : known_) {
    given.push_back(id);
    values.push_back(value);
  }
  values = interpret(subgraph(graph, given, operands), std::move(values));
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] != kNoValue) known_.try_emplace(operands[i], values[i]);
  }

  Opaque opaque{ir::AnyOp(op), {}};
  for (const Tensor& result : applyAll(op, values)) {
    known_[static_cast<ValueId>(graph.values.size() + opaque.results.size())] = result;
    opaque.results.push_back(typeOf(result));
  }
  if (opaque.results.empty()) fail("compile", "the kernel '{}' gives no result", op.schema().name);
  return opaque;
}

}  // namespace weft::runtime
