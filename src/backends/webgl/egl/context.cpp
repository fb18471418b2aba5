// A headless context through EGL. libepoxy aborts on any call that it can't resolve, so every
// library and extension is looked for before it is used.
#include "backends/webgl/context.h"

#include <dlfcn.h>
#include <epoxy/egl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "backends/webgl/egl/context_thread.h"
#include "base/fail.h"

namespace weft::webgl {
namespace {

struct Platform {
  EGLenum kind;
  void* device;
};

bool hasExtension(const char* extensions, const char* name) {
  return extensions != nullptr && epoxy_extension_in_string(extensions, name);
}

/// The places to try, hardware first. The default display isn't one: it needs a window system.
std::vector<Platform> platforms() {
  if (!epoxy_has_egl()) fail("webgl", "libEGL.so.1 is missing (Debian's package is libegl1)");
  if (dlopen("libGLESv2.so.2", RTLD_LAZY) == nullptr) {
    fail("webgl", "libGLESv2.so.2 is missing (Debian's package is libgles2)");
  }
  const char* extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  if (!hasExtension(extensions, "EGL_EXT_platform_base")) return {};

  std::vector<Platform> found;
  if (hasExtension(extensions, "EGL_EXT_platform_device") &&
      hasExtension(extensions, "EGL_EXT_device_base")) {
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    eglQueryDevicesEXT(devices.size(), devices.data(), &count);
    std::stable_partition(devices.begin(), devices.begin() + count, [](EGLDeviceEXT device) {
      return !hasExtension(eglQueryDeviceStringEXT(device, EGL_EXTENSIONS),
                           "EGL_MESA_device_software");
    });
    for (EGLint i = 0; i < count; ++i) found.push_back({EGL_PLATFORM_DEVICE_EXT, devices[i]});
  }
  if (hasExtension(extensions, "EGL_MESA_platform_surfaceless")) {
    found.push_back({EGL_PLATFORM_SURFACELESS_MESA, nullptr});
  }
  return found;
}

/// The display is never terminated: the program may have the same one.
bool makeContextOn(const Platform& platform) {
  EGLDisplay display = eglGetPlatformDisplayEXT(platform.kind, platform.device, nullptr);
  if (display == EGL_NO_DISPLAY || eglInitialize(display, nullptr, nullptr) == EGL_FALSE)
    return false;

  constexpr std::array<EGLint, 5> kWanted{EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE,
                                          0, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  if (eglChooseConfig(display, kWanted.data(), &config, 1, &count) == EGL_FALSE || count == 0)
    return false;

  // Without being asked, a driver needn't tell of a reset. One that can't refuses to be asked.
  constexpr std::array<EGLint, 5> kWithResets{EGL_CONTEXT_CLIENT_VERSION, 3,
                                              EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                                              EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
  constexpr std::array<EGLint, 3> kPlain{EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
  eglBindAPI(EGL_OPENGL_ES_API);
  EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, kWithResets.data());
  if (context == EGL_NO_CONTEXT) {
    context = eglCreateContext(display, config, EGL_NO_CONTEXT, kPlain.data());
  }
  if (context == EGL_NO_CONTEXT) return false;
  if (eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE) return true;
  eglDestroyContext(display, context);
  return false;
}

/// libepoxy looks a function up at its first call, by the context's version. A lost context has
/// none, so it would abort. A handler that the program has set stays.
void resolveThroughEgl() {
  const auto previous =
      epoxy_set_resolver_failure_handler([](const char* name) { return eglGetProcAddress(name); });
  if (previous != nullptr) epoxy_set_resolver_failure_handler(previous);
}

class EglContext final : public Context {
 public:
  EglContext() {
    thread_.run([this] {
      if (std::ranges::none_of(platforms(), makeContextOn)) {
        fail("webgl",
             "no EGL driver gives a headless OpenGL ES 3 context (without a GPU, install "
             "Debian's libegl-mesa0 and libgl1-mesa-dri)");
      }
      resolveThroughEgl();
      GLint mostInGroup = 0;
      if (epoxy_gl_version() >= 31) {
        glGetIntegerv(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS, &mostInGroup);
      }
      hasCompute_ = mostInGroup >= kGroupSize;
      tellsOfResets_ = epoxy_gl_version() >= 32 || epoxy_has_gl_extension("GL_KHR_robustness");
      thread_.setFinish([] { glFinish(); });
    });
    // For an exit that doesn't come from a main thread that has used the backend.
    std::atexit([] { ContextThread::instance().close(); });
  }

  void run(const std::function<void()>& task) override { thread_.run(task); }

  void whenIdle(std::function<void()> task) override { thread_.whenIdle(std::move(task)); }

  void post(std::function<void()> task, int64_t bytes) override {
    thread_.post(std::move(task), bytes);
  }

  bool isLost() override {
    isLost_ = isLost_ || (tellsOfResets_ && glGetGraphicsResetStatus() != GL_NO_ERROR);
    return isLost_;
  }

  bool hasCompute() const override { return hasCompute_; }

  void dispatch(std::span<const GLuint> images, int groupsAcross, int groupsDown) override {
    for (GLuint unit = 0; unit < images.size(); ++unit) {
      glBindImageTexture(unit, images[unit], 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA32I);
    }
    glDispatchCompute(groupsAcross, groupsDown, 1);
    glMemoryBarrier(GL_TEXTURE_FETCH_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT |
                    GL_TEXTURE_UPDATE_BARRIER_BIT | GL_FRAMEBUFFER_BARRIER_BIT);
  }

  std::string renderer() override {
    return reinterpret_cast<const char*>(glGetString(GL_RENDERER));
  }

 private:
  ContextThread& thread_ = ContextThread::instance();
  bool hasCompute_ = false;
  bool tellsOfResets_ = false;
  bool isLost_ = false;
};

}  // namespace

std::unique_ptr<Context> Context::create() { return std::make_unique<EglContext>(); }

}  // namespace weft::webgl
