#include "formats/files/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <thread>

#include "base/fail.h"

namespace weft {

FolderLock::FolderLock(const std::filesystem::path& folder, std::string_view subject,
                       std::chrono::milliseconds patience)
    : folder_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // Any other error means that this folder has no lock, and so nobody holds it.
  while (flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() > deadline) {
      fail(subject, "it can't be written: another process keeps its folder locked");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Closing would not release it if the process had forked meanwhile.
FolderLock::~FolderLock() { flock(folder_.get(), LOCK_UN); }

}  // namespace weft
