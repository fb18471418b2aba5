#include "runtime/executor/executor.h"

#include <cstring>

#include "base/fail.h"
#include "base/memory/pages.h"
#include "base/memory/thread_scratch.h"
#include "eager/apply.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"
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

template <class F>
struct AtExit {
  ~AtExit() { action(); }
  F action;
};
template <class F>
AtExit(F) -> AtExit<F>;

bool movesEachRun(const Storage& storage) {
  return storage.kind == Storage::Kind::input || storage.kind == Storage::Kind::own;
}

}  // namespace

Executor::Executor(const Graph& graph, ConstantFolder& folder)
    : graph_(graph), binding_(graph, folder, values_), inputs_(graph.inputs.size()) {
  binding_.shareAlikeNodes();
}

void Executor::plan(const Tensors& inputs) {
  isPlanned_ = false;
  steps_.storages.clear();
  steps_.operands.clear();
  steps_.list.clear();
  steps_.outputs.clear();
  std::vector<int> storages(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs_[i] = values_.of(typeOf(inputs[i]));
    const auto& [dtype, shape] = inputs_[i]->type;
    storages[i] = steps_.add({Storage::Kind::input, dtype, shape.elements()});
  }
  binding_.bind(inputs_);
  binding_.addTo(steps_, storages);
  for (size_t i = 0; i < graph_.outputs.size(); ++i)
    steps_.outputs.push_back(binding_.outputAt(i, steps_));
  arenaBytes_ = planMemory(steps_);

  const size_t count = steps_.storages.size();
  buffers_.assign(count, nullptr);
  if (views_.size() < count) views_.resize(count);
  owned_.clear();
  owned_.resize(count);
  ownedForOneRun_.clear();
  for (size_t i = 0; i < count; ++i) {
    const Storage& storage = steps_.storages[i];
    if (movesEachRun(storage)) ownedForOneRun_.push_back(static_cast<int>(i));
    if (storage.constant == nullptr || storage.lastStep < 0) continue;
    const Weight* weight = storage.constant->constant.weight();
    if (weight != nullptr) owned_[i] = weight->keep();
    buffers_[i] = const_cast<HostBuffer*>(weight != nullptr ? owned_[i]->host()
                                                            : storage.constant->buffer.get());
  }
  for (Step& step : steps_.list) {
    step.movesEachRun = std::ranges::any_of(steps_.outputsOf(step), movesEachRun) ||
                        std::ranges::any_of(steps_.inputsOf(step), [&](const Place& input) {
                          return input.storage >= 0 && movesEachRun(steps_.storages[input.storage]);
                        });
  }
  viewedArena_ = nullptr;
  isPlanned_ = true;
}

void Executor::placeIn(std::byte* arena) {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const Storage& storage = steps_.storages[i];
    if (storage.kind != Storage::Kind::arena || storage.lastStep < 0) continue;
    std::byte* const elements = arena + storage.offset;
    // A view checks its bools, and takes a copy of any that aren't.
    if (storage.dtype == DType::boolean) std::memset(elements, 0, storage.size);
    buffers_[i] = &views_[i].emplace(storage.dtype, storage.size, elements, unowned(arena),
                                     HostBuffer::kPadding);
  }
  const Buffer* const absent = ir::absentArray().buffer.get();
  arrays_.resize(steps_.operands.size());
  for (size_t i = 0; i < arrays_.size(); ++i) {
    const auto [storage, type] = steps_.operands[i];
    arrays_[i].shape = type->shape;
    arrays_[i].buffer = unowned<Buffer>(storage >= 0 ? buffers_[storage] : absent);
  }
  viewedArena_ = arena;
}

void Executor::holdInput(int index, const Tensor& x) {
  const NodePtr& node = TensorAccess::node("op", x);
  const HostBuffer* host = node->host();
  if (host == nullptr) {
    compute(node);
    owned_[index] = node->onHost();
    host = owned_[index]->host();
  }
  buffers_[index] = const_cast<HostBuffer*>(host);
}

void Executor::runMovingStep(const Step& step, std::byte* arena) {
  const Kernel& kernel = step.prepared->kernel();
  const std::span places = steps_.inputsOf(step);
  const std::span inputs = std::span(arrays_).subspan(step.firstInput, step.inputCount);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (places[i].storage >= 0) inputs[i].buffer = unowned<Buffer>(buffers_[places[i].storage]);
  }
  const Arrays made = kernel.makesOutputs ? kernel.make(inputs) : Arrays();
  for (int i = 0; i < step.outputCount; ++i) {
    const int index = step.firstOutput + i;
    const Storage& storage = steps_.storages[index];
    if (storage.kind != Storage::Kind::own) continue;
    // What a kernel makes may be one of its inputs, whose memory is only lent.
    auto buffer = made.empty() ? std::make_shared<HostBuffer>(storage.dtype, storage.size)
                               : std::make_shared<HostBuffer>(made[i].buffer->download());
    buffers_[index] = buffer.get();
    owned_[index] = std::move(buffer);
  }
  if (made.empty()) {
    kernel.run(inputs, std::span(buffers_).subspan(step.firstOutput, step.outputCount),
               arena + step.scratchOffset);
  }
  for (const Place& input : places) {
    if (input.storage < 0) continue;
    const Storage& storage = steps_.storages[input.storage];
    if (storage.kind == Storage::Kind::own && storage.lastStep == &step - steps_.list.data()) {
      owned_[input.storage] = {};
    }
  }
}

inline void Executor::runStep(const Step& step, std::byte* arena) try {
  if (step.movesEachRun) return runMovingStep(step, arena);
  step.prepared->kernel().run(std::span(arrays_).subspan(step.firstInput, step.inputCount),
                              std::span(buffers_).subspan(step.firstOutput, step.outputCount),
                              arena + step.scratchOffset);
} catch (...) {
  rethrowFrom(*step.source);
}

void Executor::runWatchedStep(const Step& step, std::byte* arena) {
  Graph::Node node = step.prepared->node();
  node.origin = step.source->origin;
  const KernelTimer timer(cpuBackend());
  const auto start = RunScope::Clock::now();
  runStep(step, arena);
  if (const RunScope::Observer* observer = RunScope::observer()) {
    (*observer)(node, start, std::span(arrays_).subspan(step.firstInput, step.inputCount));
  }
  if (timer.active()) timer.record(kernelNameOf(node), steps_.storages[step.firstOutput].size);
}

Tensor Executor::resultAt(const Place& place, const Tensors& inputs) const {
  if (place.storage < 0) return {};
  const Storage& storage = steps_.storages[place.storage];
  if (storage.kind == Storage::Kind::own) {
    return TensorAccess::make(place.type->shape, std::make_shared<Node>(owned_[place.storage]));
  }
  const Tensor& given =
      storage.constant != nullptr ? storage.constant->elements : inputs[place.storage];
  return TensorAccess::make(place.type->shape, TensorAccess::node("op", given));
}

Tensors Executor::run(const Tensors& inputs) try {
  for (size_t i = 0; isPlanned_ && i < inputs.size(); ++i) {
    isPlanned_ = graph_.inputs[i] == kNoValue || inputs_[i]->type == typeOf(inputs[i]);
  }
  if (!isPlanned_) plan(inputs);

  // A block that is used again starts elsewhere in its first page, and the views would all move.
  const ThreadScratch memory(arenaBytes_ + kPage);
  std::byte* const arena =
      memory.as<std::byte>() + (kPage - reinterpret_cast<uintptr_t>(memory.as<void>()) % kPage);
  if (arena != viewedArena_) placeIn(arena);
  const AtExit release{[&] {
    for (const int storage : ownedForOneRun_) owned_[storage] = {};
  }};
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (steps_.storages[i].lastStep >= 0) holdInput(i, inputs[i]);
  }

  const bool isWatched = isProfiling() || RunScope::observer() != nullptr;
  for (const Step& step : steps_.list) {
    if (step.isDropped) continue;
    RunScope::throwIfCancelled();
    isWatched ? runWatchedStep(step, arena) : runStep(step, arena);
  }

  Tensors results;
  results.reserve(steps_.outputs.size());
  for (const Place& output : steps_.outputs) results.push_back(resultAt(output, inputs));
  return results;
} catch (const std::bad_alloc&) {
  fail("run", "out of memory");
}

}  // namespace weft::runtime
