// The kernels of every backend: the built-in ones by definition, and a program's own by name.
#pragma once

#include <weft/program.h>

#include "backends/kernel.h"

namespace weft {

void addKernel(ir::OpType& type, const KernelFactory& factory);

/// Adds a kernel that is a class, with:
///
///   Steps(const Plan& plan, Constants constants)    The plan outlives it.
///   size_t scratchBytes() const                     If it needs any.
///   bool reads(size_t input) const                  If it packs a constant.
///   void run(Inputs, Outputs, void* scratch) const
///
/// For inputs that it doesn't `take`, the op runs as if the backend had no kernel for it.
template <class Def, class Steps>
void addKernel(std::string_view backend, KernelFactory::Condition takes = nullptr) {
  addKernel(ir::typeOf<Def>,
            detail::factoryOf<Def, detail::WritingKernel<Def, Steps>>(backend, takes));
}

/// Adds a kernel that is one function, of one of these forms:
///
///   void (const Plan&, Inputs, HostBuffer& or Outputs)    It writes its outputs.
///   BufferPtr or Arrays (const Plan&, Inputs)             It makes them.
template <class Def, auto kFunction>
void addKernel(std::string_view backend, KernelFactory::Condition takes = nullptr) {
  using Plan = ir::PlanOf<Def>;
  if constexpr (std::invocable<decltype(kFunction), const Plan&, Inputs>) {
    addKernel(ir::typeOf<Def>,
              detail::factoryOf<Def, detail::MakingKernel<Def, kFunction>>(backend, takes));
  } else {
    addKernel<Def, detail::PlainKernel<Plan, kFunction>>(backend, takes);
  }
}

/// Null if the backend has no built-in kernel for this op.
const KernelFactory* findKernel(const ir::OpType& type, std::string_view backend);

/// A program's own kernel, which comes before a built-in one.
void addKernel(std::string_view name, std::string_view backend, KernelFunction kernel);
std::shared_ptr<const KernelFunction> findKernel(std::string_view name, std::string_view backend);

/// Whether the backend has a kernel of either kind under this name.
bool hasKernel(std::string_view name, std::string_view backend);

}  // namespace weft
