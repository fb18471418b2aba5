#include "models/model_files.h"

#include <deque>
#include <memory>

#include "formats/tfjs/weights_codec.h"
#include "formats/tfjs/weights_reader.h"
#include "formats/tfjs/weights_writer.h"
#include "task.h"

namespace weft::addon {
namespace {

napi_value readRegularFile(const Call& call) {
  const Js& js = call.js;
  return startTask(js, js.object({}), [path = js.text(call.args[0])]() -> Outcome {
    return
        [bytes = RegularFile(path).readAll()](const Js& later) { return later.byteArray(bytes); };
  });
}

napi_value readModel(const Call& call) {
  const std::string path = call.js.text(call.args[0]);
  const std::span<char> into = call.js.elements<char>(call.args[1]);
  return startTask(call.js, call.args[1], [=]() -> Outcome {
    std::string text;
    uint64_t size = 0;
    manifest::readStored(path, [&](const manifest::StoredModel& model) {
      text = model.text;
      size = 0;
      if (!model.groups) return;
      for (const manifest::StoredGroup& group : *model.groups) size += group.size();
      if (size != into.size()) return;
      std::span<char> rest = into;
      for (const manifest::StoredGroup& group : *model.groups) {
        group.read(0, rest.first(group.size()));
        rest = rest.subspan(group.size());
      }
    });
    return [text = std::move(text), size](const Js& js) {
      return js.object(
          {{"text", js.byteArray(text)}, {"size", js.from(static_cast<double>(size))}});
    };
  });
}

/// The weights to save, which are written from where they lie.
struct WeightRuns {
  ByteRuns runs;
  std::deque<NamedTensor> tensors;
  std::deque<std::string> converted;

  void add(const Call& call, napi_value part) {
    if (call.js.get<napi_valuetype>(napi_typeof, part) == napi_number) {
      tensors.push_back({"", call.instance.handles[call.js.integer(part)]});
      runs.push_back(
          manifest::encode(tensors.back(), Quantization::none, converted.emplace_back(), "save")
              .bytes);
    } else {
      const auto bytes = call.js.elements<char>(part);
      runs.emplace_back(bytes.data(), bytes.size());
    }
  }
};

napi_value writeModel(const Call& call) {
  const Js& js = call.js;
  const napi_value parts = call.args[2];
  const auto weights = std::make_shared<WeightRuns>();
  for (uint32_t i = 0; i < js.get<uint32_t>(napi_get_array_length, parts); ++i) {
    weights->add(call, js.get<napi_value>(napi_get_element, parts, i));
  }
  return startTask(
      js, parts,
      [folder = js.text(call.args[0]), text = js.text(call.args[1]), weights]() -> Outcome {
        manifest::writeModelFolder(folder, text, weights->runs);
        const auto size = static_cast<double>(totalSize(weights->runs));
        return [size](const Js& later) { return later.from(size); };
      });
}

constexpr Export kModelFileExports[] = {
    {"readFile", entry<readRegularFile>},
    {"readModel", entry<readModel>},
    {"writeModel", entry<writeModel>},
};

}  // namespace

std::span<const Export> modelFileExports() { return kModelFileExports; }

}  // namespace weft::addon
