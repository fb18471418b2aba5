#include "device.h"

#include <optional>

#include "backends/backend_registry.h"
#include "backends/webgl/backend.h"
#include "delivery.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"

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

napi_value prefetch(const Call& call) {
  const NodePtr node = TensorAccess::node("data", call.tensorAt(0));
  compute(node);
  if (node->host() != nullptr) return nullptr;
  const BufferPtr buffer = node->on(BackendRegistry::instance().start(webgl::kName));
  webgl::prefetch(*buffer, [delivery = Delivery::to(call.js, call.args[1])](BufferPtr values) {
    delivery->send([kept = std::move(values)](const Js&) -> napi_value { return nullptr; });
  });
  return call.handleFor(call.tensorAt(0));
}

constexpr Export kDeviceExports[] = {
    {"startDevice", entry<startDevice>},
    {"useDevice", entry<useDevice>},
    {"prefetch", entry<prefetch>},
};

}  // namespace

std::span<const Export> deviceExports() { return kDeviceExports; }

}  // namespace weft::addon
