#include "backends/backend_registry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>

#include "base/fail.h"

namespace weft {

Buffers Backend::map(const Program& /*program*/, const Buffers& /*inputs*/) {
  fail(name_, "this backend says that it runs programs, but doesn't override map");
}

BufferPtr Backend::reduce(const Program& /*program*/, const Buffers& /*inputs*/,
                          const Reduction& /*reduction*/) {
  fail(name_, "this backend says that it runs programs, but doesn't override reduce");
}

struct BackendRegistry::Entry {
  std::string name;
  BackendFactory factory;
  std::mutex starting;
  std::atomic<Backend*> backend = nullptr;
  std::atomic<Entry*> next = nullptr;
};

BackendRegistry& BackendRegistry::instance() {
  static BackendRegistry registry;  // It has no destructor, so it serves during exit too.
  return registry;
}

void BackendRegistry::add(std::string_view name, BackendFactory factory) {
  if (!factory) fail("registerBackend", "the factory for '{}' is empty", name);
  auto* entry = new Entry{std::string(name), std::move(factory)};
  std::atomic<Entry*>* link = &first_;
  for (Entry* other = nullptr; !link->compare_exchange_strong(other, entry); other = nullptr) {
    if (other->name == name) {
      delete entry;
      fail("registerBackend", "'{}' is already registered", name);
    }
    link = &other->next;
  }
}

Backend& BackendRegistry::start(std::string_view name) {
  Entry* entry = first_;
  while (entry != nullptr && entry->name != name) entry = entry->next;
  if (entry == nullptr) {
    fail("setBackend", "no backend is named '{}'; there are: {}", name,
         fmt::to_string(fmt::join(names(), ", ")));
  }
  if (Backend* running = entry->backend) return *running;

  const std::lock_guard lock(entry->starting);
  if (entry->backend == nullptr) {
    std::unique_ptr<Backend> backend = entry->factory();
    if (!backend) fail("setBackend", "the factory for '{}' returned no backend", name);
    backend->name_ = name;
    entry->backend = backend.release();
  }
  return *entry->backend;
}

std::vector<std::string> BackendRegistry::names() const {
  std::vector<std::string> names;
  for (const Entry* entry = first_; entry != nullptr; entry = entry->next) {
    names.push_back(entry->name);
  }
  return names;
}

std::vector<Backend*> BackendRegistry::started() const {
  std::vector<Backend*> backends;
  for (const Entry* entry = first_; entry != nullptr; entry = entry->next) {
    if (Backend* backend = entry->backend) backends.push_back(backend);
  }
  return backends;
}

}  // namespace weft
