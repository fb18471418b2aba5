// Where and when ops run, and what they cost.
#pragma once

#include <weft/tensor.h>

#include <functional>

namespace weft {

/// The library's version, such as "0.1.0".
std::string_view version();

namespace detail {
void eval(std::span<const Tensor* const> tensors);
}

/// Computes these tensors now, together where they share work, and waits for them.
/// Nothing depends on calling it: a tensor is computed when it is read.
void eval(const Tensors& tensors);
template <std::same_as<Tensor>... More>
void eval(const Tensor& first, const More&... more) {
  detail::eval(std::array<const Tensor*, 1 + sizeof...(More)>{&first, &more...});
}

/// Runs later ops, from every thread, on this backend. Tensors follow when they are needed.
/// If the backend can't start, the error says why and the current one stays.
void setBackend(std::string_view name);

/// The name of the current backend: "cpu" at first.
std::string getBackend();

struct BackendInfo {
  std::string name;
  bool available;
  std::string description;  ///< Its hardware, or what it lacks.
};

/// Tries to start every registered backend, and reports on each.
std::vector<BackendInfo> backends();

/// The number of threads that the CPU backend uses. It starts as WEFT_NUM_THREADS, or else as the
/// number of CPUs that the process's affinity and cgroup quota allow.
int numThreads();
void setNumThreads(int count);

enum class Deferral : uint8_t {
  automatic,  ///< Ops are deferred and fused unless they are small.
  never,      ///< Each op runs at its call.
  always,     ///< Small ops are deferred too.
};

/// For testing and measuring: on the CPU every setting gives the same bits.
void setDeferral(Deferral deferral);

struct MemoryInfo {
  int64_t numDataBuffers;  ///< Live values, stored or deferred. Copies and reshapes share one.
  int64_t numBytes;        ///< What they take in main memory. Deferred ones take none.
  int64_t numBytesInGPU;   ///< What they take on devices.
  int64_t numBytesCached;  ///< Freed, and kept for reuse, in main memory and on devices.
};

MemoryInfo memory();

struct KernelInfo {
  std::string name;     ///< A fused pass joins its kernels' names: "SquaredDifference+Sum".
  std::string backend;  ///< Where it really ran.
  int64_t outputSize;   ///< Elements, in all its outputs.
  double kernelTimeMs;
};

struct ProfileInfo {
  std::vector<KernelInfo> kernels;
  int64_t newBytes = 0;   ///< How much more is stored at the end than at the start.
  int64_t peakBytes = 0;  ///< The most that was stored after any kernel, over that at the start.
  Tensor result;          ///< What the function returned, if a tensor.
};

/// Calls `f`, computes the tensor it returns, and lists the kernels that this thread ran.
ProfileInfo profile(const std::function<Tensor()>& f);
template <std::invocable F>
  requires std::is_void_v<std::invoke_result_t<F>>
ProfileInfo profile(F&& f) {
  return profile([&] {
    f();
    return Tensor();
  });
}

}  // namespace weft
