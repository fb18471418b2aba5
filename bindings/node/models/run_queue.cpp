#include "models/run_queue.h"

#include <weft/runtime.h>

#include <chrono>

#include "base/fail.h"
#include "eager/apply.h"
#include "eager/backends.h"
#include "runtime/run_scope.h"

namespace weft::addon {
namespace {

// A program that never reads its results would otherwise fill memory with its inputs.
constexpr size_t kMostRuns = 4096;
constexpr int64_t kMostQueuedBytes = int64_t{256} << 20;

// A caller that reads its results at once does the run itself. Three threads on two cores would
// otherwise take turns to wake each other, and the two that work often end up on one.
constexpr std::chrono::milliseconds kTimeToClaim{1};

using Clock = std::chrono::steady_clock;

const NodePtr& nodeOf(const Tensor& x) { return TensorAccess::node("weft-node", x); }

}  // namespace

struct RunQueue::Run {
  Work work;
  Tensors inputs;
  Done done;
  Backend& backend = currentBackend();
  int64_t bytes = 0;
  uint64_t number = 0;         ///< The runs that have finished, once it has.
  Clock::time_point due = {};  ///< The queue's thread leaves it alone until then.
  std::exception_ptr error = {};
  std::vector<std::function<void()>> listeners = {};
};

/// What computes a pending tensor. It is dropped when the run stores the elements.
struct RunQueue::Awaited {
  static std::optional<Awaited> in(const Tensor& x) {
    const auto expression = nodeOf(x)->expression();
    const Awaited* found = expression ? expression->job.target<Awaited>() : nullptr;
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }

  Tensor operator()() const {
    queue->waitFor(run->number);
    if (run->error) std::rethrow_exception(run->error);
    const NodePtr stored = node.lock();
    return TensorAccess::make({stored->size()}, stored);
  }

  std::shared_ptr<RunQueue> queue;
  std::shared_ptr<Run> run;
  std::weak_ptr<Node> node;
};

bool RunQueue::isPending(const Tensor& x) {
  const std::optional<Awaited> awaited = Awaited::in(x);
  return awaited && awaited->run->number > awaited->queue->finished_;
}

bool RunQueue::hasFailed(const Tensor& x) { return !isPending(x) && Awaited::in(x).has_value(); }

Tensors RunQueue::add(Work work, Tensors inputs, const ResultTypes& types) {
  const auto run = std::make_shared<Run>(Run{std::move(work), std::move(inputs)});
  Tensors pending;
  std::vector<std::weak_ptr<Node>> nodes;
  for (const auto& [dtype, shape] : types) {
    const auto expression = std::make_shared<Expression>(Expression{Op::input, &run->backend});
    const auto node = std::make_shared<Node>(dtype, shape.elements(), expression);
    expression->job = Awaited{shared_from_this(), run, node};
    pending.push_back(TensorAccess::make(shape, node));
    nodes.push_back(node);
    run->bytes += node->bytes();
  }
  for (const Tensor& x : run->inputs) run->bytes += nodeOf(x)->bytes();
  run->work = [work = std::move(run->work), nodes, types](Tensors given) {
    const Tensors results = work(std::move(given));
    eval(results);
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (results.at(i).dtype() != types[i].dtype || results[i].shape() != types[i].shape) {
        fail("weft-node", "a result has shape {}, not {}", results[i].shape(), types[i].shape);
      }
      if (const NodePtr node = nodes[i].lock())
        node->store(nodeOf(results[i])->onHost(), cpuBackend());
    }
    return Tensors();
  };

  const auto isFull = [&] {
    const std::lock_guard lock(mutex_);
    return runs_.size() >= kMostRuns || bytes_ > kMostQueuedBytes;
  };
  while (isFull()) waitFor(std::min(finished_ + 1, added_));
  run->due = Clock::now() + kTimeToClaim;
  push(run);
  return pending;
}

void RunQueue::add(Work work, Tensors inputs, Done done) {
  push(std::make_shared<Run>(Run{std::move(work), std::move(inputs), std::move(done)}));
}

void RunQueue::push(std::shared_ptr<Run> run) {
  if (!thread_.joinable()) {
    thread_ = std::thread([this] {
      std::unique_lock lock(mutex_);
      while (!isStopped_) {
        if (isRunning_ || runs_.empty()) {
          changed_.wait(lock);
        } else if (const auto due = runs_.front()->due; runs_.size() == 1 && Clock::now() < due) {
          changed_.wait_until(lock, due);
        } else {
          runFirst(lock);
        }
      }
    });
  }
  {
    const std::lock_guard lock(mutex_);
    runs_.push_back(std::move(run));
    runs_.back()->number = ++added_;
    bytes_ += runs_.back()->bytes;
  }
  changed_.notify_all();
}

void RunQueue::whenReady(const Tensor& x, std::function<void()> ready) {
  const std::optional<Awaited> awaited = Awaited::in(x);
  std::unique_lock lock(mutex_);
  if (awaited && awaited->run->number > finished_) {
    awaited->run->listeners.push_back(std::move(ready));
    awaited->run->due = {};
    return changed_.notify_all();
  }
  lock.unlock();
  ready();
}

void RunQueue::waitFor(uint64_t count) {
  if (finished_ >= count) return;
  std::unique_lock lock(mutex_);
  while (finished_ < count) {
    if (isRunning_) {
      changed_.wait(lock);
    } else {
      runFirst(lock);
    }
  }
}

void RunQueue::runFirst(std::unique_lock<std::mutex>& lock) {
  const std::shared_ptr<Run> run = runs_.front();
  isRunning_ = true;
  lock.unlock();
  Tensors results;
  try {
    const BackendScope backend(run->backend);
    const runtime::RunScope cancellable(&isStopped_);
    runtime::RunScope::throwIfCancelled();
    results = run->work(std::move(run->inputs));
    eval(results);
  } catch (...) {
    run->error = std::current_exception();
  }
  // Whoever hears that it is done must find its memory free.
  run->work = nullptr;
  run->inputs.clear();
  if (run->done) std::exchange(run->done, nullptr)(std::move(results), run->error);

  lock.lock();
  isRunning_ = false;
  bytes_ -= run->bytes;
  runs_.pop_front();
  ++finished_;
  for (const auto& ready : std::exchange(run->listeners, {})) ready();
  changed_.notify_all();
}

void RunQueue::stop() {
  {
    const std::lock_guard lock(mutex_);
    isStopped_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
  finish();
}

}  // namespace weft::addon
