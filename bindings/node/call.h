// How a call from JavaScript reaches one of the addon's functions.
#pragma once

#include <array>

#include "js.h"
#include "models/run_queue.h"
#include "running_ahead/speculator.h"

namespace weft::addon {

/// All that belongs to one JavaScript thread. It ends with the thread, and frees its tensors.
struct Instance {
  const std::vector<Kernel> kernels = allKernels();
  Handles handles;
  CallQueue queue{handles};
  Speculator speculator{handles, queue};
  const std::shared_ptr<RunQueue> runs = std::make_shared<RunQueue>();
  std::span<double> wire;
  napi_ref wireArray = nullptr;

  ~Instance() {
    queue.drop();
    runs->stop();
  }
};

struct Call {
  Js js;
  Instance& instance;
  std::array<napi_value, 4> args;

  const Tensor& tensorAt(size_t index) const { return instance.handles[js.integer(args[index])]; }
  napi_value handleFor(Tensor tensor) const {
    return js.from(instance.handles.add(std::move(tensor)));
  }

  /// Moves a result to the wire. If it is too long for that, it returns a new one that has it.
  napi_value reply(std::span<Tensor> outputs) const {
    const size_t length = wireLength(outputs);
    const napi_value longer =
        length > instance.wire.size() ? js.typedArray("Float64Array", length) : nullptr;
    writeTensors(outputs, instance.handles,
                 longer != nullptr ? js.elements<double>(longer) : instance.wire);
    return longer;
  }
};

/// Turns a C++ exception into a JavaScript one, unless one is already on its way.
template <class Body>
napi_value guarded(napi_env env, const Body& body) noexcept {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    napi_throw_error(env, nullptr, "weft-node: out of memory");
  } catch (const std::exception& error) {
    napi_throw_error(env, nullptr, error.what());
  }
  return nullptr;
}

enum class Order : uint8_t { afterQueue, atOnce };

template <napi_value (*Function)(const Call&), Order kOrder = Order::afterQueue>
napi_value entry(napi_env env, napi_callback_info info) {
  return guarded(env, [&] {
    const Js js(env);
    decltype(Call::args) args{};
    size_t count = args.size();
    auto& instance = *static_cast<Instance*>(
        js.get<void*>(napi_get_cb_info, info, &count, args.data(), nullptr));
    if constexpr (kOrder == Order::afterQueue) instance.speculator.interrupt();
    return Function({js, instance, args});
  });
}

struct Export {
  const char* name;
  napi_callback callback;
};

}  // namespace weft::addon
