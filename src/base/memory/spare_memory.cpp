#include "base/memory/spare_memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>

#include "base/cgroups.h"
#include "base/memory/pages.h"

namespace weft {
namespace {

constexpr int64_t kMostCached = int64_t{sizeof(void*) == 8 ? 1024 : 128} << 20;

/// Version 1 of cgroups writes the lack of a limit as a number above this.
constexpr int64_t kNoMemoryLimit = int64_t{1} << 60;

/// The number that follows the word `key` in a file.
std::optional<int64_t> numberAfter(std::string_view key, const std::string& path) {
  std::ifstream file(path);
  int64_t number = 0;
  for (std::string word; file >> word;) {
    if (word == key && file >> number) return number;
  }
  return std::nullopt;
}

/// What is left for all of a group's processes. Its cache of files would give way to them.
int64_t freeInCgroup(const std::string& folder) {
  int64_t least = kNoMemoryLimit;
  for (const auto& [name, usage] : {std::pair{"/memory.max", "anon"},
                                    {"/memory.high", "anon"},
                                    {"/memory.limit_in_bytes", "total_rss"}}) {
    int64_t limit = 0;
    if (std::ifstream(folder + name) >> limit && limit < kNoMemoryLimit) {
      least = std::min(least, limit - numberAfter(usage, folder + "/memory.stat").value_or(0));
    }
  }
  return least;
}

int64_t freePhysicalMemory(const std::string& root) {
  const auto kilobytes = numberAfter("MemAvailable:", root + "/proc/meminfo");
  int64_t least = kilobytes ? *kilobytes * 1024 : kNoMemoryLimit;
  for (const std::string& folder : cgroupFolders("memory", root)) {
    least = std::min(least, freeInCgroup(folder));
  }
  return least;
}

int64_t freeUnderRlimits(const std::string& root) {
  int64_t least = kNoMemoryLimit;
  for (const auto& [resource, usage] :
       {std::pair{RLIMIT_DATA, "VmData:"}, {RLIMIT_AS, "VmSize:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= rlim_t{kNoMemoryLimit}) continue;
    const int64_t used = numberAfter(usage, root + "/proc/self/status").value_or(0) * 1024;
    least = std::min(least, static_cast<int64_t>(limit.rlim_cur) - used);
  }
  return least;
}

}  // namespace

size_t roomForCache(size_t cached, size_t untouched, const std::string& root) noexcept try {
  if (!kCanMapPages) return kMostCached;
  const auto own = static_cast<int64_t>(cached);
  // The share of an rlimit is smaller, as it refuses what others only reserve and never touch.
  const int64_t room =
      std::min((freePhysicalMemory(root) + own - static_cast<int64_t>(untouched)) / 4,
               (freeUnderRlimits(root) + own) / 16);
  return static_cast<size_t>(std::clamp<int64_t>(room, 0, kMostCached));
} catch (const std::bad_alloc&) {
  return 0;
}

}  // namespace weft
