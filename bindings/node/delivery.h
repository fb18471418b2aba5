// A way back to a JavaScript thread from another thread, which may outlive it.
#pragma once

#include <memory>
#include <mutex>

#include "task.h"

namespace weft::addon {

class Delivery {
 public:
  /// Keeps the event loop alive until it has called `callback`.
  static std::shared_ptr<Delivery> to(const Js& js, napi_value callback);

  /// Has the callback called with (undefined, the outcome), or with the error that that throws.
  /// What the outcome holds lives until that call returns. Any thread may do this, once.
  void send(Outcome outcome);

 private:
  static void receive(napi_env env, napi_value callback, void* context, void* data);
  static void close(napi_env env, void* data, void* hint);

  std::mutex mutex_;
  napi_threadsafe_function wake_ = nullptr;  ///< Null once Node has closed it.
  std::shared_ptr<Delivery> self_;           ///< Node's share.
  Outcome outcome_;
};

}  // namespace weft::addon
