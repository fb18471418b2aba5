// Writing a file so that it appears whole or not at all.
#pragma once

#include <functional>
#include <vector>

#include "formats/files/permissions.h"

namespace weft {

/// Bytes that belong end to end.
using ByteRuns = std::vector<std::string_view>;

uint64_t totalSize(const ByteRuns& runs);
std::string joined(const ByteRuns& runs);

/// The next contents of a file. Where the file system allows, it has no name until it is committed,
/// so a process that is killed leaves nothing behind. Otherwise it is `.NAME.weft-N.tmp`, and
/// locked for as long as its writer lives; the next draft of that file removes one that was
/// abandoned.
class Draft {
 public:
  /// Without permissions, it has those of any new file. Errors call it `subject`.
  Draft(std::filesystem::path target, const std::optional<Permissions>& permissions,
        std::string subject);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// Returns once the bytes are on the disk.
  void write(const ByteRuns& runs);

  /// Gives it its temporary name now, as a sign to later writers if this one is killed.
  void reveal();

  /// Gives it one more name, unless that is taken or the file system has no hard links.
  bool linkAs(const std::filesystem::path& name) const;

  /// Puts it in the target's place, in one step.
  void commit();

 private:
  /// Takes the first temporary name that `create` can make. If that fails, it sets errno.
  void takeName(const std::function<bool(const std::filesystem::path&)>& create);

  std::filesystem::path target_;
  std::string subject_;
  Descriptor file_;
  std::filesystem::path name_;  ///< Empty while it has none.
};

/// `writeFile`, for bytes that lie apart.
void replaceFile(const std::string& path, const ByteRuns& runs);

/// If this is a draft whose writer has gone, removes it and gives the name that it was to have.
std::optional<std::filesystem::path> removeAbandonedDraft(const std::filesystem::path& path);

}  // namespace weft
