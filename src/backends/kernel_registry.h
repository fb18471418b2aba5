// The kernels of every backend, by name.
#pragma once

#include <weft/kernel.h>
#include <weft/program.h>

#include <memory>

namespace weft {

void addKernel(std::string_view name, std::string_view backend, KernelFunction kernel);

/// Null if the backend has no such kernel.
std::shared_ptr<const KernelFunction> findKernel(std::string_view name, std::string_view backend);

std::vector<std::string> kernelNamesOf(std::string_view backend);

/// Whether some backend has its own kernel for a row of the op table. It is quick to ask.
bool isOverridden(Op op);

/// Adds a built-in kernel. Constructing its `Definition` checks the arguments and works out the
/// shapes, in the same way for every backend; `run` only has to compute. It returns a buffer for
/// the definition's `shape` or, if there are several outputs or the data decide a shape, `Arrays`.
template <class Definition, class Run>
void addKernel(std::string_view backend, Run run) {
  addKernel(Definition::kName, backend, [run](const Arrays& inputs, const Attrs& attrs) {
    const Definition definition(inputs, attrs);
    if constexpr (std::same_as<decltype(run(definition, inputs)), Arrays>) {
      return run(definition, inputs);
    } else {
      Arrays outputs;
      outputs.emplace_back(definition.shape, run(definition, inputs));
      return outputs;
    }
  });
}

}  // namespace weft
