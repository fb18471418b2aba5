#include "kernel/backend_registry.h"

#include <fmt/format.h>

#include "base/fail.h"

namespace weft {

Buffers Backend::map(const Program& /*program*/, const Buffers& /*inputs*/) {
  fail(name_, "this backend says that it runs programs, but doesn't override map");
}

BufferPtr Backend::reduce(const Program& /*program*/, const Buffers& /*inputs*/,
                          const Reduction& /*reduction*/) {
  fail(name_, "this backend says that it runs programs, but doesn't override reduce");
}

BackendRegistry& BackendRegistry::instance() {
  static auto* registry = new BackendRegistry;
  return *registry;
}

void BackendRegistry::add(std::string_view name, BackendFactory factory) {
  if (!factory) fail("registerBackend", "the factory for '{}' is empty", name);
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries_) {
    if (entry->name == name) fail("registerBackend", "'{}' is already registered", name);
  }
  entries_.push_back(std::make_unique<Entry>(Entry{std::string(name), std::move(factory), {}}));
}

Backend& BackendRegistry::start(std::string_view name) {
  const std::lock_guard lock(mutex_);
  for (const auto& slot : entries_) {
    Entry& entry = *slot;
    if (entry.name != name) continue;
    if (!entry.backend) {
      entry.backend = entry.factory();
      if (!entry.backend) fail("setBackend", "the factory for '{}' returned no backend", name);
      entry.backend->name_ = name;
    }
    return *entry.backend;
  }
  fail("setBackend", "no backend is named '{}'; there are: {}", name,
       fmt::to_string(fmt::join(names(), ", ")));
}

std::vector<std::string> BackendRegistry::names() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) names.push_back(entry->name);
  return names;
}

std::vector<Backend*> BackendRegistry::started() const {
  const std::lock_guard lock(mutex_);
  std::vector<Backend*> backends;
  for (const auto& entry : entries_) {
    if (entry->backend) backends.push_back(entry->backend.get());
  }
  return backends;
}

}  // namespace weft
