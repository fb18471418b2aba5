#include "eager/run_kernel.h"

#include <weft/create.h>

#include <algorithm>
#include <set>

#include "backends/kernel_registry.h"
#include "backends/named_table.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/backends.h"
#include "eager/complex_kernels.h"
#include "eager/deferral.h"
#include "eager/profiler.h"
#include "eager/tape.h"

namespace weft {
namespace {

NamedTable<ComposedKernel>& composedKernels() {
  static auto* table = new NamedTable<ComposedKernel>;
  return *table;
}

NamedTable<ComposedKernel>& complexKernels() {
  static auto* table = new NamedTable<ComposedKernel>;
  return *table;
}

thread_local KernelObserver kernelObserver = nullptr;

Arrays arraysOn(Backend& backend, std::string_view name, const Tensors& inputs) {
  std::vector<NodePtr> nodes;
  nodes.reserve(inputs.size());
  for (const Tensor& input : inputs) nodes.push_back(TensorAccess::node(name, input));
  compute(nodes);
  Arrays arrays;
  arrays.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    arrays.emplace_back(inputs[i].shape(), nodes[i]->on(backend));
  }
  return arrays;
}

Arrays callKernel(std::string_view name, const KernelFunction& kernel, const Arrays& inputs,
                  const Attrs& attrs) try {
  return kernel(inputs, attrs);
} catch (const std::bad_alloc&) {
  fail(name, "out of memory");
}

std::optional<Tensors> tryOn(Backend& backend, std::string_view name, const Tensors& inputs,
                             const Attrs& attrs) {
  const auto kernel = findKernel(name, backend.name());
  const auto isHeld = [&](const Tensor& input) { return backend.holds(input.dtype()); };
  if (!kernel || !std::ranges::all_of(inputs, isHeld)) return std::nullopt;

  const Arrays arrays = arraysOn(backend, name, inputs);
  const KernelTimer timer(backend);
  Tensors outputs;
  int64_t outputSize = 0;
  for (Array& array : callKernel(name, *kernel, arrays, attrs)) {
    if (!array.buffer || array.buffer->size() != checkedSize(name, array.shape)) {
      fail(name, "the kernel returned shape {} with a buffer of {} elements", array.shape,
           array.buffer ? array.buffer->size() : 0);
    }
    outputSize += array.buffer->size();
    outputs.push_back(
        TensorAccess::make(array.shape, storedNode(std::move(array.buffer), backend)));
  }
  if (timer.active()) timer.record(name, outputSize);
  return outputs;
}

}  // namespace

void addComposedKernel(std::string_view name, ComposedKernel kernel) {
  if (!kernel) fail("registerKernel", "the function for '{}' is empty", name);
  composedKernels().set(name, std::move(kernel));
}

void addComplexKernel(std::string_view name, ComposedKernel kernel) {
  complexKernels().set(name, std::move(kernel));
}

void registerKernel(std::string_view name, ComposedKernel kernel) {
  ensureBuiltins();
  if (opOfKernel(name))
    fail("registerKernel", "'{}' is element-wise, so it can only be replaced for one backend",
         name);
  addComposedKernel(name, std::move(kernel));
}

void registerKernel(std::string_view name, std::string_view backend, KernelFunction kernel) {
  ensureBuiltins();
  addKernel(name, backend, std::move(kernel));
}

std::optional<Tensors> tryBackendKernel(std::string_view name, const Tensors& inputs,
                                        const Attrs& attrs) {
  return tryOn(currentBackend(), name, inputs, attrs);
}

Tensors runKernel(std::string_view name, const Tensors& inputs, const Attrs& attrs) {
  if (kernelObserver != nullptr) kernelObserver(name, inputs, attrs);
  if (std::ranges::count(inputs, DType::complex64, &Tensor::dtype) > 0) {
    ensureBuiltins();
    if (const auto kernel = complexKernels().find(name)) return (*kernel)(inputs, attrs);
  }
  const bool watched = std::ranges::any_of(inputs, Tape::watches);
  // An element-wise op promotes its operands first, and then finds a backend's own kernel and
  // records itself.
  const bool isElementwise = opOfKernel(name).has_value();
  auto outputs = isElementwise ? std::nullopt : tryBackendKernel(name, inputs, attrs);
  if (!outputs) {
    ensureBuiltins();
    if (const auto composed = composedKernels().find(name)) {
      if (!watched || isElementwise || !findGradient(name)) return (*composed)(inputs, attrs);
      const Tape::Pause pause;
      outputs = (*composed)(inputs, attrs);
    } else {
      outputs = tryOn(cpuBackend(), name, inputs, attrs);
    }
  }
  if (!outputs) fail("runKernel", "no kernel is named '{}' on '{}'", name, currentBackend().name());
  if (watched) Tape::record(name, inputs, *outputs, attrs);
  return std::move(*outputs);
}

Tensor orAbsent(const Tensor& x) {
  return x.defined() ? x : tensor(HostBuffer(DType::float32, 0), {0});
}

void setKernelObserver(KernelObserver observer) { kernelObserver = observer; }

std::vector<std::string> kernelNames() {
  std::set<std::string> names;
  for (const auto& list : {kernelNamesOf(cpuBackend().name()), composedKernels().names()}) {
    names.insert(list.begin(), list.end());
  }
  return {names.begin(), names.end()};
}

bool isKernel(std::string_view name) {
  return findKernel(name, cpuBackend().name()) || composedKernels().find(name);
}

Tensor onlyOutput(std::string_view name, Tensors outputs) {
  if (outputs.size() != 1) fail(name, "the kernel returned {} outputs, not 1", outputs.size());
  return std::move(outputs[0]);
}

}  // namespace weft
