// A WebGL2 context on a canvas that is not part of the page.
#include "backends/webgl/context.h"

#include <emscripten.h>
#include <emscripten/html5.h>

#include "base/fail.h"

// clang-format off
EM_JS_DEPS(weftContext, "$GL");

EM_JS(EMSCRIPTEN_WEBGL_CONTEXT_HANDLE, weftCreateContext, (), {
  const canvas = globalThis.OffscreenCanvas ? new OffscreenCanvas(1, 1) : globalThis.document?.createElement("canvas");
  const options = {majorVersion: 2, depth: false, antialias: false, powerPreference: "high-performance"};
  const context = canvas?.getContext("webgl2", options);
  return context ? GL.registerContext(context, options) : 0;
});
// clang-format on

namespace weft::webgl {
namespace {

class BrowserContext final : public Context {
 public:
  BrowserContext() : handle_(weftCreateContext()) {
    if (handle_ == 0) fail("webgl", "this browser gives no WebGL2 context");
  }

  void run(const std::function<void()>& task) override {
    struct Restore {
      ~Restore() { emscripten_webgl_make_context_current(previous); }
      EMSCRIPTEN_WEBGL_CONTEXT_HANDLE previous;
    };
    const Restore restore{emscripten_webgl_get_current_context()};
    emscripten_webgl_make_context_current(handle_);
    task();
  }

  bool isLost() override { return emscripten_is_webgl_context_lost(handle_); }

  std::string renderer() override {
    constexpr GLenum kUnmaskedRenderer = 0x9246;
    if (!emscripten_webgl_enable_extension(handle_, "WEBGL_debug_renderer_info")) return "WebGL2";
    return reinterpret_cast<const char*>(glGetString(kUnmaskedRenderer));
  }

 private:
  EMSCRIPTEN_WEBGL_CONTEXT_HANDLE handle_;
};

}  // namespace

std::unique_ptr<Context> Context::create() { return std::make_unique<BrowserContext>(); }

}  // namespace weft::webgl
