// Views with negative and zero strides on the webgl backend, beside the CPU's.
#include "support.h"

namespace weft::test {
namespace {

using WebGlViews = Engine;

TEST_F(WebGlViews, MatchTheCpu) {
  const std::vector<std::function<Tensor(const Tensor&)>> views{
      [](const Tensor& x) { return reverse(x); },
      [](const Tensor& x) { return reverse(x, 1); },
      [](const Tensor& x) {
        return tile(x, {2, 1, 3});
      },
      [](const Tensor& x) {
        return tile(expandDims(x, 3), {1, 1, 1, 4});
      },
      [](const Tensor& x) {
        return stridedSlice(x, {1, -1}, {-9, 0}, {-1, -2});
      },
      [](const Tensor& x) {
        return stridedSlice(x, {0, 0, 6}, {2, 5, 0}, {1, 2, -3});
      },
      [](const Tensor& x) { return stridedSlice(x, 1, 1); },
      [](const Tensor& x) {
        return mirrorPad(x, {{0, 0}, {2, 1}, {0, 3}}, "reflect");
      },
      [](const Tensor& x) {
        return spaceToBatchND(x, 2, {{1, 0}});
      },
  };
  // Rows of 8 are whole texels, which have a shader of their own.
  for (const int64_t width : {7, 8}) {
    const Tensor x = randomUniformInt({2, 5, width}, -1'000'000'000, 1'000'000'000, 1);
    for (const auto& view : views) {
      setBackend("cpu");
      const Tensor expected = view(x);
      setBackend("webgl");
      EXPECT_SAME(view(x), expected);
      for (const KernelInfo& kernel : profile([&] { return view(x); }).kernels) {
        EXPECT_EQ(kernel.backend, "webgl") << kernel.name;
      }
    }
  }
}

}  // namespace
}  // namespace weft::test
