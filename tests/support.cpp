#include "support.h"

#include <hwy/targets.h>

#include <cmath>

#include "backends/cpu/elementwise/stages.h"
#include "ops/elementwise/small_call.h"

namespace weft::test {
namespace {

/// 0 is for the best that this CPU has.
void forceTarget([[maybe_unused]] int64_t target) {
#ifndef __EMSCRIPTEN__
  hwy::SetSupportedTargetsForTest(target);
  SmallRow::forgetAll();
#endif
}

bool sameNumbers(const Tensor& actual, const Tensor& expected, double tolerance) {
  return std::ranges::equal(
      actual.toVector<double>(), expected.toVector<double>(), [&](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance;
      });
}

bool sameValues(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.dtype() == DType::string) {
    return std::ranges::equal(actual.data<std::string>(), expected.data<std::string>());
  }
  if (actual.dtype() == DType::complex64) {
    return std::ranges::equal(actual.data<std::complex<float>>(),
                              expected.data<std::complex<float>>(),
                              [&](auto a, auto b) { return std::abs(a - b) <= tolerance; });
  }
  return sameNumbers(actual, expected, tolerance);
}

}  // namespace

testing::AssertionResult same(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.dtype() == expected.dtype() && actual.shape() == expected.shape() &&
      sameValues(actual, expected, tolerance)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "got " << actual.toString(true) << "\nexpected " << expected.toString(true);
}

testing::AssertionResult refuses(const std::function<void()>& f,
                                 const std::vector<std::string>& parts) {
  try {
    f();
  } catch (const Error& error) {
    for (const std::string& part : parts) {
      if (std::string_view(error.what()).find(part) == std::string_view::npos) {
        return testing::AssertionFailure() << "'" << part << "' is not in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

std::vector<std::string> kernelsOf(const std::function<Tensor()>& f) {
  std::vector<std::string> names;
  for (const KernelInfo& kernel : profile(f).kernels) names.push_back(kernel.name);
  return names;
}

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.name; }

#ifdef __EMSCRIPTEN__
std::vector<Device> cpuTargets() { return {{"WASM", "cpu"}}; }
#else
std::vector<Device> cpuTargets() {
  std::vector<Device> found;
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    const int64_t target = left & -left;
    // Asked for a target that it wasn't built for, the library falls back to another.
    forceTarget(target);
    const std::string name = cpu::stageTable().target;
    forceTarget(0);
    if (std::ranges::count(found, name, &Device::name) == 0) found.push_back({name, "cpu", target});
  }
  return found;
}
#endif

std::vector<Device> devices() {
  std::vector<Device> all = cpuTargets();
  all.push_back({"webgl", "webgl"});
  return all;
}

void Engine::use(const Device& device) {
  forceTarget(device.target);
  setBackend(device.backend);
  if (device.isCpu()) {
    ASSERT_EQ(cpu::stageTable().target, device.name);
  }
}

void Engine::TearDown() {
  forceTarget(0);
  setBackend("cpu");
  setDeferral(Deferral::automatic);
  setNumThreads(threads_);
}

}  // namespace weft::test
