// Who may use a file, which the file that replaces it takes over.
#pragma once

#include <optional>

#include "formats/files/file.h"

namespace weft {

struct Permissions {
  uid_t owner;
  gid_t group;
  mode_t mode;
  std::string accessList;  ///< A POSIX ACL as Linux stores it, or empty.
};

/// Nothing, if there is no such file.
std::optional<Permissions> permissionsOf(const std::filesystem::path& path);

/// Gives a file as much of these as this user and this file system allow.
void grant(const Descriptor& file, const Permissions& permissions);

/// Throws if there is a file here that is read-only or not a regular one. Renaming another over it
/// would ask only for the folder's permission.
void expectReplaceable(const std::filesystem::path& path, std::string_view subject);

}  // namespace weft
