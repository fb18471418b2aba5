#include "eager/tape.h"

#include <utility>

#include "backends/named_table.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "eager/backends.h"
#include "eager/step_log.h"

namespace weft {
namespace {

// Only a pointer, because a static object's destructor may call `grad` after a thread's own objects
// have been destroyed.
thread_local StepLog* ownLog = nullptr;

NamedTable<GradientFunction>& gradients() {
  static auto* table = new NamedTable<GradientFunction>;
  return *table;
}

/// The live log of another thread that has one of these tensors, or null.
std::shared_ptr<StepLog> foreignLogOf(const Tensors& inputs) {
  std::shared_ptr<StepLog> found;
  for (const Tensor& x : inputs) {
    const uint64_t trace = TensorAccess::trace(x);
    if (trace == 0 || (ownLog != nullptr && ownLog->namedFirst(trace))) continue;
    const auto log = StepLog::of(trace);
    if (!log || log->isOfThisThread()) continue;
    if (ownLog != nullptr || (found && found != log)) {
      fail("grad", "one op has tensors from calls of grad on two threads; nest them on one thread");
    }
    found = log;
  }
  return found;
}

}  // namespace

bool Tape::isOnLiveTape(const Tensor& x) { return StepLog::of(TensorAccess::trace(x)) != nullptr; }

void Tape::record(std::string_view kernel, Tensors inputs, std::span<Tensor> outputs,
                  const Attrs& attrs, GradientFunction fallback) {
  const auto foreign = foreignLogOf(inputs);
  StepLog* log = foreign ? foreign.get() : ownLog;
  bool carriesGradient = false;
  for (Tensor& output : outputs) {
    const bool isTraced = log != nullptr && isContinuous(output.dtype());
    TensorAccess::setTrace(output, isTraced ? log->newTrace() : 0);
    carriesGradient |= isTraced;
  }
  if (!carriesGradient) return;
  log->add({std::string(kernel), std::move(inputs), Tensors(outputs.begin(), outputs.end()), attrs,
            std::move(fallback)});
}

Tape::Recording::Recording() : previousLog_(ownLog), previousMode_(mode_) {
  if (mode_ == Mode::records) {
    start_ = ownLog->size();
    return;
  }
  own_ = StepLog::open();
  ownLog = own_.get();
  mode_ = Mode::records;
}

Tape::Recording::~Recording() { end(); }

void Tape::Recording::end() {
  if (own_) std::exchange(own_, nullptr)->close();
  ownLog = previousLog_;
  mode_ = previousMode_;
}

Tensor Tape::Recording::watch(const Tensor& x) {
  Tensor watched = x;
  record("", {x}, {&watched, 1}, {}, [](const GradientCall& call) { return call.dys; });
  return watched;
}

Tape::Steps Tape::Recording::finish() {
  Steps steps = ownLog->stepsFrom(start_);
  end();
  return steps;
}

void addGradient(std::string_view kernel, GradientFunction gradient) {
  if (kernel.empty()) fail("registerGradient", "the kernel's name is empty");
  if (!gradient) fail("registerGradient", "the function for '{}' is empty", kernel);
  gradients().set(kernel, std::move(gradient));
}

void registerGradient(std::string_view kernel, GradientFunction gradient) {
  ensureBuiltins();
  addGradient(kernel, std::move(gradient));
}

std::shared_ptr<const GradientFunction> findGradient(std::string_view kernel) {
  return gradients().find(kernel);
}

}  // namespace weft
