#include "backends/kernel_registry.h"
#include "eager/run_kernel.h"
#include "ops/fixture.h"

namespace weft::test {
namespace {

TEST(WebGlManual, ListsOnlyKernelsThatHaveNoShader) {
  const std::vector<std::string> known = kernelNames();
  const std::set<std::string> listed = kernelsLeftToTheCpu();
  ASSERT_FALSE(listed.empty());
  for (const std::string& name : listed) {
    EXPECT_EQ(std::ranges::count(known, name), 1) << name;
    EXPECT_FALSE(hasKernel(name, "webgl")) << name;
  }
}

}  // namespace
}  // namespace weft::test
