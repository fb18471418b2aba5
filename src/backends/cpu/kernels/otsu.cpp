#include "ir/image/otsu.h"

#include "backends/cpu/backend.h"
#include "backends/kernel_registry.h"

namespace weft::cpu {
namespace {

void otsuLevel(const ir::TensorType& /*plan*/, Inputs inputs, HostBuffer& result) {
  const std::span levels(inputs[0].host().data<int32_t>(), inputs[0].host().size());
  std::array<double, 256> counts{};
  for (const int32_t level : levels) ++counts[std::clamp(level, 0, 255)];
  const auto pixels = static_cast<double>(levels.size());
  double total = 0;
  for (int level = 0; level < 256; ++level) total += level * counts[level];

  int32_t& bestLevel = *result.data<int32_t>() = -1;
  double bestVariance = 0;
  double dark = 0;
  double darkTotal = 0;
  for (int level = 0; level < 255; ++level) {
    dark += counts[level];
    darkTotal += level * counts[level];
    if (dark == 0 || dark == pixels) continue;
    const double gap = (total - darkTotal) / (pixels - dark) - darkTotal / dark;
    const double variance = dark * (pixels - dark) * gap * gap;
    if (variance <= bestVariance) continue;
    bestVariance = variance;
    bestLevel = level;
  }
}

}  // namespace

void registerOtsuKernels() { addKernel<ir::OtsuLevel, otsuLevel>(kName); }

}  // namespace weft::cpu
