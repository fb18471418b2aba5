// The map behind the registries of kernels and gradients.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <vector>

namespace weft {

/// Values by name, for many threads. What `find` returns stays valid if the entry is replaced.
template <class Value>
class NamedTable {
 public:
  void set(std::string_view name, Value value) {
    auto entry = std::make_shared<const Value>(std::move(value));
    const std::unique_lock lock(mutex_);
    entries_[std::string(name)].swap(entry);
  }

  std::shared_ptr<const Value> find(std::string_view name) const {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : found->second;
  }

  std::vector<std::string> names() const {
    const std::shared_lock lock(mutex_);
    std::vector<std::string> all;
    all.reserve(entries_.size());
    for (const auto& entry : entries_) all.push_back(entry.first);
    return all;
  }

 private:
  mutable std::shared_mutex mutex_;
  std::map<std::string, std::shared_ptr<const Value>, std::less<>> entries_;
};

}  // namespace weft
