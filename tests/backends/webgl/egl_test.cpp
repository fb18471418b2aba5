// The webgl backend among a native program's threads, contexts and limits.
#include <epoxy/egl.h>
#include <sys/resource.h>

#include <fstream>
#include <future>
#include <thread>

#include "backends/webgl/backend.h"
#include "backends/webgl/device.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"
#include "support.h"

namespace weft::test {
namespace {

using WebGlNative = Engine;

/// Runs `program` as the main thread of a fresh process, which must exit with 0.
void expectCleanExit(const std::function<void()>& program) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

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

TEST_F(WebGlNative, LaunchesAndPrefetchesWithoutWaitingForTheDevice) {
  setBackend("webgl");
  webgl::Device& device = webgl::Device::instance();
  const Tensor x = range(0, 1000);
  std::promise<void> gate;
  device.context().post([opened = gate.get_future().share()] { opened.wait(); }, 0);

  // Were any of this to wait for the device, the gate would never open.
  const Tensor y = reverse(reverse(x + 1) * 2);
  std::promise<BufferPtr> arrival;
  webgl::prefetch(*TensorAccess::node("test", y)->on(currentBackend()),
                  [&](BufferPtr values) { arrival.set_value(std::move(values)); });
  gate.set_value();
  EXPECT_EQ(arrival.get_future().get()->host()->data<float>()[999], 2000);
  device.finish();
}

TEST_F(WebGlNative, ChecksIndicesThatItHasSeenWithoutWaitingForTheDevice) {
  setBackend("webgl");
  webgl::Device& device = webgl::Device::instance();
  const Tensor x = range(0, 1000);
  const Tensor few = ints({3, 1});
  setBackend("cpu");
  const Tensor fromCpu = few + few;
  eval(fromCpu);
  setBackend("webgl");
  const Tensor many = range(0, 100'000, 1, DType::int32) % ints(1000);
  const Tensor uploaded = tensor(many.toVector<int32_t>());
  const Tensor used = reverse(few);
  const Tensor prefetched = reverse(used);
  eval(gather(x, few), gather(x, fromCpu), gather(x, uploaded), gather(x, used));
  webgl::prefetch(*TensorAccess::node("test", prefetched)->on(currentBackend()),
                  [](const BufferPtr& /*values*/) {});
  device.finish();

  for (const Tensor& indices : {few, fromCpu, uploaded, used, prefetched}) {
    std::promise<void> gate;
    bool wasOpened = false;
    device.context().post(
        [&, opened = gate.get_future().share()] {
          wasOpened = opened.wait_for(std::chrono::seconds(5)) == std::future_status::ready;
        },
        0);
    const Tensor picked = gather(x, indices);
    gate.set_value();
    EXPECT_SAME(picked, cast(indices, DType::float32));
    EXPECT_TRUE(wasOpened) << indices.size();
  }
}

TEST_F(WebGlNative, MakesACallerWaitOnceTheQueueIsFull) {
  webgl::Context& context = webgl::Device::instance().context();
  std::atomic<int> done = 0;
  for (int posted = 1; posted <= 20; ++posted) {
    context.post([&] { std::this_thread::sleep_for(std::chrono::milliseconds(1)), ++done; },
                 100 << 20);
    EXPECT_LE(posted - done, 3);
  }
  context.run([] {});
  EXPECT_EQ(done, 20);
}

TEST_F(WebGlNative, ThrowsAQueuedFailureFromWhatDependsOnIt) {
  setBackend("webgl");
  const auto broken = [] {
    webgl::Shader shader;
    shader.line("nonesuch");
    const BufferPtr buffer = webgl::Device::instance().launch(shader, 4, DType::float32);
    return TensorAccess::make({4}, storedNode(buffer, currentBackend()));
  };
  const Tensor dependent = reverse(broken() + 1);
  EXPECT_SAME(reverse({1, 2}), {2, 1});
  for (int i = 0; i < 2; ++i) EXPECT_REFUSED(dependent.toVector<float>(), "doesn't compile");
  eval(reverse({1, 2}));

  // If nothing reads it, its own thread is told, once, when that next waits.
  broken();
  std::jthread([] { eval(reverse({1, 2})); }).join();
  EXPECT_REFUSED(eval(reverse({1, 2})), "doesn't compile");
  eval(reverse({1, 2}));

  // A new thread often has the id of one that has ended.
  std::jthread(broken).join();
  std::jthread([] { EXPECT_NO_THROW(eval(reverse({1, 2}))); }).join();
}

TEST_F(WebGlNative, ExitsWithoutRunningWhatIsQueued) {
  expectCleanExit([] {
    setBackend("webgl");
    webgl::Context& context = webgl::Device::instance().context();
    for (int i = 0; i < 10000; ++i) {
      context.post([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }, 0);
    }
    context.post([] { _exit(1); }, 0);
    std::exit(0);
  });
}

TEST_F(WebGlNative, StopsBeforeAnyExitHandlerThoughOtherThreadsLive) {
  expectCleanExit([] {
    static std::atomic<int> tasks = 0;
    webgl::Context& context = webgl::Device::instance().context();
    std::thread([&context] {
      while (true) context.run([] { ++tasks; });
    }).detach();
    while (tasks == 0) std::this_thread::yield();
    // It stands for the handlers that a driver registers when it first compiles.
    std::atexit([] {
      const int before = tasks;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      _exit(tasks == before ? 0 : 1);
    });
    std::exit(1);
  });
}

TEST_F(WebGlNative, RefusesTheDeviceToAnExitHandler) {
  expectCleanExit([] {
    setBackend("webgl");
    std::atexit([] {
      const bool refused = refuses([] { eval(range(0, 9) + 1); }, {"the program is exiting"});
      setBackend("cpu");
      _exit(refused && same(scalar(1) + 1, 2) ? 0 : 1);
    });
    std::exit(1);
  });
}

// No driver resets on request, so this stands in for the two functions that then answer otherwise.
TEST_F(WebGlNative, ReportsAResetThatComesBeforeItsFirstRead) {
  expectCleanExit([] {
    setBackend("webgl");
    const Tensor x = range(0, 9) + 1;
    eval(x);
    webgl::Device::instance().context().run([] {
      epoxy_glGetString = [](GLenum /*name*/) -> const GLubyte* { return nullptr; };
      epoxy_glGetGraphicsResetStatus = []() -> GLenum { return GL_GUILTY_CONTEXT_RESET; };
    });
    _exit(refuses([&] { x.toVector<float>(); }, {"the GL context was lost"}) ? 0 : 1);
  });
}

TEST_F(WebGlNative, DoesWithoutNewsOfResets) {
  expectCleanExit([] {
    eglCreateContext(EGL_NO_DISPLAY, nullptr, EGL_NO_CONTEXT, nullptr);  // To have it looked up.
    static const auto create = epoxy_eglCreateContext;
    epoxy_eglCreateContext = [](EGLDisplay display, EGLConfig config, EGLContext shared,
                                const EGLint* attributes) {
      return attributes[2] == EGL_NONE ? create(display, config, shared, attributes)
                                       : EGL_NO_CONTEXT;
    };
    setBackend("webgl");
    _exit(same(range(0, 2) + 1, {1, 2}) ? 0 : 1);
  });
}

// A software driver's textures are in the address space, so capping that exhausts the device.
TEST(SoftwareDriver, ExhaustedMemoryIsAnErrorAndPasses) {
  expectCleanExit([] {
    setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "/usr/share/glvnd/egl_vendor.d/50_mesa.json", 1);
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    setBackend("webgl");
    eval(ones({8}));
    HostBuffer values(DType::int32, 100 << 20);
    values.data<int32_t>()[5] = 7;
    const Tensor large = tensor(std::move(values), {100 << 20});
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit cap{pages * getpagesize() + (300 << 20), RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &cap);
    const std::vector<std::string> message{"webgl: the device is out of memory"};
    const bool refused = refuses([] { eval(ones({1 << 27})); }, message) &&
                         refuses([&] { eval(large.slice({0}, {1})); }, message);
    const bool works = same(ones({8}) + 1, fill({8}, 2));

    // A tensor whose upload failed is still whole.
    cap.rlim_cur = RLIM_INFINITY;
    setrlimit(RLIMIT_AS, &cap);
    _exit(refused && works && same(large.slice({5}, {1}), ints({7})) ? 0 : 1);
  });
}

}  // namespace
}  // namespace weft::test
