// What an x86-64 CPU has beyond Highway's targets. The system saves the registers of a target that
// Highway uses, so these need only be asked of the CPU.
#pragma once

#ifdef __x86_64__
#include <cpuid.h>
#include <hwy/base.h>
#include <immintrin.h>

namespace weft::cpu {

struct ExtendedFeatures {
  /// From CPUID's leaf 7. A part that the CPU lacks is all zeros.
  explicit ExtendedFeatures(unsigned part) { __get_cpuid_count(7, part, &eax, &ebx, &ecx, &edx); }

  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

}  // namespace weft::cpu
#endif
