#include "device.h"

#include <optional>

#include "engine/backends.h"
#include "kernel/backend_registry.h"

namespace weft::addon {
namespace {

Backend& namedBackend(const Call& call) {
  return BackendRegistry::instance().start(call.js.text(call.args[0]));
}

napi_value startDevice(const Call& call) {
  namedBackend(call);
  return nullptr;
}

napi_value useDevice(const Call& call) {
  thread_local std::optional<BackendScope> scope;
  scope.emplace(namedBackend(call));
  return nullptr;
}

constexpr Export kDeviceExports[] = {
    {"startDevice", entry<startDevice>},
    {"useDevice", entry<useDevice>},
};

}  // namespace

std::span<const Export> deviceExports() { return kDeviceExports; }

}  // namespace weft::addon
