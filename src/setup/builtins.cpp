// The one place that names what is built in. An explicit call, because a static library's
// initialisers are dropped unless something refers to them.
#include "backends/cpu/backend.h"
#include "backends/webgl/backend.h"
#include "eager/backends.h"
#include "ops/elementwise/complex_kernels.h"
#include "ops/families.h"

namespace weft {

void registerBuiltins() {
  cpu::registerBackend();
  webgl::registerBackend();

  ops::registerElementwise();
  ops::registerCast();
  ops::registerComplex();
  ops::registerReduce();
  ops::registerReshape();
  ops::registerArrange();
  ops::registerIndexing();
  ops::registerCreate();
  ops::registerRandom();
  ops::registerStack();
  ops::registerRearrange();
  ops::registerScatter();
  ops::registerSort();
  ops::registerScan();
  ops::registerCount();
  ops::registerMatMul();
  ops::registerEinsum();
  ops::registerConv();
  ops::registerFused();
  ops::registerPool();
  ops::registerDilation();
  ops::registerNormalize();
  ops::registerResize();
  ops::registerWarp();
  ops::registerSamplingGradients();
  ops::registerSuppression();
  ops::registerSpectral();
  ops::registerSparse();
  ops::registerRagged();
  ops::registerComplexKernels();
}

}  // namespace weft
