#include "delivery.h"

#include <utility>

#include "call.h"

namespace weft::addon {

std::shared_ptr<Delivery> Delivery::to(const Js& js, napi_value callback) {
  auto delivery = std::make_shared<Delivery>();
  delivery->wake_ = js.get<napi_threadsafe_function>(
      napi_create_threadsafe_function, callback, nullptr, js.from("weft-node"), 0, 1,
      delivery.get(), close, delivery.get(), receive);
  delivery->self_ = delivery;
  return delivery;
}

void Delivery::send(Outcome outcome) {
  const std::lock_guard lock(mutex_);
  if (wake_ == nullptr) return;
  outcome_ = std::move(outcome);
  if (napi_call_threadsafe_function(wake_, nullptr, napi_tsfn_nonblocking) == napi_ok) {
    napi_release_threadsafe_function(wake_, napi_tsfn_release);
  }
}

void Delivery::receive(napi_env env, napi_value callback, void* context, void* /*data*/) {
  if (env == nullptr) return;  // The thread is ending.
  const Outcome outcome = std::exchange(static_cast<Delivery*>(context)->outcome_, nullptr);
  std::array<napi_value, 2> args{nullptr, guarded(env, [&] { return outcome(Js(env)); })};
  napi_get_and_clear_last_exception(env, args.data());
  napi_call_function(env, callback, callback, args[1] != nullptr ? 2 : 1, args.data(), nullptr);
}

void Delivery::close(napi_env /*env*/, void* data, void* /*hint*/) {
  const auto delivery = std::move(static_cast<Delivery*>(data)->self_);
  const std::lock_guard lock(delivery->mutex_);
  delivery->wake_ = nullptr;
}

}  // namespace weft::addon
