// How many CPUs this process may really use.
#pragma once

#include <optional>
#include <string>

namespace weft {

/// The tightest cgroup quota on this process, in CPUs rounded up. `root` is prefixed to /proc and
/// /sys.
std::optional<int> cgroupCpuLimit(const std::string& root = "");

/// The CPUs in the affinity mask, or fewer under a cgroup quota.
int availableCpus();

}  // namespace weft
