#include "backends/webgl/backend.h"

#include "backends/backend_registry.h"
#include "backends/webgl/device.h"
#include "backends/webgl/kernels/reduce.h"
#include "backends/webgl/shaders/program_writer.h"
#include "base/dtype.h"

namespace weft::webgl {
namespace {

// A launch costs more than deferring, however small the op. The other two are the least that
// OpenGL ES 3 allows a driver to offer.
constexpr Backend::Limits kLimits{.eagerSize = 0, .inputs = kMaxTextures, .outputs = 4};

class WebGlBackend final : public Backend {
 public:
  WebGlBackend() : Backend(kLimits) {}

  std::string describe() const override { return device_.description(); }
  bool holds(DType dtype) const override { return fitsInWord(dtype); }
  BufferPtr upload(const std::shared_ptr<const HostBuffer>& buffer) override {
    return device_.upload(buffer);
  }
  bool runs(const Program& program) const override {
    return !program.user || !program.user->glsl.empty();
  }

  Buffers map(const Program& program, const Buffers& inputs) override {
    return launchProgram(program, inputs);
  }

  BufferPtr reduce(const Program& program, const Buffers& inputs,
                   const Reduction& reduction) override {
    return webgl::reduce(program, inputs, reduction);
  }

  void finish() override { device_.finish(); }
  int64_t bytesInUse() const override { return device_.pool().bytesInUse(); }
  int64_t bytesCached() const override { return device_.pool().bytesCached(); }

 private:
  Device& device_ = Device::instance();
};

}  // namespace

void prefetch(const Buffer& buffer, std::function<void(BufferPtr)> done) {
  static_cast<const Texture&>(buffer).prefetch(std::move(done));
}

/// Nothing of GL is loaded until it is chosen.
void registerBackend() {
  BackendRegistry::instance().add(kName, [] { return std::make_unique<WebGlBackend>(); });
}

}  // namespace weft::webgl
