#include "eager/launch.h"

#include "base/fail.h"
#include "base/memory/thread_scratch.h"
#include "base/shape.h"
#include "eager/apply.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"
#include "eager/profiler.h"

namespace weft {
namespace {

/// Few ops have more.
constexpr size_t kUsualInputs = 4;

/// A result of up to this many elements is allocated together with its node.
constexpr int64_t kMostInsideNode = 1024;

/// `isKept` says that the kernel may hold on to the buffer after it returns.
Array arrayOn(Backend& backend, const Tensor& input, bool isKept) {
  if (!input.defined()) return ir::absentArray();
  Node& node = *TensorAccess::node("op", input);
  if (isKept || node.host() == nullptr) return {input.shape(), node.on(backend)};
  return {input.shape(), BufferPtr(BufferPtr(), node.host())};
}

void addMade(Backend& backend, std::string_view name, Arrays made, Results& results) {
  for (Array& array : made) {
    if (!array.buffer || array.buffer->size() != checkedSize(name, array.shape)) {
      fail(name, "the kernel returned shape {} with a buffer of {} elements", array.shape,
           array.buffer ? array.buffer->size() : 0);
    }
    results.push_back(
        TensorAccess::make(array.shape, storedNode(std::move(array.buffer), backend)));
  }
}

/// Adds a tensor whose elements are unset, and returns its buffer.
HostBuffer* addUnset(const ir::TensorType& type, Results& results) {
  const int64_t size = type.shape.elements();
  if (size <= kMostInsideNode) {
    auto [node, buffer] = Node::withBuffer(type.dtype, size);
    results.push_back(TensorAccess::make(type.shape, std::move(node)));
    return buffer;
  }
  const auto buffer = std::make_shared<HostBuffer>(type.dtype, size);
  results.push_back(TensorAccess::make(type.shape, std::make_shared<Node>(buffer)));
  return buffer.get();
}

void recordLaunch(const KernelTimer& timer, ir::OpRef op, const Results& results) {
  if (!timer.active()) return;
  int64_t size = 0;
  for (const Tensor& result : results) size += result.size();
  timer.record(op.schema().name, size);
}

}  // namespace

void computeInputs(TensorSpan inputs) {
  std::vector<NodePtr> deferred;
  for (const Tensor& input : inputs) {
    if (!input.defined()) continue;
    const NodePtr& node = TensorAccess::node("op", input);
    if (node->host() == nullptr) deferred.push_back(node);
  }
  if (!deferred.empty()) compute(deferred);
}

bool launch(Backend& backend, const KernelFactory& factory, ir::OpRef op, TensorSpan inputs,
            Results& results) try {
  SmallVector<ir::TensorType, kUsualInputs> types;
  for (const Tensor& x : inputs) types.push_back(typeOf(x));
  if (factory.takes != nullptr && !factory.takes(types)) return false;

  computeInputs(inputs);
  SmallVector<Constant, kUsualInputs> constants;
  for (const Tensor& x : inputs) {
    constants.push_back(x.defined() ? TensorAccess::node("op", x)->host() : nullptr);
  }
  Constants known(constants);
  known.runsOnce = true;
  const KernelTimer timer(backend);
  const ThreadScratch memory(factory.bytes);
  const auto destroy = [](const Kernel* kernel) { kernel->~Kernel(); };
  const std::unique_ptr<const Kernel, decltype(destroy)> kernel(
      factory.prepare(memory.as<void>(), op, types, known));

  SmallVector<Array, kUsualInputs> arrays;
  for (const Tensor& x : inputs) arrays.push_back(arrayOn(backend, x, kernel->makesOutputs));
  if (kernel->makesOutputs) {
    addMade(backend, op.schema().name, kernel->make(arrays), results);
  } else {
    SmallVector<HostBuffer*, 2> outputs;
    for (const ir::TensorType& type : kernel->results) outputs.push_back(addUnset(type, results));
    const ThreadScratch scratch(kernel->scratchBytes);
    kernel->run(arrays, outputs, scratch.as<void>());
  }
  recordLaunch(timer, op, results);
  return true;
} catch (const std::bad_alloc&) {
  results = Results();  // Half-written strings may hold the memory that the message needs.
  fail(op.schema().name, "out of memory");
}

Results launch(Backend& backend, const KernelFunction& kernel, ir::OpRef op,
               TensorSpan inputs) try {
  computeInputs(inputs);
  Arrays arrays;
  arrays.reserve(inputs.size());
  for (const Tensor& x : inputs) arrays.push_back(arrayOn(backend, x, true));
  const KernelTimer timer(backend);
  Results results;
  addMade(backend, op.schema().name, kernel(arrays, op.attrs()), results);
  recordLaunch(timer, op, results);
  return results;
} catch (const std::bad_alloc&) {
  fail(op.schema().name, "out of memory");
}

}  // namespace weft
