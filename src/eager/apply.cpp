#include "eager/apply.h"

#include <weft/create.h>

#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "eager/backends.h"
#include "eager/deferral/pending_product.h"
#include "eager/launch.h"
#include "eager/recording/recorder.h"
#include "eager/recording/tape.h"
#include "ir/elementwise/cast.h"

namespace weft {
namespace {

thread_local OpObserver opObserver = nullptr;

bool needsWidening(const ir::Schema& schema, TensorSpan inputs, size_t index) {
  return isNarrow(inputs[index].dtype()) && !schema.keepsNarrow(index, inputs.size());
}

bool needsWidening(const ir::Schema& schema, TensorSpan inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (needsWidening(schema, inputs, i)) return true;
  }
  return false;
}

Tensors widenedInputs(const ir::Schema& schema, TensorSpan inputs) {
  Tensors all = inputs.toList();
  for (size_t i = 0; i < all.size(); ++i) {
    if (needsWidening(schema, inputs, i))
      all[i] = apply(ir::Cast{widened(all[i].dtype())}, {all[i]});
  }
  return all;
}

/// Runs the backend's kernel, if it has one that takes these inputs.
bool tryKernel(Backend& backend, ir::OpRef op, TensorSpan inputs, Results& results) {
  const auto isHeld = [&](const Tensor& input) {
    return knows(backend, input.dtype()) && backend.holds(input.dtype());
  };
  if (op.type().isOverridden) {
    const auto kernel = findKernel(op.schema().name, backend.name());
    if (kernel && std::ranges::all_of(inputs, isHeld)) {
      results = launch(backend, *kernel, op, withAbsentAsEmpty(inputs));
      return true;
    }
  }
  if (const auto& view = rulesOf(op.type()).view) {
    if (std::optional<Tensor> result = view(op, inputs)) {
      results.push_back(std::move(*result));
      return true;
    }
  }
  const KernelFactory* factory = findKernel(op.type(), backend.name());
  return factory != nullptr && std::ranges::all_of(inputs, isHeld) &&
         (tryPutOffProduct(backend, op, inputs, results) ||
          launch(backend, *factory, op, inputs, results));
}

/// Runs the ops that it is made of, if it is made of any.
bool tryComposed(ir::OpRef op, TensorSpan inputs, Results& results) {
  if (const auto kernel = op.type().isOverridden ? findComposedKernel(op.schema().name) : nullptr) {
    results = (*kernel)(withAbsentAsEmpty(inputs), op.attrs());
    return true;
  }
  const auto& composed = rulesOf(op.type()).composed;
  if (composed) results = composed(op, inputs);
  return static_cast<bool>(composed);
}

}  // namespace

Results applyAll(ir::OpRef op, TensorSpan inputs) {
  Backend& backend = currentBackend();  // This also registers what is built in.
  const ir::Schema& schema = op.schema();
  if (opObserver != nullptr) opObserver(op, inputs);
  schema.checkCount(inputs.size());
  bool isWatched = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!schema.isOptional(i, inputs.size())) TensorAccess::node(schema.function, inputs[i]);
    isWatched |= Tape::watches(inputs[i]);
  }

  if (needsWidening(schema, inputs)) return applyAll(op, widenedInputs(schema, inputs));
  const Rules& rules = rulesOf(op.type());
  if (rules.isRewritten && rules.isRewritten(inputs)) return rules.rewrite(op, inputs);

  Results results;
  Recorder* const recorder = Recorder::current();
  const bool isRecorded = recorder != nullptr && recorder->recordOp(op, inputs, results);
  if (!isRecorded && !tryKernel(backend, op, inputs, results)) {
    // With no gradient of its own, a composed op leaves its parts on the tape instead.
    const bool hidesParts = isWatched && hasGradient(op.type());
    const Tape::Pause pause(hidesParts);
    if (tryComposed(op, inputs, results)) {
      isWatched = hidesParts;
    } else if (!tryKernel(cpuBackend(), op, inputs, results)) {
      fail("runKernel", "no kernel is named '{}' on '{}'", schema.name, backend.name());
    }
  }
  if (isWatched) Tape::record(op, inputs.toList(), results);
  return results;
}

Tensor Apply::operator()(ir::OpRef op, TensorSpan inputs) const {
  Results results = applyAll(op, inputs);
  if (results.size() != 1) {
    fail(op.schema().name, "the kernel returned {} outputs, not 1", results.size());
  }
  return std::move(results[0]);
}

bool isRewritten(ir::OpRef op, TensorSpan inputs) {
  const Rules& rules = rulesOf(op.type());
  op.schema().checkCount(inputs.size());
  return needsWidening(op.schema(), inputs) || (rules.isRewritten && rules.isRewritten(inputs));
}

bool hasKernelFor(ir::OpRef op) { return hasKernel(op.schema().name, currentBackend().name()); }

Tensors withAbsentAsEmpty(TensorSpan inputs) {
  Tensors all = inputs.toList();
  for (Tensor& input : all) {
    if (!input.defined())
      input = tensor(ir::absentArray().buffer->download(), ir::absentType().shape);
  }
  return all;
}

void setOpObserver(OpObserver observer) { opObserver = observer; }

}  // namespace weft
