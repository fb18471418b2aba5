// Times one op in libtorch, from C++. run.py builds it against the PyTorch that it finds.
#include <ATen/ops/rand.h>
#include <ATen/ops/sub.h>

#include "harness/measure.h"

int main() {
  return bench::serve([](const bench::Workload& workload) {
    const at::Tensor a = at::rand(workload.shapes[0]);
    const at::Tensor b = at::rand(workload.shapes[1]);
    return bench::medianMs([&] { at::sub(a, b); });
  });
}
