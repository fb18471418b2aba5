#include "base/threads/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "base/cgroups.h"
#include "base/shape.h"

namespace weft {
namespace {

/// An unlimited group has "max" (version 2) or -1 (version 1) for its quota.
std::optional<int> quotaIn(const std::string& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(folder + "/cpu.max") >> quota >> period;
  std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
  std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(ceilDiv(quota, period));
}

int cpusInAffinityMask() {
#ifdef __linux__
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

std::optional<int> cgroupCpuLimit(const std::string& root) {
  std::optional<int> limit;
  for (const std::string& folder : cgroupFolders("cpu", root)) {
    const auto quota = quotaIn(folder);
    if (quota && (!limit || *quota < *limit)) limit = quota;
  }
  return limit;
}

int availableCpus() {
  const int cpus = std::max(cpusInAffinityMask(), 1);
  return std::min(cpus, cgroupCpuLimit().value_or(cpus));
}

}  // namespace weft
