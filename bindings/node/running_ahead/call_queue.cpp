#include "running_ahead/call_queue.h"

#include <utility>

#include "base/threads/spin.h"
#include "eager/run_kernel.h"

namespace weft::addon {
namespace {

void carryOut(const CallQueue::Entry& entry) {
  auto tensor = entry.tensors.begin();
  if (entry.call == nullptr) {
    **tensor = {};
    return;
  }
  Tensors inputs;
  inputs.reserve(entry.call->inputs.size());
  for (const TensorType& type : entry.call->inputs) {
    const Tensor* held = *tensor++;
    inputs.push_back(held != nullptr ? type.view(*held) : orAbsent({}));
  }
  for (Tensor& output : runKernel(entry.call->kernel->name, inputs, entry.call->attrs)) {
    **tensor++ = std::move(output);
  }
}

}  // namespace

void CallQueue::drop() {
  isDropped_ = true;
  isAwaited_ = true;
  background_.finish();
}

bool CallQueue::open() {
  entries_.resize(kCapacity);
  if (length() == kCapacity) finish();
  if (background_.isRunning() || background_.start()) return true;
  finish();
  return false;
}

void CallQueue::add(const Entry& entry) {
  entries_[length()] = entry;
  length_.store(length() + 1, std::memory_order_release);
}

int32_t CallQueue::promise() {
  const int32_t handle = handles_.add({});
  promisedIn_.resize(std::max<size_t>(promisedIn_.size(), handle + 1));
  promisedIn_[handle] = round_;
  return handle;
}

const Tensor* CallQueue::ready(int64_t handle) const {
  const Tensor& tensor = handles_[handle];
  return handle < std::ssize(promisedIn_) && promisedIn_[handle] == round_ ? nullptr : &tensor;
}

void CallQueue::release(int32_t handle) {
  Tensor* tensor = &handles_.retire(handle);
  if (length() == kCapacity || !isUnderWay()) finish();
  if (length() == 0) return handles_.recycle(handle);
  retired_.push_back(handle);
  add({nullptr, {tensor}});
}

void CallQueue::catchUp() {
  isAwaited_ = true;
  background_.finish();
  runEntries();  // Any that came just as the background task gave up waiting.
  isAwaited_ = false;
  length_ = 0;
  done_ = 0;
  ++round_;
  for (const int32_t handle : retired_) handles_.recycle(handle);
  retired_.clear();
  if (error_) handles_.blameMissing(std::exchange(error_, nullptr));
}

void CallQueue::work() {
  const auto hasMore = [&] { return done_ < length_.load(std::memory_order_acquire); };
  while (spinUntil([&] { return hasMore() || isAwaited_; }) && hasMore() && !isDropped_)
    runEntries();
}

void CallQueue::runEntries() {
  for (const size_t end = length_.load(std::memory_order_acquire); done_ < end && !isDropped_;
       ++done_) {
    try {
      carryOut(entries_[done_]);
    } catch (...) {
      if (!error_) error_ = std::current_exception();
    }
  }
}

}  // namespace weft::addon
