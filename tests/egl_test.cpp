// The webgl backend among a native program's threads, contexts and limits.
#include <epoxy/egl.h>
#include <sys/resource.h>

#include <fstream>
#include <thread>

#include "support.h"

namespace weft::test {
namespace {

using WebGlNative = Engine;

TEST_F(WebGlNative, UsesTheLauncherThatWasAskedFor) {
  const char* asked = std::getenv("WEFT_WEBGL_LAUNCHER");
  const std::string description = backends().at(1).description;
  EXPECT_TRUE(description.ends_with(std::string(asked != nullptr ? asked : "compute") + " shaders"))
      << description;
}

TEST_F(WebGlNative, ServesSeveralThreads) {
  setBackend("webgl");
  const Tensor shared = range(0, 1001) * 2;
  std::vector<std::jthread> threads(4);
  for (int i = 0; i < 4; ++i) {
    threads[i] = std::jthread([&, i] {
      for (int round = 0; round < 30; ++round) {
        EXPECT_SAME(grad([&](const Tensor& x) { return sum(x * shared * i); })(1), 1001000 * i);
      }
    });
  }
}

TEST_F(WebGlNative, LeavesTheProgramsOwnContextAlone) {
  EGLDisplay display = eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  ASSERT_TRUE(eglInitialize(display, nullptr, nullptr));
  const std::array<EGLint, 3> attributes{EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
  EGLContext own = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes.data());
  ASSERT_TRUE(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, own));
  glViewport(1, 2, 3, 4);

  setBackend("webgl");
  EXPECT_SAME(sum(range(0, 100) + 1), 5050);

  EXPECT_EQ(eglGetCurrentContext(), own);
  std::array<GLint, 4> viewport{};
  glGetIntegerv(GL_VIEWPORT, viewport.data());
  EXPECT_EQ(viewport, (std::array{1, 2, 3, 4}));
  EXPECT_EQ(glGetError(), GL_NO_ERROR);
  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglDestroyContext(display, own);
}

TEST_F(WebGlNative, TellsAChildOfForkToUseTheCpu) {
  setBackend("webgl");
  const auto child = [] {
    const bool refused = refuses([] { eval(scalar(1) + 1); }, {"webgl: a child of fork"});
    setBackend("cpu");
    _exit(refused && same(scalar(1) + 1, 2) ? 0 : 1);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

// A software driver's textures are in the address space, so capping that exhausts the device.
TEST(SoftwareDriver, ExhaustedMemoryIsAnErrorAndPasses) {
  const auto exhaust = [] {
    setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "/usr/share/glvnd/egl_vendor.d/50_mesa.json", 1);
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    setBackend("webgl");
    eval(ones({8}));
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit cap{pages * getpagesize() + (300 << 20), RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &cap);
    const bool refused =
        refuses([] { eval(ones({1 << 27})); }, {"webgl: the device is out of memory"});
    _exit(refused && same(ones({8}) + 1, fill({8}, 2)) ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exhaust(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weft::test
