#include "eager/deferral/deferral.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/reduce/reduce.h"
#include "base/broadcast.h"
#include "base/fail.h"
#include "base/threads/per_thread.h"
#include "eager/backends.h"
#include "eager/deferral/fusion.h"
#include "eager/deferral/pending_product.h"
#include "eager/deferral/policy.h"
#include "eager/profiler.h"
#include "eager/recording/recorder.h"
#include "eager/sharing/loan.h"

namespace weft {
namespace {

Fusion fusionOf(Backend& backend, std::span<const NodePtr> outputs) {
  Fusion fusion(backend, outputs[0]->size());
  for (const NodePtr& output : outputs) fusion.addOutput(output);
  return fusion;
}

/// The latest node that the policy wants stored before this program runs, if any.
/// `consumed` says that the outputs will be reduced rather than stored.
NodePtr firstToStore(const Fusion& fusion, bool consumed) {
  const Situation whole{fusion.backend(), fusion.program().size, fusion.footprint()};
  // This arises late too: storing the nodes inside a chain turns each into an input.
  const bool tooWide = reasonToStore(whole) != Reason::none;

  for (auto fused = fusion.nodes().rbegin(); fused != fusion.nodes().rend(); ++fused) {
    const bool isOutput = std::ranges::count(fusion.outputs(), fused->node) > 0;
    if (isOutput && !consumed) continue;
    if (tooWide) return fused->node;
    Situation part = whole;
    part.otherConsumers = fused->node->consumers() - fused->uses - (isOutput ? 1 : 0);
    if (part.otherConsumers <= 0) continue;
    part.footprint = fusion.footprint({&fused->value, 1});
    if (reasonToStore(part) != Reason::none) return fused->node;
  }
  return nullptr;
}

Fusion settle(Backend& backend, std::span<const NodePtr> outputs, bool consumed) {
  while (true) {
    Fusion fusion = fusionOf(backend, outputs);
    const NodePtr first = firstToStore(fusion, consumed);
    if (!first) return fusion;
    compute(first);
  }
}

/// The current backend, or the CPU if that lacks a dtype. A chain of ops is thus cut where it
/// enters or leaves such a dtype, and the rest of it stays on the backend.
Backend& backendFor(DType result, Operands operands = {}) {
  Backend& backend = currentBackend();
  if (&backend == &cpuBackend()) return backend;
  const auto takes = [&](DType dtype) {
    return fitsInWord(dtype) || (knows(backend, dtype) && backend.holds(dtype));
  };
  const bool takesAll = takes(result) && std::ranges::all_of(operands, takes, &Tensor::dtype);
  return takesAll ? backend : cpuBackend();
}

Backend& runnerOf(const Fusion& fusion) {
  if (fusion.backend().runs(fusion.program())) return fusion.backend();
  if (!cpuBackend().runs(fusion.program())) {
    fail(fusion.program().user->name, "it has only GLSL, so it can't run on the backend '{}'",
         fusion.backend().name());
  }
  return cpuBackend();
}

Buffers inputsOf(const Fusion& fusion, Backend& runner) {
  Buffers buffers;
  buffers.reserve(fusion.inputs().size());
  for (const NodePtr& input : fusion.inputs()) {
    if (input->host() == nullptr) compute(input);
    // A small view is worth its padded copy, with which later ops take the short cut.
    if (&runner == &cpuBackend() && !isTooSmallToDefer(runner, input->size())) {
      buffers.push_back(input->inMainMemory());
    } else {
      buffers.push_back(input->isHostScalar() ? input->onHost() : input->on(runner));
    }
  }
  return buffers;
}

/// Whether this is an int32 sum that might not fit, which only the CPU would notice. The backend
/// finds that out from the sums of the magnitudes.
bool mayOverflow(const Fusion& fusion, const Reduction& reduction, Backend& runner) {
  const Instruction& terms = fusion.program().code[fusion.program().outputs[0]];
  if (reduction.kind != Reduction::Kind::sum || terms.dtype != DType::int32) return false;
  Program magnitudes = fusion.program();
  if (terms.op == Op::cast && magnitudes.code[terms.args[0]].dtype == DType::boolean) {
    return magnitudes.size / reduction.resultSize() > INT32_MAX;
  }
  for (const Op op : {Op::cast, Op::abs}) {
    magnitudes.code.push_back({op, DType::float32, {magnitudes.outputs[0], -1, -1}});
    magnitudes.outputs[0] = static_cast<int>(magnitudes.code.size()) - 1;
  }
  if (!runner.runs(magnitudes)) return true;
  const HostBuffer sums =
      runner.reduce(magnitudes, inputsOf(fusion, runner), reduction)->download();
  constexpr float kSafelyInRange = 2.1e9F;
  return *std::max_element(sums.data<float>(), sums.data<float>() + sums.size()) > kSafelyInRange;
}

void computeTogether(Backend& backend, std::span<const NodePtr> nodes) {
  const Fusion fusion = settle(backend, nodes, false);
  if (fusion.nodes().empty()) return;  // Another thread was quicker.
  if (tryComputeAsEpilogue(fusion)) return;
  Backend& runner = runnerOf(fusion);
  const Buffers inputs = inputsOf(fusion, runner);
  const KernelTimer timer(runner);
  Buffers results = runner.map(fusion.program(), inputs);
  if (timer.active()) {
    const std::string names = fusion.describe();
    timer.record(names.empty() ? "BroadcastTo" : names, fusion.program().size * std::ssize(nodes));
  }
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i]->store(std::move(results.at(i)), runner);
}

/// The backend's short cut for small operands that are in main memory and need no real broadcast.
NodePtr applyDirectly(Backend& backend, Op op, DType dtype, int64_t size, Operands operands) {
  if (size > backend.limits().eagerSize) return nullptr;
  std::array<const HostBuffer*, kMaxOperands> buffers{};
  for (size_t i = 0; i < operands.size(); ++i) {
    buffers[i] = TensorAccess::node("op", *operands[i])->host();
    if (buffers[i] == nullptr || (buffers[i]->size() != size && buffers[i]->size() != 1)) {
      return nullptr;
    }
  }
  const KernelTimer timer(backend);
  auto [node, result] = Node::withBuffer(dtype, size);
  if (!backend.apply(op, std::span(buffers).first(operands.size()), *result)) return nullptr;
  if (timer.active()) timer.record(opInfo(op).kernel, size);
  return std::move(node);
}

/// The same for a reduction on the CPU.
NodePtr reduceDirectly(std::string_view kernel, const Node& node, const Reduction& reduction) {
  const HostBuffer* input = node.host();
  if (input == nullptr || !cpu::isSmallReduction(*input, reduction)) return nullptr;
  const KernelTimer timer(cpuBackend());
  auto [made, result] = Node::withBuffer(reduction.givesIndices() ? DType::int32 : node.dtype(),
                                         reduction.resultSize());
  cpu::reduceSmall(*input, reduction, *result);
  if (timer.active()) timer.record(kernel, result->size());
  return std::move(made);
}

/// The scalar in main memory that is all a node's elements, if it is one or a deferred broadcast.
NodePtr scalarBehind(const NodePtr& node) {
  const auto expression = node->expression();
  const NodePtr& source =
      expression && expression->op == Op::cast ? expression->operands[0].node : node;
  const bool fits = source->isHostScalar() && source->dtype() == node->dtype();
  return fits ? source : nullptr;
}

/// If each operand is one value throughout, as a loss's gradient is, the one value of the result.
[[gnu::noinline]] std::optional<Tensor> foldScalars(Op op, DType dtype, Operands operands) {
  std::array<Tensor, kMaxOperands> scalars;
  for (size_t i = 0; i < operands.size(); ++i) {
    NodePtr scalar = scalarBehind(TensorAccess::node("op", *operands[i]));
    if (!scalar) return std::nullopt;
    scalars[i] = TensorAccess::make({}, std::move(scalar));
  }
  const std::array<const Tensor*, kMaxOperands> pointers{scalars.data(), &scalars[1], &scalars[2]};
  return applyPrimitive(op, dtype, {}, std::span(pointers).first(operands.size()));
}

/// Readies a node to be taken by an op, and returns its footprint as an operand.
Footprint consume(const NodePtr& node, const Backend& backend, bool isBroadcast) {
  if (const auto expression = node->expression()) {
    const Situation situation{.backend = *expression->backend,
                              .size = node->size(),
                              .consumerBackend = &backend,
                              .isBroadcast = isBroadcast};
    const bool mayWait = reasonToStore(situation) == Reason::none;
    if (mayWait && !expression->job) {
      node->addConsumer();
      return expression->footprint;
    }
    if (!mayWait || !isPendingProduct(*expression)) compute(node);
  }
  return {.inputs = node->isHostScalar() ? 0 : 1, .bytes = node->bytes()};
}

[[gnu::noinline]] NodePtr defer(Backend& backend, Op op, DType dtype, const Shape& shape,
                                Operands operands, std::shared_ptr<const UserFunction> user) {
  const int64_t size = shape.elements();
  const auto expression = std::make_shared<Expression>(
      Expression{op, &backend, {}, {.ops = 1, .cost = opInfo(op).cost}, std::move(user)});
  Footprint& total = expression->footprint;
  for (size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = expression->operands[i];
    operand.node = TensorAccess::node("op", *operands[i]);
    if (operand.node->size() != size) {
      operand.broadcast = planBroadcast(operands[i]->shape(), shape);
    }
    const Footprint part = consume(operand.node, backend, !operand.broadcast.empty());
    total = {total.ops + part.ops, total.cost + part.cost, total.inputs + part.inputs,
             total.bytes + part.bytes};
  }
  auto node = std::make_shared<Node>(dtype, size, expression);

  const auto reason = [&] {
    return reasonToStore(
        {.backend = backend, .size = size, .footprint = total, .isNew = true, .dtype = dtype});
  };
  // The sum counts twice what the operands share, so it is checked before it is acted on.
  if (reason() != Reason::none && reason() != Reason::small) {
    const Fusion fusion = fusionOf(backend, {&node, 1});
    total = fusion.footprint();
    total.ops = static_cast<int>(fusion.nodes().size());
  }
  // A user's function runs at the call: it may throw, or read what will soon be gone.
  if (reason() != Reason::none || expression->user) compute(node);
  return node;
}

}  // namespace

Tensor applyPrimitive(Op op, DType dtype, const Shape& shape, Operands operands,
                      std::shared_ptr<const UserFunction> user) {
  if (Recorder* recorder = Recorder::current()) {
    if (auto result = recorder->recordPrimitive(op, dtype, shape, operands, user)) return *result;
  }
  Backend& backend = backendFor(dtype, operands);
  const int64_t size = shape.elements();
  if (size == 0)
    return TensorAccess::make(shape, storedNode(std::make_shared<HostBuffer>(dtype, 0), backend));
  if (!user && isTooSmallToDefer(backend, size)) {
    if (NodePtr result = applyDirectly(backend, op, dtype, size, operands)) {
      return TensorAccess::make(shape, std::move(result));
    }
  } else if (!user && op != Op::cast && size > 1 && backend.limits().eagerSize > 0) {
    if (const auto scalar = foldScalars(op, dtype, operands)) {
      return applyPrimitive(Op::cast, dtype, shape, std::array{&*scalar});
    }
  }
  return TensorAccess::make(shape, defer(backend, op, dtype, shape, operands, std::move(user)));
}

bool defersAt(int64_t size) {
  return Recorder::current() == nullptr && !isTooSmallToDefer(currentBackend(), size);
}

Tensor putOff(const Shape& shape, DType dtype, std::function<Tensor()> job) {
  auto* waiting = ofThisThread<std::weak_ptr<Node>>();
  if (waiting == nullptr) return job();
  if (const NodePtr earlier = waiting->lock()) compute(earlier);
  auto node = std::make_shared<Node>(
      dtype, shape.elements(),
      std::make_shared<Expression>(
          Expression{.op = Op::input, .backend = &backendFor(dtype), .job = std::move(job)}));
  *waiting = node;
  return TensorAccess::make(shape, std::move(node));
}

void compute(const NodePtr& node) {
  const auto expression = node->expression();
  if (!expression) return;
  Backend& backend = *expression->backend;
  if (!expression->job) return computeTogether(backend, {&node, 1});
  const BackendScope scope(backend);
  const NodePtr result = TensorAccess::node("op", expression->job());
  compute(result);
  node->store(result->on(backend), backend);
}

void compute(std::span<const NodePtr> nodes) {
  if (nodes.size() == 1) return compute(nodes[0]);
  // Passes that are still taking nodes. The bound keeps the search linear in a long list.
  constexpr size_t kMaxOpen = 64;
  std::vector<Fusion> open;
  const auto runOldest = [&] {
    const std::vector<NodePtr> outputs = open.front().outputs();
    Backend& backend = open.front().backend();
    open.erase(open.begin());
    computeTogether(backend, outputs);
  };

  for (const NodePtr& node : nodes) {
    const auto expression = node->expression();
    if (expression && expression->job) compute(node);
    if (!expression || expression->job) continue;
    Backend& backend = *expression->backend;
    Fusion alone = fusionOf(backend, {&node, 1});
    const auto join = [&](Fusion& pass) {
      if (&pass.backend() != &backend || pass.program().size != node->size()) return false;
      if (std::ranges::count(pass.outputs(), node) > 0) return true;
      if (std::ssize(pass.outputs()) >= backend.limits().outputs || !pass.overlaps(alone)) {
        return false;
      }
      Fusion joined = pass;
      joined.addOutput(node);
      if (reasonToStore({backend, node->size(), joined.footprint()}) != Reason::none) return false;
      pass = std::move(joined);
      return true;
    };
    if (std::ranges::none_of(open, join)) open.push_back(std::move(alone));
    if (open.size() > kMaxOpen) runOldest();
  }
  while (!open.empty()) runOldest();
}

bool tryComputeInto(const NodePtr& node, void* memory) {
  const auto expression = node->expression();
  // A view of bools would have to check what the memory holds now.
  if (!expression || expression->job || node->dtype() == DType::boolean) return false;
  const Fusion fusion = settle(*expression->backend, {&node, 1}, false);
  if (fusion.nodes().empty() || &runnerOf(fusion) != &cpuBackend()) return false;
  const Buffers inputs = inputsOf(fusion, cpuBackend());
  HostBuffer output(node->dtype(), node->size(), memory, node);
  const auto isInTheWay = [&](const BufferPtr& in) {
    return overlap(bytesOf(*in->host()), bytesOf(output));
  };
  if (output.bytes() != memory || std::ranges::any_of(inputs, isInTheWay)) return false;
  const KernelTimer timer(cpuBackend());
  cpu::mapInto(fusion.program(), inputs, std::array{&output});
  if (timer.active()) timer.record(fusion.describe(), node->size());
  return true;
}

NodePtr reduce(std::string_view kernel, const NodePtr& node, const Reduction& reduction) {
  Backend& backend = backendFor(node->dtype());
  if (&backend == &cpuBackend()) {
    if (NodePtr result = reduceDirectly(kernel, *node, reduction)) return result;
  }
  consume(node, backend, false);
  const Fusion fusion = settle(backend, {&node, 1}, true);
  Backend& usual = runnerOf(fusion);
  const bool needsCpu = &usual == &cpuBackend() || mayOverflow(fusion, reduction, usual);
  Backend& runner = needsCpu ? cpuBackend() : usual;
  const Buffers inputs = inputsOf(fusion, runner);
  const KernelTimer timer(runner);
  BufferPtr result = runner.reduce(fusion.program(), inputs, reduction);
  if (timer.active()) {
    const std::string names = fusion.describe();
    timer.record(names + (names.empty() ? "" : "+") + std::string(kernel), result->size());
  }
  return storedNode(std::move(result), runner);
}

NodePtr storedNode(BufferPtr buffer, Backend& backend) {
  if (buffer->host() != nullptr) return std::make_shared<Node>(std::move(buffer));
  auto node = std::make_shared<Node>(buffer->dtype(), buffer->size(), nullptr);
  node->store(std::move(buffer), backend);
  return node;
}

}  // namespace weft
