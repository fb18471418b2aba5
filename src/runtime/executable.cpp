#include "runtime/executable.h"

#include "eager/backends.h"
#include "runtime/interpreter.h"

namespace weft::runtime {

Executable::Executable(Graph traced, ConstantFolder& folder, Rounding rounding)
    : graph_(std::move(traced)), folder_(folder), isForCpu_(&currentBackend() == &cpuBackend()) {
  optimize(graph_, folder, rounding);
  if (DeviceExecutor::isFor(currentBackend())) device_.emplace(graph_, currentBackend());
  // A program's own backend is handed kernels and programs as eager ops make them.
  if (!isForCpu_) return;
  fuseElementwise(graph_);
  fuseEpiloguePrograms(graph_);
  chainConvolutions(graph_);
}

Tensors Executable::run(const Tensors& inputs) const {
  if (device_) return device_->run(inputs);
  if (!isForCpu_) return interpret(graph_, inputs);
  std::unique_lock lock(mutex_);
  std::unique_ptr<Executor> executor;
  if (!idle_.empty()) {
    executor = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  if (!executor) executor = std::make_unique<Executor>(graph_, folder_);
  Tensors results = executor->run(inputs);
  lock.lock();
  idle_.push_back(std::move(executor));
  return results;
}

}  // namespace weft::runtime
