#pragma once

#include <weft/backend.h>

#include <unordered_map>

#include "backends/webgl/shaders/shader.h"

namespace weft::webgl {

/// Compiles shaders and launches them, as compute shaders where the context has those, and
/// otherwise as fragment shaders. Any thread may call it. Natively, uploads and launches are
/// queued, and a launch's failure is thrown by a read of what depends on it, or else by `finish`.
class Device {
 public:
  /// The one device, which starts on the first call that succeeds.
  static Device& instance();

  BufferPtr upload(const std::shared_ptr<const HostBuffer>& buffer);

  /// Runs a shader for each texel of new textures of `size` elements, one for each of `dtypes`.
  Buffers launch(const Shader& shader, int64_t size, std::span<const DType> dtypes);
  BufferPtr launch(const Shader& shader, int64_t size, DType dtype) {
    return launch(shader, size, {&dtype, 1})[0];
  }

  /// Waits for all that is queued.
  void finish();

  const std::string& description() const { return description_; }
  bool usesCompute() const { return usesCompute_; }
  /// Whether the driver computes on the CPU.
  bool isSoftware() const { return isSoftware_; }
  const TexturePool& pool() const { return *pool_; }
  Context& context() const { return *context_; }
  int64_t programsCompiled() const { return compiled_; }
  /// How often a launch has followed a read, for which the device had to run dry.
  int64_t stalls() const { return stalls_; }

 private:
  struct Compiled {
    GLuint program;
    GLint uniforms;
    uint64_t lastUse;
  };

  Device();
  void execute(const Shader& shader, std::span<const StoragePtr> targets);
  const Compiled& programFor(const Shader& shader, size_t outputs);
  Compiled compile(const Shader& shader, size_t outputs);

  std::unique_ptr<Context> context_;
  std::unique_ptr<TexturePool> pool_;
  std::string description_;
  bool usesCompute_ = false;
  bool isSoftware_ = false;
  std::unordered_map<std::string, Compiled> programs_;
  uint64_t launches_ = 0;
  std::atomic<int64_t> compiled_ = 0;
  std::atomic<int64_t> stalls_ = 0;
};

}  // namespace weft::webgl
