// Backends: where tensors are stored and kernels run. See docs/architecture.md.
#pragma once

#include <weft/buffer.h>
#include <weft/program.h>

#include <functional>
#include <memory>
#include <span>

namespace weft {

using Buffers = std::vector<BufferPtr>;

/// Whatever a backend doesn't override happens on the CPU, so the smallest backend is an empty
/// class with a kernel registered under its name. Many threads may call one backend at once.
class Backend {
 public:
  /// What the engine must know to build programs for this backend.
  struct Limits {
    int64_t eagerSize = 256;  ///< An op on no more elements than this is not worth deferring.
    int inputs = 16;          ///< The most that a program may have, host scalars aside.
    int outputs = 8;
    /// Unless this is set, int64, float64 and the narrow dtypes are left to the CPU.
    bool knowsAllDTypes = false;
  };

  Backend() = default;
  explicit Backend(const Limits& limits) : limits_(limits) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The name it was registered under.
  const std::string& name() const { return name_; }
  const Limits& limits() const { return limits_; }

  /// One line on the hardware in use.
  virtual std::string describe() const { return {}; }

  /// Whether its kernels take this dtype, if `Limits` lets it have that. If not, the CPU's run.
  virtual bool holds(DType /*dtype*/) const { return true; }

  /// A buffer in main memory, as this backend stores it.
  virtual BufferPtr upload(const std::shared_ptr<const HostBuffer>& buffer) { return buffer; }

  /// Whether `map` and `reduce` can run this program.
  virtual bool runs(const Program& /*program*/) const { return false; }

  /// Computes a program's outputs. An input of one element may still be in main memory.
  virtual Buffers map(const Program& program, const Buffers& inputs);

  /// Computes a reduction of a program's output.
  virtual BufferPtr reduce(const Program& program, const Buffers& inputs,
                           const Reduction& reduction);

  /// A short cut past `map` for one op on no more than `eagerSize` elements. Each operand has as
  /// many as the result, or one. It may decline by returning false.
  virtual bool apply(Op /*op*/, std::span<const HostBuffer* const> /*operands*/,
                     HostBuffer& /*result*/) {
    return false;
  }

  /// Waits for the work that has been started.
  virtual void finish() {}

  /// The bytes that live buffers take on the device, and those kept there for reuse.
  virtual int64_t bytesInUse() const { return 0; }
  virtual int64_t bytesCached() const { return 0; }

 private:
  friend class BackendRegistry;

  std::string name_;
  Limits limits_;
};

/// Starts a backend, or throws an `Error` that says what is missing.
using BackendFactory = std::function<std::unique_ptr<Backend>()>;

/// Makes a backend known to `setBackend`, which starts it on first use. Its name must be new.
void registerBackend(std::string_view name, BackendFactory factory);

}  // namespace weft
