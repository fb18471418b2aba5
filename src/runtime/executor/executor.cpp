#include "runtime/executor/executor.h"

#include <cstring>

#include "base/fail.h"
#include "base/memory/pages.h"
#include "base/memory/thread_scratch.h"
#include "eager/apply.h"
#include "eager/backends.h"
#include "eager/deferral.h"
#include "eager/profiler.h"
#include "runtime/interpreter.h"
#include "runtime/run_scope.h"

namespace weft::runtime {
namespace {

/// A pointer that counts no references.
template <class T>
std::shared_ptr<const T> unowned(const T* pointer) {
  return {std::shared_ptr<const T>(), pointer};
}

const HostBuffer& absentInput() {
  static const auto* const empty = new HostBuffer(DType::float32, 0);
  return *empty;
}

template <class F>
struct AtExit {
  ~AtExit() { action(); }
  F action;
};
template <class F>
AtExit(F) -> AtExit<F>;

}  // namespace

void Executor::plan(ir::Types inputs) {
  steps_.storages.clear();
  steps_.list.clear();
  steps_.inputs.clear();
  for (const auto& [dtype, shape] : inputs) {
    steps_.inputs.push_back({steps_.add({Storage::Kind::given, dtype, shape.elements()})});
  }
  const auto outputs = binding_.addTo(steps_, steps_.inputs);
  steps_.outputs.assign(outputs.begin(), outputs.end());
  arenaBytes_ = planMemory(steps_);

  arrays_.clear();
  for (const Step& step : steps_.list) {
    for (const Place& input : step.inputs)
      arrays_.emplace_back(input.type->shape, unowned(&absentInput()));
  }
  held_.clear();
  held_.resize(steps_.storages.size());
  heldForOneRun_.clear();
  for (int i = 0; i < std::ssize(held_); ++i) {
    const Storage& storage = steps_.storages[i];
    if (storage.constant != nullptr) {
      if (storage.lastStep >= 0) hold(i, *storage.constant);
    } else if (storage.kind != Storage::Kind::arena) {
      heldForOneRun_.push_back(i);
    }
  }
  viewedArena_ = nullptr;
}

void Executor::placeIn(std::byte* arena) {
  for (size_t i = 0; i < held_.size(); ++i) {
    const Storage& storage = steps_.storages[i];
    if (storage.kind != Storage::Kind::arena || storage.lastStep < 0) continue;
    std::byte* const elements = arena + storage.offset;
    // A view checks its bools, and takes a copy of any that aren't.
    if (storage.dtype == DType::boolean) std::memset(elements, 0, storage.size);
    held_[i].buffer = &held_[i].view.emplace(storage.dtype, storage.size, elements, unowned(arena),
                                             HostBuffer::kPadding);
  }
  viewedArena_ = arena;
}

void Executor::hold(int storage, const Tensor& x) {
  const NodePtr& node = TensorAccess::node("op", x);
  const HostBuffer* host = node->host();
  if (host == nullptr) {
    compute(node);
    held_[storage].owned = node->onHost();
    host = held_[storage].owned->host();
  }
  held_[storage].buffer = const_cast<HostBuffer*>(host);
}

void Executor::runStep(int index, std::span<Array> inputs, std::byte* arena) {
  const Step& step = steps_.list[index];
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int storage = step.inputs[i].storage;
    if (storage >= 0) inputs[i].buffer = unowned<Buffer>(held_[storage].buffer);
  }
  const Arrays made = step.kernel->makesOutputs ? step.kernel->make(inputs) : Arrays();
  SmallVector<HostBuffer*, 2> outputs;
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const Storage& storage = steps_.storages[step.outputs[i]];
    Held& held = held_[step.outputs[i]];
    if (storage.kind == Storage::Kind::own) {
      // What a kernel makes may be one of its inputs, whose memory is only lent.
      auto buffer = made.empty() ? std::make_shared<HostBuffer>(storage.dtype, storage.size)
                                 : std::make_shared<HostBuffer>(made[i].buffer->download());
      held.buffer = buffer.get();
      held.owned = std::move(buffer);
    }
    outputs.push_back(held.buffer);
  }
  if (made.empty()) step.kernel->run(inputs, outputs, arena + step.scratchOffset);

  for (const Place& input : step.inputs) {
    if (input.storage < 0) continue;
    const Storage& storage = steps_.storages[input.storage];
    if (storage.kind == Storage::Kind::own && storage.lastStep == index)
      held_[input.storage].owned = {};
  }
}

Tensor Executor::resultAt(const Place& place, const Tensors& inputs) const {
  if (place.storage < 0) return {};
  const Storage& storage = steps_.storages[place.storage];
  if (storage.kind == Storage::Kind::own) {
    return TensorAccess::make(place.type->shape,
                              std::make_shared<Node>(held_[place.storage].owned));
  }
  const Tensor& given = storage.constant != nullptr ? *storage.constant : inputs[place.storage];
  return TensorAccess::make(place.type->shape, TensorAccess::node("op", given));
}

Tensors Executor::run(const Tensors& inputs) try {
  inputTypes_.resize(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputTypes_[i] = typeOf(inputs[i]);
  const bool wasPlanned = std::exchange(isPlanned_, false);
  if (binding_.bind(inputTypes_) || !wasPlanned) plan(inputTypes_);
  isPlanned_ = true;

  // A block that is used again starts elsewhere in its first page, and the views would all move.
  const ThreadScratch memory(arenaBytes_ + kPage);
  std::byte* const arena =
      memory.as<std::byte>() + (kPage - reinterpret_cast<uintptr_t>(memory.as<void>()) % kPage);
  if (arena != viewedArena_) placeIn(arena);
  const AtExit release{[&] {
    for (const int storage : heldForOneRun_) held_[storage].owned = {};
  }};
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (steps_.storages[i].lastStep >= 0) hold(i, inputs[i]);
  }

  Backend& cpu = cpuBackend();
  const RunScope::Observer* observer = RunScope::observer();
  Array* arrays = arrays_.data();
  for (int i = 0; i < std::ssize(steps_.list); ++i) {
    const Step& step = steps_.list[i];
    const std::span stepInputs(std::exchange(arrays, arrays + step.inputs.size()),
                               step.inputs.size());
    if (step.kernel == nullptr) continue;
    RunScope::throwIfCancelled();
    const KernelTimer timer(cpu);
    const auto start = observer != nullptr ? RunScope::Clock::now() : RunScope::Clock::time_point();
    try {
      runStep(i, stepInputs, arena);
    } catch (...) {
      rethrowFrom(*step.node);
    }
    if (observer != nullptr) (*observer)(*step.node, start, stepInputs);
    if (timer.active())
      timer.record(kernelNameOf(*step.node), steps_.storages[step.outputs[0]].size);
  }

  Tensors results;
  results.reserve(steps_.outputs.size());
  for (const Place& output : steps_.outputs) results.push_back(resultAt(output, inputs));
  return results;
} catch (const std::bad_alloc&) {
  fail("run", "out of memory");
}

}  // namespace weft::runtime
