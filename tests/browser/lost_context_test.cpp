// Only a browser can lose a context on request.
#include <emscripten.h>

#include "support.h"

namespace weft::test {
namespace {

using LostContext = Engine;

// It leaves the backend useless, so ops_test.mjs gives it a module of its own.
TEST_F(LostContext, IsAClearError) {
  setBackend("webgl");
  const Tensor onHost = range(0, 10);
  const Tensor onDevice = onHost + 1;
  eval(onDevice);
  emscripten_run_script("loseEveryContext()");

  EXPECT_REFUSED(onDevice.toVector<float>(), "webgl: the GL context was lost");
  EXPECT_REFUSED(eval(onHost * 2), "webgl: the GL context was lost");
  setBackend("cpu");
  EXPECT_SAME(sum(onHost), 45);
}

}  // namespace
}  // namespace weft::test
