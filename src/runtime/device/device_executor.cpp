#include "runtime/device/device_executor.h"

#include <weft/create.h>

#include "backends/kernel_registry.h"
#include "backends/late_checks.h"
#include "eager/apply.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"
#include "eager/launch.h"
#include "eager/profiler.h"
#include "ir/indexing/scatter.h"
#include "ir/linalg/matmul.h"
#include "runtime/device/placement.h"
#include "runtime/interpreter.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/rewriter.h"
#include "runtime/run_scope.h"

namespace weft::runtime {
namespace {

/// A backend has no mean, and the division can join the program that follows.
ValueId splitMean(Rewriter& graph, const Graph::Node& node) {
  const auto* mean = node.is<ir::Folding>();
  if (mean == nullptr || !mean->averages) return kNoValue;
  const ir::TensorType terms = graph[node.inputs[0]].type;
  if (terms.dtype != DType::float32) return kNoValue;
  ir::Folding sum = *mean;
  sum.averages = false;
  const ValueId count = graph.addConstant(scalar(static_cast<float>(sum.infer({&terms, 1}).count)));
  return graph.add(ir::Primitive{Op::div, DType::float32}, {graph.add(sum, node.inputs), count});
}

/// Whether a node is one of the usual ones, which a backend's `map` or `reduce` runs as it is.
/// Eager ops see to the rest: empty tensors, users' functions, and sums that may overflow.
bool suitsProgram(const Graph& graph, const std::vector<int>& producers, const Graph::Node& node) {
  const auto typeAt = [&](ValueId id) -> const ir::TensorType& { return graph.values[id].type; };
  const int64_t size = typeAt(node.outputs[0]).shape.elements();
  if (size == 0) return false;
  if (const auto* primitive = node.is<ir::Primitive>()) return !primitive->user;
  const auto* folding = node.is<ir::Folding>();
  if (folding == nullptr) return true;
  const ValueId terms = node.inputs[0];
  if (typeAt(terms).shape.elements() <= size) return false;
  if (folding->kind != Reduction::Kind::sum || typeAt(terms).dtype != DType::int32) return true;
  if (producers[terms] < 0) return false;
  const Graph::Node& before = graph.nodes[producers[terms]];
  const auto* primitive = before.is<ir::Primitive>();
  return primitive != nullptr && primitive->op == Op::cast &&
         typeAt(before.inputs[0]).dtype == DType::boolean;
}

Tensor launchMap(Backend& device, const Graph::Node& node, const Tensors& inputs) {
  computeInputs(inputs);
  SmallVector<ir::TensorType, 4> types;
  Buffers buffers;
  for (const Tensor& x : inputs) {
    types.push_back(typeOf(x));
    Node& input = *TensorAccess::node("op", x);
    buffers.push_back(input.isHostScalar() ? input.onHost() : input.on(device));
  }
  const ir::MapPlan plan = node.op.as<ir::Map>().infer(types);
  const KernelTimer timer(device);
  BufferPtr buffer = plan.folding ? device.reduce(plan.program, buffers, plan.folding->reduction)
                                  : device.map(plan.program, buffers)[0];
  if (timer.active()) timer.record(kernelNameOf(node), buffer->size());
  return TensorAccess::make(plan.result.shape, storedNode(std::move(buffer), device));
}

/// Checks int64 indices and makes them int32, so that the slices can stay on the device.
template <class Def>
void narrowIndices(const Backend& device, const Graph::Node& node, Tensors& inputs) {
  // Every device takes so many elements. A larger table that is in main memory is read there.
  constexpr int64_t kMostToUpload = int64_t{1} << 26;
  const Def* op = node.is<Def>();
  if (op == nullptr || inputs[1].dtype() != DType::int64 || !isHeldBy(device, inputs[0].dtype())) {
    return;
  }
  if (inputs[0].size() > kMostToUpload &&
      TensorAccess::node("op", inputs[0])->bufferOn(device) == nullptr) {
    return;
  }
  const ir::IndexedSlices layout = op->infer(std::array{typeOf(inputs[0]), typeOf(inputs[1])});
  if (layout.length >= kMaxInt32) return;
  const NodePtr& given = TensorAccess::node("op", inputs[1]);
  compute(given);
  const auto wide = given->onHost();
  layout.checkIndices(*wide);
  HostBuffer narrow(DType::int32, wide->size());
  std::ranges::transform(
      std::span(wide->data<int64_t>(), wide->size()), narrow.data<int32_t>(),
      [&](int64_t i) { return static_cast<int32_t>(std::clamp<int64_t>(i, -1, layout.length)); });
  inputs[1] = tensor(std::move(narrow), inputs[1].shape());
}

}  // namespace

bool DeviceExecutor::isFor(const Backend& backend) {
  return &backend != &cpuBackend() &&
         findKernel(ir::typeOf<ir::MatMulWithEpilogue>, backend.name()) != nullptr;
}

DeviceExecutor::DeviceExecutor(Graph& graph, Backend& device) : graph_(graph), device_(device) {
  Rewriter::sweep(graph, splitMean);
  isForCpu_ = valuesForTheCpu(device, graph);
  const std::vector<int> producers = producersOf(graph);
  const auto takes = [&](const Graph::Node& node) {
    return holdsAllOf(device, graph, node) && !givesAnyOf(node, isForCpu_) &&
           suitsProgram(graph, producers, node);
  };
  fuseElementwise(graph, {static_cast<size_t>(device.limits().inputs), takes});
  // A program's own kernel sees only attributes, and an epilogue's program is not among them.
  const auto isReplaced = [&](const Graph::Node& node) {
    return node.op.type().isOverridden && findKernel(node.op.schema().name, device.name());
  };
  if (std::ranges::none_of(graph.nodes, isReplaced)) fuseEpiloguePrograms(graph);
}

Tensors DeviceExecutor::runStep(const Graph::Node& node, Tensors inputs) const {
  if (givesAnyOf(node, isForCpu_)) {
    const BackendScope onCpu(cpuBackend());
    return runNode(node, std::move(inputs));
  }
  try {
    RunScope::throwIfCancelled();
    if (node.is<ir::Map>() != nullptr) return {launchMap(device_, node, inputs)};
    narrowIndices<ir::GatherV2>(device_, node, inputs);
    narrowIndices<ir::GatherV2Grad>(device_, node, inputs);
    narrowIndices<ir::UnsortedSegmentSum>(device_, node, inputs);
  } catch (...) {
    rethrowFrom(node);
  }
  return runNode(node, std::move(inputs));
}

Tensors DeviceExecutor::run(const Tensors& inputs) const {
  LateChecks checks;
  std::vector<const Graph::Node*> owners;  // Of each check.
  const Graph::Node* latest = nullptr;
  const auto runChecks = [&] {
    owners.resize(checks.count(), latest);
    try {
      checks.run();
    } catch (...) {
      rethrowFrom(*owners[checks.passed()]);
    }
  };
  Tensors results;
  try {
    results = interpret(graph_, inputs, [&](const Graph::Node& node, Tensors operands) {
      owners.resize(checks.count(), std::exchange(latest, &node));
      return runStep(node, std::move(operands));
    });
    if (checks.passed() < checks.count()) computeInputs(results);
  } catch (const Error&) {
    runChecks();  // A bad index came first, and may be the cause.
    throw;
  }
  runChecks();
  return results;
}

}  // namespace weft::runtime
