#include "ops/fixture.h"

#include <fstream>
#include <set>

#include "backends/kernel_registry.h"
#include "eager/run_kernel.h"

namespace weft::test {
namespace {

/// The names in the table that the manual has under "On the CPU".
std::set<std::string> kernelsLeftToTheCpu() {
  std::ifstream page(WEFT_ROOT "/docs/webgl.md");
  std::string line;
  while (std::getline(page, line) && line != "## On the CPU") continue;
  std::set<std::string> names;
  while (std::getline(page, line) && !line.starts_with('#')) {
    std::istringstream parts(line.starts_with('|') ? line : "");
    for (std::string name; std::getline(parts, name, '`') && std::getline(parts, name, '`');) {
      names.insert(name);
    }
  }
  return names;
}

#ifndef __EMSCRIPTEN__
TEST(WebGlManual, ListsOnlyKernelsThatHaveNoShader) {
  const std::vector<std::string> known = kernelNames();
  const std::set<std::string> listed = kernelsLeftToTheCpu();
  ASSERT_FALSE(listed.empty());
  for (const std::string& name : listed) {
    EXPECT_EQ(std::ranges::count(known, name), 1) << name;
    EXPECT_FALSE(hasKernel(name, "webgl")) << name;
  }
}
#endif

}  // namespace

void RowTest::onEachDevice(const std::function<void(const Device&)>& work) const {
  static const std::vector<Device> all = devices();
  for (const Device& device : all) {
    if (device.isCpu() != isOnCpu || HasFailure()) continue;
    SCOPED_TRACE(device.name);
    use(device);
    work(device);
  }
}

void RowTest::onEachDeviceWith(const Call& call, const std::function<void()>& work) const {
  static const std::set<std::string> listed = kernelsLeftToTheCpu();
  SCOPED_TRACE(call.oracle.tfjs);
  onEachDevice([&](const Device&) {
    if (isOnCpu) return work();
    // Compiling shaders is most of these tests' time, and ops that run one by one share theirs.
    setDeferral(Deferral::never);
    const std::vector<KernelInfo> passes = profile(work).kernels;
    if (!std::ranges::all_of(call.inputs, isInTfjs, &Tensor::dtype)) return;
    // A kernel that has a shader still runs on the CPU for strings and complex numbers.
    for (const KernelInfo& pass : passes) {
      EXPECT_TRUE(pass.backend == "webgl" || listed.contains(pass.name) ||
                  hasKernel(pass.name, "webgl"))
          << pass.name << " ran on the CPU, and the manual doesn't say so";
    }
  });
}

std::vector<RowOnBackend> rowsWhere(bool (*wanted)(const OpRow&, bool isOnCpu)) {
  std::vector<RowOnBackend> chosen;
  for (const bool isOnCpu : {true, false}) {
    for (const OpRow& row : OpRows::all()) {
      if (wanted(row, isOnCpu)) chosen.push_back({&row, isOnCpu});
    }
  }
  return chosen;
}

std::string testNameOf(const testing::TestParamInfo<RowOnBackend>& test) {
  std::string name = (test.param.isOnCpu ? "cpu_" : "webgl_") + test.param.row->name;
  std::ranges::replace(name, '.', '_');
  return name;
}

}  // namespace weft::test
