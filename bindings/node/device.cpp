#include "device.h"

#include <memory>
#include <mutex>
#include <optional>

#include "backends/backend_registry.h"
#include "backends/webgl/backend.h"
#include "eager/backends.h"
#include "eager/deferral.h"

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

/// Values on their way from the GL thread to a JavaScript thread, which may end before they do.
class Delivery {
 public:
  /// Keeps the event loop alive until it has called `callback`.
  static std::shared_ptr<Delivery> to(const Js& js, napi_value callback) {
    auto delivery = std::make_shared<Delivery>();
    delivery->wake_ = js.get<napi_threadsafe_function>(
        napi_create_threadsafe_function, callback, nullptr, js.from("weft-node:read"), 0, 1,
        delivery.get(), close, delivery.get(), receive);
    delivery->self_ = delivery;
    return delivery;
  }

  void send(BufferPtr values) {
    const std::lock_guard lock(mutex_);
    if (wake_ == nullptr) return;
    values_ = std::move(values);
    if (napi_call_threadsafe_function(wake_, nullptr, napi_tsfn_nonblocking) == napi_ok) {
      napi_release_threadsafe_function(wake_, napi_tsfn_release);
    }
  }

 private:
  static void receive(napi_env env, napi_value callback, void* context, void* /*data*/) {
    if (env == nullptr) return;  // The thread is ending.
    auto& delivery = *static_cast<Delivery*>(context);
    const BufferPtr keptForTheCall = std::move(delivery.values_);
    napi_call_function(env, callback, callback, 0, nullptr, nullptr);
  }

  static void close(napi_env /*env*/, void* data, void* /*hint*/) {
    const auto delivery = std::move(static_cast<Delivery*>(data)->self_);
    const std::lock_guard lock(delivery->mutex_);
    delivery->wake_ = nullptr;
  }

  std::mutex mutex_;
  napi_threadsafe_function wake_ = nullptr;  ///< Null once Node has closed it.
  std::shared_ptr<Delivery> self_;           ///< Node's share.
  BufferPtr values_;
};

napi_value prefetch(const Call& call) {
  const NodePtr node = TensorAccess::node("data", call.tensorAt(0));
  compute(node);
  if (node->host() != nullptr) return nullptr;
  const BufferPtr buffer = node->on(BackendRegistry::instance().start(webgl::kName));
  webgl::prefetch(*buffer, [delivery = Delivery::to(call.js, call.args[1])](BufferPtr values) {
    delivery->send(std::move(values));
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
