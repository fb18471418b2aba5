#include "base/cgroups.h"

#include <fmt/format.h>

#include <fstream>

namespace weft {

std::vector<std::string> cgroupFolders(std::string_view controller, const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const bool isUnified = controllers.empty();
    const bool isNamed =
        fmt::format(",{},", controllers).find(fmt::format(",{},", controller)) != std::string::npos;
    if (!isUnified && !isNamed) continue;
    // A limit on any ancestor binds too, and in a container only the root may be visible.
    if (!path.ends_with('/')) path += '/';
    for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      folders.push_back(fmt::format("{}/sys/fs/cgroup/{}{}", root, isUnified ? "" : controller,
                                    path.substr(0, end)));
    }
  }
  return folders;
}

}  // namespace weft
