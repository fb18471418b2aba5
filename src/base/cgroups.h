// Linux's control groups, through which a container limits its processes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// The folders of the groups that may limit this process's use of "cpu" or "memory", in version 1
/// or 2. `root` is prefixed to /proc and /sys.
std::vector<std::string> cgroupFolders(std::string_view controller, const std::string& root);

}  // namespace weft
