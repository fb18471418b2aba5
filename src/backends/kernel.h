// A built-in kernel, in its two steps. *Prepare* sees shapes and constant inputs: it chooses a
// method, packs weights and says how much scratch memory it needs. *Run* sees the values.
#pragma once

#include <new>

#include "backends/constant.h"
#include "ir/op.h"

namespace weft {

using Inputs = std::span<const Array>;
using Outputs = std::span<HostBuffer* const>;

/// The room for so many bytes that vector code reads, and after which more can start a cache line.
constexpr size_t paddedBytes(size_t bytes) { return (bytes + HostBuffer::kPadding + 63) / 64 * 64; }

/// One for each input.
struct Constants : std::span<const Constant> {
  using span::span;

  bool runsOnce = false;  ///< As in an eager call. Work done ahead of the run then saves nothing.
};

/// A prepared kernel. It may be run many times, from many threads, on inputs of the same types.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  /// Writes into `outputs`, which have the types of `results`, and allocates nothing. Threads share
  /// `scratch`, and each takes what it needs for itself as `ThreadScratch`.
  virtual void run(Inputs /*inputs*/, Outputs /*outputs*/, void* /*scratch*/) const {}

  /// Instead of `run`, if it `makesOutputs`: they are on a device, or values decide their shapes.
  virtual Arrays make(Inputs /*inputs*/) const { return {}; }

  /// False for a constant that it has packed. A graph then gives `run` no elements for that input.
  virtual bool reads(size_t /*input*/) const { return true; }

  ir::ResultTypes results;
  size_t scratchBytes = 0;
  bool makesOutputs = false;
};

/// A backend's kernel for one op.
struct KernelFactory {
  using Condition = bool (*)(ir::Types inputs);

  std::string_view backend;
  size_t bytes;  ///< Of a prepared kernel.
  /// Makes one at `memory`, which is aligned to a cache line. The op must outlive it.
  Kernel* (*prepare)(void* memory, ir::OpRef op, ir::Types inputs, Constants constants);
  Condition takes;  ///< Null if it takes all that the definition does.
};

namespace detail {

/// A function as a kernel that has nothing to prepare beyond the plan.
template <class Plan, auto kFunction>
struct PlainKernel {
  PlainKernel(const Plan& given, Constants /*constants*/) : plan(given) {}

  void run(Inputs inputs, Outputs outputs, void* /*scratch*/) const {
    if constexpr (requires { kFunction(plan, inputs, outputs); }) {
      kFunction(plan, inputs, outputs);
    } else {
      kFunction(plan, inputs, *outputs[0]);
    }
  }

  const Plan& plan;
};

template <class Def, class Steps>
class WritingKernel final : public Kernel {
 public:
  WritingKernel(const Def& op, ir::Types inputs, Constants constants)
      : plan_(op.infer(inputs)), steps_(plan_, constants) {
    results = ir::resultsOf(plan_);
    if constexpr (requires { steps_.scratchBytes(); }) scratchBytes = steps_.scratchBytes();
  }

  void run(Inputs inputs, Outputs outputs, void* scratch) const override {
    steps_.run(inputs, outputs, scratch);
  }

  bool reads([[maybe_unused]] size_t input) const override {
    if constexpr (requires { steps_.reads(input); }) return steps_.reads(input);
    return true;
  }

 private:
  ir::PlanOf<Def> plan_;
  Steps steps_;
};

template <class Def, auto kFunction>
class MakingKernel final : public Kernel {
 public:
  MakingKernel(const Def& op, ir::Types inputs, Constants /*constants*/) : plan_(op.infer(inputs)) {
    results = ir::resultsOf(plan_);
    makesOutputs = true;
  }

  Arrays make(Inputs inputs) const override {
    if constexpr (std::same_as<decltype(kFunction(plan_, inputs)), Arrays>) {
      return kFunction(plan_, inputs);
    } else {
      return {Array(results[0].shape, kFunction(plan_, inputs))};
    }
  }

 private:
  ir::PlanOf<Def> plan_;
};

template <class Def, class Prepared>
KernelFactory factoryOf(std::string_view backend, KernelFactory::Condition takes) {
  const auto prepare = [](void* memory, ir::OpRef op, ir::Types inputs,
                          Constants constants) -> Kernel* {
    return new (memory) Prepared(op.as<Def>(), inputs, constants);
  };
  return {backend, sizeof(Prepared), prepare, takes};
}

}  // namespace detail
}  // namespace weft
