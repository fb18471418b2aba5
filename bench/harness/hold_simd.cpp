// Preloaded into a program, this keeps Highway from any target above the one that HOLD_SIMD names.
#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

[[gnu::constructor]] static void holdSimd() {
  const char* name = std::getenv("HOLD_SIMD");
  if (name == nullptr) return;
  for (int bit = 0; bit < 63; ++bit) {
    const int64_t target = int64_t{1} << bit;
    // The better targets have the lower bits.
    if (std::string_view(name) == hwy::TargetName(target)) hwy::DisableTargets(target - 1);
  }
}
