#include "formats/files/permissions.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include "base/fail.h"

namespace weft {
namespace {

#ifdef __linux__
constexpr const char* kAccessList = "system.posix_acl_access";

std::string accessListOf(const std::filesystem::path& path) {
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(path.c_str(), kAccessList, list.data(), list.size());
  return list.substr(0, size < 0 ? 0 : size);
}

void setAccessList(const Descriptor& file, const std::string& list) {
  // A new file may have one from its folder.
  fremovexattr(file.get(), kAccessList);
  if (!list.empty()) fsetxattr(file.get(), kAccessList, list.data(), list.size(), 0);
}
#else
std::string accessListOf(const std::filesystem::path& /*path*/) { return {}; }
void setAccessList(const Descriptor& /*file*/, const std::string& /*list*/) {}
#endif

}  // namespace

std::optional<Permissions> permissionsOf(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return Permissions{status.st_uid, status.st_gid, status.st_mode & 0777, accessListOf(path)};
}

void grant(const Descriptor& file, const Permissions& permissions) {
  mode_t mode = permissions.mode;
  // The group that it gets instead may do only what everyone could.
  if (fchown(file.get(), -1, permissions.group) != 0) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  setAccessList(file, permissions.accessList);
  std::ignore = fchmod(file.get(), mode);
  std::ignore = fchown(file.get(), permissions.owner, -1);
}

void expectReplaceable(const std::filesystem::path& path, std::string_view subject) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return;
  if (!S_ISREG(status.st_mode)) fail(subject, "it can't be written: it is not a regular file");
  // The system lets root write even a file that nobody is meant to.
  if ((status.st_mode & 0222) == 0) throw FileError(subject, "written", EACCES);
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    throw FileError(subject, "written", errno);
  }
}

}  // namespace weft
