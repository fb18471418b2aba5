// Finding a kernel by its name, running it, and recording it on the tape.
#pragma once

#include <weft/kernel.h>

namespace weft {

void addComposedKernel(std::string_view name, ComposedKernel kernel);

/// Whether `runKernel` knows this name on every backend.
bool isKernel(std::string_view name);

Tensor onlyOutput(std::string_view name, Tensors outputs);

/// `runKernel` for a kernel of one output.
inline Tensor runKernel1(std::string_view name, const Tensors& inputs, const Attrs& attrs = {}) {
  return onlyOutput(name, runKernel(name, inputs, attrs));
}

/// An optional input as a kernel takes it: if it has no value, a tensor of shape [0].
Tensor orAbsent(const Tensor& x);

/// While it is set, it is told of each of this thread's calls of `runKernel`.
using KernelObserver = void (*)(std::string_view name, const Tensors& inputs, const Attrs& attrs);
void setKernelObserver(KernelObserver observer);

/// Runs the kernel that the current backend has under this name, without recording it.
/// Returns nothing if there is none that takes these inputs.
std::optional<Tensors> tryBackendKernel(std::string_view name, const Tensors& inputs,
                                        const Attrs& attrs);

}  // namespace weft
