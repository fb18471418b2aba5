#include "formats/tfjs/graph/graph_model.h"

#include "base/fail.h"
#include "formats/tfjs/graph/import.h"
#include "formats/tfjs/graph/model_json.h"
#include "formats/tfjs/graph/op_table.h"
#include "formats/tfjs/graph/translator.h"
#include "formats/tfjs/weights_reader.h"

namespace weft::tfjs {
namespace {

runtime::ImportedModel importText(std::string_view text, const NamedTensors& weights, Weights kind,
                                  std::string_view source) {
  const ModelDef model = parseModelJson(text, weights, source);
  try {
    return importGraph(model, kind);
  } catch (const Error& error) {
    throw Error(source, error.what());
  }
}

}  // namespace

bool recognizes(std::string_view bytes) {
  const size_t first = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const auto has = [&](std::string_view key) { return bytes.find(key) != std::string_view::npos; };
  return first != std::string_view::npos && bytes[first] == '{' &&
         bytes.substr(0, 8).find('\0') == std::string_view::npos &&
         (has("\"modelTopology\"") || has("\"weightsManifest\""));
}

runtime::ImportedModel importModel(const runtime::ModelFile& file) {
  if (!file.path) {
    for (const auto& group :
         manifest::parse(file.bytes, file.name).value_or(std::vector<manifest::Group>())) {
      if (group.entries.empty()) continue;
      fail(file.name, "a tfjs model has its weights in other files, so it is loaded by its path");
    }
    return importText(file.bytes, {}, Weights::trainable, file.name);
  }
  // The text is read again, so that it is of the same save as the weights.
  std::string text;
  NamedTensors weights;
  manifest::readStored(file.path->string(), [&](const manifest::StoredModel& stored) {
    text = stored.text;
    weights = manifest::decodeAll(stored, file.name);
  });
  return importText(text, weights, Weights::trainable, file.name);
}

runtime::ImportedModel importModel(const runtime::ModelFile& file, const NamedTensors& weights) {
  return importText(file.bytes, weights, Weights::constant, file.name);
}

std::vector<std::string> opNames() {
  std::vector<std::string> names;
  for (const auto& [name, row] : opTable()) names.emplace_back(name);
  for (const std::string_view name : Translator::structuralOps()) names.emplace_back(name);
  std::ranges::sort(names);
  return names;
}

}  // namespace weft::tfjs
