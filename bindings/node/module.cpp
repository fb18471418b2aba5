// The functions that the addon exports. js/core/addon.ts declares and describes them.
#include <weft/runtime.h>

#include <array>
#include <memory>
#include <utility>

#include "base/fail.h"
#include "base/memory/heap.h"
#include "call.h"
#include "device.h"
#include "eager/backends.h"
#include "eager/profiler.h"
#include "eager/run_kernel.h"
#include "gradient.h"
#include "images.h"
#include "models/model_files.h"
#include "models/models.h"
#include "ops/elementwise/elementwise.h"
#include "runtime/constants.h"
#include "summaries.h"
#include "values.h"
#include "wire.h"

namespace weft::addon {
namespace {

napi_value useWire(const Call& call) {
  const Js& js = call.js;
  const auto wire = js.elements<double>(call.args[0]);
  const auto reference = js.get<napi_ref>(napi_create_reference, call.args[0], 1);
  call.instance.wire = wire;
  if (const auto old = std::exchange(call.instance.wireArray, reference)) {
    js.call(napi_delete_reference, old);
  }
  return nullptr;
}

napi_value listKernels(const Call& call) {
  const Js& js = call.js;
  return js.array(call.instance.kernels, [&](const Kernel& kernel) {
    std::string inputs(opTypeToRun(kernel.name).schema.inputs);
    // What is optional in an element-wise op, tfjs gives as an attribute.
    if (const size_t mark = inputs.find('?'); kernel.row != nullptr && mark != std::string::npos) {
      inputs.resize(inputs.rfind(' ', mark));
    }
    return js.object({{"name", js.from(kernel.name)}, {"inputs", js.from(inputs)}});
  });
}

/// A kernel that reads what a model has yet to give takes its turn after it, if its results' shapes
/// can be told. So `await model.predict(x).softmax().data()` never blocks.
napi_value runBehindModels(const Call& call, const Kernel& kernel, WireReader& reader) {
  call.instance.speculator.interrupt();
  Tensors tensors = reader.tensors(reader.integer(), call.instance.handles);
  const Work work = [name = kernel.name, attrs = reader.attrs()](const Tensors& inputs) {
    return runKernel(name, inputs, attrs);
  };
  const auto isUnknown = [](const Tensor& x) {
    return x.size() > runtime::kSmallConstant || RunQueue::isPending(x);
  };
  const bool mayWait = std::ranges::any_of(tensors, RunQueue::isPending) &&
                       &currentBackend() == &cpuBackend() && !isProfiling();
  const auto types = mayWait ? runtime::foresee(work, tensors, isUnknown) : std::nullopt;
  tensors = types ? call.instance.runs->add(work, std::move(tensors), *types) : work(tensors);
  return call.reply(tensors);
}

napi_value run(const Call& call) {
  const Handles& handles = call.instance.handles;
  WireReader reader(call.instance.wire);
  const Kernel& kernel = call.instance.kernels.at(reader.integer());
  if (!call.instance.runs->isIdle()) return runBehindModels(call, kernel, reader);
  const Speculator::Verdict verdict = call.instance.speculator.consider(call.instance.wire, kernel);
  if (verdict == Speculator::Verdict::answered) return nullptr;

  const int64_t count = reader.integer();
  // On small tensors, finding a kernel by name and building its lists takes longer than the op.
  if (verdict == Speculator::Verdict::run && kernel.row != nullptr &&
      count == std::ssize(kernel.row->operands)) {
    std::array<const Tensor*, kMaxOperands> operands{};
    for (int64_t i = 0; i < count; ++i) operands[i] = &reader.tensor(handles);
    Tensor output = elementwise(kernel.row->op, std::span(operands).first(count));
    return call.reply({&output, 1});
  }
  const Tensors inputs = reader.tensors(count, handles);
  const Attrs attrs = reader.attrs();
  Tensors outputs = runKernel(kernel.name, inputs, attrs);
  call.instance.speculator.note(verdict, kernel, inputs, attrs, outputs);
  return call.reply(outputs);
}

napi_value evaluate(const Call& call) {
  WireReader reader(call.instance.wire);
  eval(reader.tensors(reader.integer(), call.instance.handles));
  return nullptr;
}

napi_value settle(const Call& call) {
  call.instance.runs->finish();
  call.instance.handles.settle();
  currentBackend().finish();  // It may be at work on tensors that have been disposed of.
  return nullptr;
}

napi_value write(const Call& call) {
  const DType dtype = dtypeAt(call.js.integer(call.args[1]));
  const auto size = call.js.get<int64_t>(napi_get_value_int64, call.args[2]);
  // Or inputs could pile up while the queue has yet to free those before them.
  constexpr int64_t kMostUnchecked = 16384;
  if (size > kMostUnchecked) call.instance.queue.finish();
  return call.handleFor(copyIn(call.js.bytes(call.args[0]), dtype, size));
}

napi_value writeStrings(const Call& call) {
  const Js& js = call.js;
  return call.handleFor(
      copyStringsIn(js.elements<char>(call.args[0]), js.elements<double>(call.args[1])));
}

napi_value read(const Call& call) {
  const int32_t handle = call.js.integer(call.args[0]);
  // A graph model reads constants, such as shapes, between its kernels.
  const Tensor* ready = call.instance.queue.ready(handle);
  if (ready == nullptr || ready->size() > kTinyInput) call.instance.speculator.interrupt();
  copyOut(call.instance.handles[handle], call.js.bytes(call.args[1]));
  return nullptr;
}

napi_value readStrings(const Call& call) {
  return copyStringsOut(call.js, call.tensorAt(0), call.js.elements<double>(call.args[1]));
}

napi_value release(const Call& call) {
  call.instance.queue.release(call.js.integer(call.args[0]));
  return nullptr;
}

napi_value queueLength(const Call& call) {
  return call.js.from(static_cast<int32_t>(call.instance.queue.length()));
}

napi_value memoryInUse(const Call& call) {
  const MemoryInfo info = memory();
  return call.js.object(
      {{"numBytesStored", call.js.from(static_cast<double>(info.numBytes))},
       {"numBytesInGPU", call.js.from(static_cast<double>(info.numBytesInGPU))},
       {"numBytesCached", call.js.from(static_cast<double>(info.numBytesCached))}});
}

napi_value releaseCache(const Call& /*call*/) {
  heap::release();
  return nullptr;
}

napi_value passes(const Call& call) {
  const Js& js = call.js;
  call.instance.runs->finish();
  const ProfileInfo info = profile([&] {
    js.get<napi_value>(napi_call_function, js.get<napi_value>(napi_get_undefined), call.args[0], 0,
                       nullptr);
  });
  return js.array(info.kernels, [&](const KernelInfo& pass) {
    return js.object({{"name", js.from(pass.name)},
                      {"backend", js.from(pass.backend)},
                      {"outputSize", js.from(static_cast<double>(pass.outputSize))},
                      {"kernelTimeMs", js.from(pass.kernelTimeMs)}});
  });
}

napi_value chooseDeferral(const Call& call) {
  const std::string name = call.js.text(call.args[0]);
  for (const auto& [known, deferral] : {std::pair{"automatic", Deferral::automatic},
                                        {"never", Deferral::never},
                                        {"always", Deferral::always}}) {
    if (name != known) continue;
    setDeferral(deferral);
    return nullptr;
  }
  fail("setDeferral", "'{}' is not 'automatic', 'never' or 'always'", name);
}

napi_value threads(const Call& call) { return call.js.from(numThreads()); }

napi_value chooseThreads(const Call& call) {
  setNumThreads(call.js.integer(call.args[0]));
  return nullptr;
}

constexpr Export kExports[] = {
    {"useWire", entry<useWire, Order::atOnce>},
    {"kernels", entry<listKernels>},
    {"run", entry<run, Order::atOnce>},
    {"evaluate", entry<evaluate>},
    {"settle", entry<settle>},
    {"write", entry<write, Order::atOnce>},
    {"writeStrings", entry<writeStrings>},
    {"read", entry<read, Order::atOnce>},
    {"readStrings", entry<readStrings>},
    {"release", entry<release, Order::atOnce>},
    {"queueLength", entry<queueLength, Order::atOnce>},
    {"memory", entry<memoryInUse>},
    {"releaseCache", entry<releaseCache>},
    {"passes", entry<passes>},
    {"setDeferral", entry<chooseDeferral>},
    {"numThreads", entry<threads>},
    {"setNumThreads", entry<chooseThreads>},
};

void finalize(napi_env env, void* data, void* /*hint*/) {
  const std::unique_ptr<Instance> instance(static_cast<Instance*>(data));
  if (instance->wireArray != nullptr) napi_delete_reference(env, instance->wireArray);
}

napi_value start(const Js& js, napi_value exports) {
  registerGradientKernel();
  auto owned = std::make_unique<Instance>();
  js.call(napi_set_instance_data, owned.get(), finalize, nullptr);
  Instance* instance = owned.release();
  for (const std::span<const Export> group :
       {std::span<const Export>(kExports), deviceExports(), imageExports(), modelFileExports(),
        modelExports(), summaryExports()}) {
    for (const auto& [name, callback] : group) {
      // Had they been assigned, V8 would keep so many in a dictionary, and search it at each call.
      const napi_property_descriptor property{
          .utf8name = name, .method = callback, .attributes = napi_enumerable, .data = instance};
      js.call(napi_define_properties, exports, 1, &property);
    }
  }
  return exports;
}

}  // namespace
}  // namespace weft::addon

NAPI_MODULE_INIT() {
  return weft::addon::guarded(env,
                              [&] { return weft::addon::start(weft::addon::Js(env), exports); });
}
