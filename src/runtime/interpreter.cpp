#include "runtime/interpreter.h"

#include <weft/arrange.h>

#include "eager/apply.h"
#include "eager/deferral/deferral.h"
#include "ir/elementwise/map.h"
#include "runtime/opaque.h"
#include "runtime/run_scope.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

Tensor runPrimitive(const ir::Primitive& op, const Tensors& inputs) {
  std::array<const Tensor*, kMaxOperands> operands{};
  std::array<ir::TensorType, kMaxOperands> types;
  for (size_t i = 0; i < inputs.size(); ++i) {
    operands[i] = &inputs[i];
    types[i] = typeOf(inputs[i]);
  }
  return applyPrimitive(op.op, op.dtype, op.infer(std::span(types).first(inputs.size())).shape,
                        std::span(operands).first(inputs.size()), op.user);
}

Tensor runFolding(const ir::Folding& op, const Tensors& inputs) {
  const auto as = [&]<class Def>(Def reduction) {
    static_cast<ir::Reduce&>(reduction) = op;
    return apply(reduction, inputs);
  };
  switch (op.kind) {
    case Reduction::Kind::sum: return op.averages ? as(ir::Mean{}) : as(ir::Sum{});
    case Reduction::Kind::prod: return as(ir::Prod{});
    case Reduction::Kind::min: return as(ir::Min{});
    case Reduction::Kind::max: return as(ir::Max{});
    case Reduction::Kind::argMin: return as(ir::ArgMin{});
    default: return as(ir::ArgMax{});
  }
}

Tensors runCall(const Graph::Node& node, const Call& call, Tensors inputs) {
  if (Tracer* tracer = Tracer::current()) return tracer->call(node, std::move(inputs));
  const RunScope::Observer* observer = call.subgraphs.empty() ? RunScope::observer() : nullptr;
  if (observer == nullptr) return call.run(std::move(inputs));
  const auto start = RunScope::Clock::now();
  Tensors results = call.run(std::move(inputs));
  for (const Tensor& result : results) {
    if (result.defined()) compute(TensorAccess::node("op", result));
  }
  (*observer)(node, start, {});
  return results;
}

Tensors resultsOf(const Graph::Node& node, Tensors inputs) {
  if (const auto* call = node.is<Call>()) return runCall(node, *call, std::move(inputs));
  if (const auto* op = node.is<ir::Primitive>()) return {runPrimitive(*op, inputs)};
  if (const auto* op = node.is<ir::Folding>()) return {runFolding(*op, inputs)};
  if (const auto* op = node.is<Opaque>()) return op->run(inputs);
  Results results = applyAll(node.op, inputs);
  return {std::make_move_iterator(results.begin()), std::make_move_iterator(results.end())};
}

}  // namespace

void rethrowFrom(const Graph::Node& node) {
  if (!node.origin) throw;
  const auto subject = [&] {
    const auto& [name, type] = *node.origin;
    return name.empty() ? "node of type " + type : "node '" + name + "' (" + type + ")";
  };
  try {
    throw;
  } catch (const ValuesNeeded&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    throw Error(subject(), error.what());
  } catch (const std::bad_alloc&) {
    throw Error(subject(), "out of memory");
  }
}

Tensors runNode(const Graph::Node& node, Tensors inputs) try {
  RunScope::throwIfCancelled();
  Tensors results = resultsOf(node, std::move(inputs));
  if (results.size() < node.outputs.size()) {
    fail("outputs", "it has {}, but gives only {}", node.outputs.size(), results.size());
  }
  return results;
} catch (...) {
  rethrowFrom(node);
}

Tensors perShape(std::function<Tensors(Tensors)> run, Tensors inputs) {
  Tracer* tracer = Tracer::current();
  if (tracer == nullptr) return run(std::move(inputs));
  return tracer->call({ir::AnyOp(Call{std::move(run)})}, std::move(inputs));
}

Tensors interpret(const Graph& graph, Tensors inputs,
                  const std::function<Tensors(const Graph::Node&, Tensors)>& run) {
  RunScope::throwIfCancelled();
  Tensors values(graph.values.size());
  std::vector<int> usesLeft = useCountsOf(graph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (graph.inputs[i] != kNoValue) values[graph.inputs[i]] = std::move(inputs[i]);
  }
  const auto take = [&](std::span<const ValueId> ids) {
    Tensors taken;
    taken.reserve(ids.size());
    for (const ValueId id : ids) {
      if (id == kNoValue) {
        taken.emplace_back();
      } else if (const Graph::Value& value = graph.values[id]; value.variable) {
        taken.push_back(value.variable->value());
      } else if (value.constant.defined()) {
        taken.push_back(value.constant);
      } else {
        taken.push_back(--usesLeft[id] == 0 ? std::exchange(values[id], {}) : values[id]);
      }
    }
    return taken;
  };
  for (const Graph::Node& node : graph.nodes) {
    Tensors results = run(node, take(node.inputs));
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const ValueId id = node.outputs[i];
      if (id != kNoValue && usesLeft[id] > 0) values[id] = std::move(results[i]);
    }
  }
  return take(graph.outputs);
}

}  // namespace weft::runtime
