#pragma once

#include <weft/backend.h>

#include <mutex>
#include <string>
#include <vector>

namespace weft {

/// The backends that are known. One that has started lives as long as the process, since its
/// buffers may.
class BackendRegistry {
 public:
  static BackendRegistry& instance();

  void add(std::string_view name, BackendFactory factory);

  /// The backend of this name, which starts now if it hasn't yet.
  Backend& start(std::string_view name);

  std::vector<std::string> names() const;
  std::vector<Backend*> started() const;

 private:
  struct Entry {
    std::string name;
    BackendFactory factory;
    std::unique_ptr<Backend> backend;
  };

  mutable std::recursive_mutex mutex_;  // A factory may call back into the library.
  std::vector<std::unique_ptr<Entry>> entries_;
};

}  // namespace weft
