// The backends, by name.
#pragma once

#include <weft/backend.h>

#include <atomic>
#include <string>
#include <vector>

namespace weft {

/// The backends that are known. One that has started lives as long as the process, since its
/// buffers may. Only starting one takes a lock, so a slow start holds up no user of another, and
/// leaves no such lock held in a child of fork.
class BackendRegistry {
 public:
  static BackendRegistry& instance();

  void add(std::string_view name, BackendFactory factory);

  /// The backend of this name, which starts now if it hasn't yet.
  Backend& start(std::string_view name);

  std::vector<std::string> names() const;
  std::vector<Backend*> started() const;

 private:
  struct Entry;

  std::atomic<Entry*> first_ = nullptr;  ///< Of a list that only grows.
};

}  // namespace weft
