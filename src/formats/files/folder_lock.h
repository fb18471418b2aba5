#pragma once

#include <chrono>

#include "formats/files/file.h"

namespace weft {

/// Keeps the saves of other threads and processes out of a folder, for as long as it lives.
class FolderLock {
 public:
  /// Waits for its turn. Errors name `subject`, which is what was to be written.
  FolderLock(const std::filesystem::path& folder, std::string_view subject,
             std::chrono::milliseconds patience = std::chrono::minutes(1));
  ~FolderLock();

 private:
  Descriptor folder_;
};

}  // namespace weft
