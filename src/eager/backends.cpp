#include "eager/backends.h"

#include <weft/runtime.h>

#include <utility>

#include "backends/backend_registry.h"

namespace weft {
namespace {

BackendRegistry& registry() {
  ensureBuiltins();
  return BackendRegistry::instance();
}

}  // namespace

void ensureBuiltins() { [[maybe_unused]] static const bool done = (registerBuiltins(), true); }

Backend& cpuBackend() {
  static Backend& cpu = registry().start("cpu");
  return cpu;
}

Backend& nowhere() {
  static auto* const backend = new Backend;
  return *backend;
}

BackendScope::BackendScope(Backend& backend)
    : previous_(std::exchange(detail::scopedBackend, &backend)) {}
BackendScope::~BackendScope() { detail::scopedBackend = previous_; }

Backend& detail::chooseFirstBackend() {
  Backend* earlier = nullptr;
  return chosenBackend.compare_exchange_strong(earlier, &cpuBackend()) ? cpuBackend() : *earlier;
}

void registerBackend(std::string_view name, BackendFactory factory) {
  registry().add(name, std::move(factory));
}

void setBackend(std::string_view name) { detail::chosenBackend = &registry().start(name); }

std::string getBackend() { return currentBackend().name(); }

std::vector<BackendInfo> backends() {
  std::vector<BackendInfo> infos;
  for (const std::string& name : registry().names()) {
    try {
      infos.push_back({name, true, registry().start(name).describe()});
    } catch (const std::exception& error) {
      infos.push_back({name, false, error.what()});
    }
  }
  return infos;
}

}  // namespace weft
