#include "eager/recording/tape.h"

#include <utility>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/recording/step_log.h"

namespace weft {
namespace {

// Only a pointer, because a static object's destructor may call `grad` after a thread's own objects
// have been destroyed.
thread_local StepLog* ownLog = nullptr;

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

/// `makeOp` is called only if some output carries a gradient.
template <class MakeOp>
void addStep(const MakeOp& makeOp, Tensors inputs, std::span<Tensor> outputs) {
  const auto foreign = foreignLogOf(inputs);
  StepLog* log = foreign ? foreign.get() : ownLog;
  bool carriesGradient = false;
  for (Tensor& output : outputs) {
    const bool isTraced = log != nullptr && isContinuous(output.dtype());
    TensorAccess::setTrace(output, isTraced ? log->newTrace() : 0);
    carriesGradient |= isTraced;
  }
  if (carriesGradient) log->add({makeOp(), std::move(inputs), {outputs.begin(), outputs.end()}});
}

}  // namespace

bool Tape::isOnLiveTape(const Tensor& x) { return StepLog::of(TensorAccess::trace(x)) != nullptr; }

void Tape::record(ir::OpRef op, Tensors inputs, std::span<Tensor> outputs) {
  addStep([&] { return ir::AnyOp(op); }, std::move(inputs), outputs);
}

void Tape::record(GradientFunction gradient, Tensors inputs, std::span<Tensor> outputs) {
  addStep([&] { return std::move(gradient); }, std::move(inputs), outputs);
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
  record([](const GradientCall& call) { return call.dys; }, {x}, {&watched, 1});
  return watched;
}

Tape::Steps Tape::Recording::finish() {
  Steps steps = ownLog->stepsFrom(start_);
  end();
  return steps;
}

}  // namespace weft
