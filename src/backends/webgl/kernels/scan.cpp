#include "ir/reduce/scan.h"

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/shaders/elements.h"
#include "base/dtype.h"

namespace weft::webgl {
namespace {

// Each pass adds up this many of the last one's sums, so that they reach this many times as far.
constexpr int64_t kSumsPerPass = 8;

BufferPtr runningSums(const ir::ScanPlan& scan, Inputs inputs) {
  const DType dtype = scan.result.dtype;
  BufferPtr sums = inputs[0].buffer;
  int64_t reach = 1;
  const auto write = [&](Shader& shader) {
    shader.line("int self = index;");
    takeAxis(shader, "column", scan.inner);
    takeAxis(shader, "place", scan.length);
    const std::string last = shader.integer(scan.reverse ? scan.length - 1 : 0);
    const std::string skipped = shader.integer(scan.exclusive && reach == 1 ? 1 : 0);
    shader.line("int end = min(abs(place - {}) + 1, {} + {});", last, skipped,
                shader.integer(std::min(reach * kSumsPerPass, scan.length)));
    shader.line("ivec4 total = ivec4(0), lost = total;\nfor (int i = {}; i < end; i += {}) {{",
                skipped, shader.integer(reach));
    const std::string stride = shader.integer(scan.reverse ? scan.inner : -scan.inner);
    shader.line("ivec4 term = readAt({}, self + i * {});", shader.sampler(*sums), stride);
    shader.line("{}\n}}\nreturn total;", additionOf(dtype, "term"));
  };
  if (sums->size() == 0) return zeroBuffer(dtype, 0);
  do {
    sums = computeElements(dtype, sums->size(), scan.inner % 4 == 0, write);
    reach *= kSumsPerPass;
  } while (reach < scan.length);
  return sums;
}

}  // namespace

void registerScanKernels() { addKernel<ir::Cumsum, runningSums>(kName); }

}  // namespace weft::webgl
