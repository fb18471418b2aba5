#include "models/models.h"

#include <weft/create.h>
#include <weft/reduce.h>

#include "base/dtype.h"
#include "base/fail.h"
#include "delivery.h"
#include "eager/backends.h"
#include "eager/profiler.h"
#include "formats/tfjs/graph/graph_model.h"
#include "ops/backward.h"
#include "runtime/model/loaded_model.h"
#include "runtime/objects.h"
#include "runtime/tracer.h"
#include "setup/load_model.h"

namespace weft::addon {
namespace {

constexpr size_t kMostForeseen = 256;

/// One way of calling a model.
struct Signature {
  std::vector<runtime::ValueId> fed;
  std::vector<ValueInfo> inputs;  ///< One for each of those.
  std::vector<runtime::ValueId> wanted;
  std::map<std::string, std::optional<ResultTypes>> foreseen;  ///< By the types of the inputs.
};

/// What JavaScript holds as a model. Runs in the queue keep what they need of it alive.
struct HeldModel {
  std::unique_ptr<const runtime::LoadedModel> loaded;
  std::vector<Signature> signatures;
};

/// The nearest of tfjs's five.
DType tfjsDType(DType dtype) {
  return isInteger(dtype) ? DType::int32 : isFloating(dtype) ? DType::float32 : dtype;
}

Tensor asOutput(const Tensor& y) {
  if (!y.defined()) fail("model", "an output has no value for these inputs");
  if (const auto* object = runtime::objectIn(y)) fail("model", "an output is {}", object->kind());
  Tensor narrow = cast(y, tfjsDType(y.dtype()));
  if (y.dtype() == DType::int64 && runtime::Tracer::current() == nullptr &&
      !all(narrow == y).item<bool>()) {
    fail("model", "an output has an int64 that tfjs's int32 can't hold");
  }
  return narrow;
}

napi_value describe(const Js& js, const std::vector<ValueInfo>& values) {
  const auto missing = js.get<napi_value>(napi_get_undefined);
  return js.array(values, [&](const ValueInfo& value) {
    return js.object({{"name", js.from(value.name)},
                      {"dtype", value.dtype ? js.from(nameOf(tfjsDType(*value.dtype))) : missing},
                      {"shape", value.shape ? js.numbers(*value.shape) : missing},
                      {"isOptional", js.get<napi_value>(napi_get_boolean, value.isOptional)}});
  });
}

napi_value hold(const Js& js, std::unique_ptr<const runtime::LoadedModel> loaded) {
  const runtime::ImportedModel& imported = loaded->imported();
  const napi_value object = js.object(
      {{"inputs", describe(js, imported.inputs)}, {"outputs", describe(js, imported.outputs)}});
  auto held = std::make_unique<HeldModel>(HeldModel{std::move(loaded)});
  const napi_finalize free = [](napi_env, void* data, void*) {
    delete static_cast<HeldModel*>(data);
  };
  js.call(napi_wrap, object, held.get(), free, nullptr, nullptr);
  std::ignore = held.release();
  return object;
}

HeldModel& heldIn(const Call& call) {
  return *static_cast<HeldModel*>(call.js.get<void*>(napi_unwrap, call.args[0]));
}

const runtime::LoadedModel& modelIn(const Call& call) {
  const HeldModel& held = heldIn(call);
  if (!held.loaded) fail("model", "it is disposed");
  return *held.loaded;
}

Tensors tensorsOnWire(const Call& call) {
  WireReader reader(call.instance.wire);
  return reader.tensors(reader.integer(), call.instance.handles);
}

napi_value importGraph(const Call& call) {
  const std::vector<std::string> names = call.js.texts(call.args[1]);
  const Tensors tensors = tensorsOnWire(call);
  NamedTensors weights;
  for (size_t i = 0; i < tensors.size(); ++i) weights.push_back({names.at(i), tensors[i]});
  const std::string text = call.js.text(call.args[0]);
  return hold(call.js, std::make_unique<runtime::LoadedModel>(
                           "model", tfjs::importModel({"model", text, {}}, weights)));
}

napi_value loadAnyModel(const Call& call) {
  const Js& js = call.js;
  std::optional<std::string> bytes;
  if (js.get<napi_valuetype>(napi_typeof, call.args[1]) != napi_undefined) {
    const auto given = js.elements<char>(call.args[1]);
    bytes.emplace(given.begin(), given.end());
  }
  return startTask(js, js.object({}), [name = js.text(call.args[0]), bytes = std::move(bytes)] {
    const auto loaded = std::make_shared<std::unique_ptr<const runtime::LoadedModel>>(
        std::make_unique<runtime::LoadedModel>(
            name, bytes ? importModel(runtime::ModelFile{name, *bytes, {}}) : importModel(name)));
    return Outcome([loaded](const Js& later) { return hold(later, std::move(*loaded)); });
  });
}

napi_value releaseModel(const Call& call) {
  heldIn(call) = {};
  return nullptr;
}

napi_value addSignature(const Call& call) {
  const runtime::LoadedModel& model = modelIn(call);
  const runtime::ImportedModel& imported = model.imported();
  const auto valueNamed = [&](const std::string& name, std::string_view side) {
    const auto found = imported.tensors.find(name);
    if (found == imported.tensors.end()) fail("model", "it has no {} named '{}'", side, name);
    return found->second;
  };
  Signature signature;
  for (const std::string& name : call.js.texts(call.args[1])) {
    const runtime::ValueId id = signature.fed.emplace_back(valueNamed(name, "input"));
    if (std::ranges::count(signature.fed, id) > 1) fail("model", "'{}' is given twice", name);
    const auto& all = imported.graph.inputs;
    const size_t place = std::ranges::find(all, id) - all.begin();
    signature.inputs.push_back(place < all.size() ? imported.inputs[place] : ValueInfo{name});
  }
  for (const std::string& name : call.js.texts(call.args[2])) {
    signature.wanted.push_back(valueNamed(name, "output"));
  }
  model.function(signature.fed, signature.wanted);  // It refuses a call that lacks an input.
  std::vector<Signature>& signatures = heldIn(call).signatures;
  signatures.push_back(std::move(signature));
  return call.js.from(static_cast<double>(signatures.size() - 1));
}

Signature& signatureIn(const Call& call) {
  modelIn(call);
  return heldIn(call).signatures.at(call.js.integer(call.args[1]));
}

Work workOf(const Call& call) {
  const Signature& signature = signatureIn(call);
  return [function = modelIn(call).function(signature.fed, signature.wanted),
          inputs = signature.inputs](Tensors x) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = runtime::asInput(inputs.at(i), x[i]);
    Tensors results = (*function)(std::move(x));
    for (Tensor& y : results) y = asOutput(y);
    return results;
  };
}

const std::optional<ResultTypes>& resultTypesOf(Signature& signature, const Work& work,
                                                const Tensors& inputs) {
  std::string key;
  for (const Tensor& x : inputs) key.append(nameOf(x.dtype())).append(toString(x.shape()));
  if (const auto found = signature.foreseen.find(key); found != signature.foreseen.end()) {
    return found->second;
  }
  if (signature.foreseen.size() == kMostForeseen) signature.foreseen.clear();
  return signature.foreseen[key] =
             runtime::foresee(work, inputs, [](const Tensor&) { return true; });
}

napi_value execute(const Call& call) {
  RunQueue& queue = *call.instance.runs;
  const Work work = workOf(call);
  Tensors tensors = tensorsOnWire(call);
  // A GPU has a queue of its own, and a profile lists what this thread ran.
  if (&currentBackend() == &cpuBackend() && !isProfiling()) {
    if (const auto& types = resultTypesOf(signatureIn(call), work, tensors)) {
      tensors = queue.add(work, std::move(tensors), *types);
      return call.reply(tensors);
    }
  }
  queue.finish();
  tensors = work(std::move(tensors));
  return call.reply(tensors);
}

napi_value executeLater(const Call& call) {
  Work work = workOf(call);
  Tensors inputs = tensorsOnWire(call);
  const auto deliver = [delivery = Delivery::to(call.js, call.args[2]), &instance = call.instance](
                           Tensors results, std::exception_ptr error) {
    delivery->send(
        [&instance, results = std::move(results), error = std::move(error)](const Js& js) mutable {
          if (error) std::rethrow_exception(error);
          return js.array(std::exchange(results, {}), [&](const Tensor& y) {
            return js.object({{"dtype", js.from(nameOf(y.dtype()))},
                              {"shape", js.numbers(y.shape())},
                              {"handle", js.from(instance.handles.add(Tensor(y)))}});
          });
        });
  };
  call.instance.runs->add(std::move(work), std::move(inputs), deliver);
  return nullptr;
}

napi_value differentiate(const Call& call) {
  Tensors inputs = tensorsOnWire(call);
  const Tensors dys{inputs.at(inputs.size() - 1)};
  inputs.pop_back();
  std::vector<bool> needed;
  for (const Tensor& x : inputs) needed.push_back(isFloating(x.dtype()));
  call.instance.runs->finish();
  Tensors gradients = ops::gradientsThrough(workOf(call), {inputs, dys, dys, needed});
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!gradients[i].defined()) gradients[i] = zeros(inputs[i].shape());
  }
  return call.reply(gradients);
}

napi_value whenComputed(const Call& call) {
  const Tensor& x = call.tensorAt(0);
  if (!RunQueue::isPending(x)) return nullptr;
  call.instance.runs->whenReady(x, [delivery = Delivery::to(call.js, call.args[1])] {
    delivery->send([](const Js&) -> napi_value { return nullptr; });
  });
  return call.handleFor(x);
}

constexpr Export kModelExports[] = {
    {"importGraph", entry<importGraph>},
    {"loadModel", entry<loadAnyModel>},
    {"releaseModel", entry<releaseModel>},
    {"addSignature", entry<addSignature>},
    {"execute", entry<execute>},
    {"executeLater", entry<executeLater>},
    {"differentiate", entry<differentiate>},
    {"whenComputed", entry<whenComputed>},
};

}  // namespace

std::span<const Export> modelExports() { return kModelExports; }

}  // namespace weft::addon
