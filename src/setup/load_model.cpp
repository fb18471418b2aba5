#include "setup/load_model.h"

#include <weft/io.h>
#include <weft/model_report.h>

#include <set>

#include "base/fail.h"
#include "eager/node.h"
#include "formats/files/byte_source.h"
#include "formats/onnx/onnx.h"
#include "formats/tfjs/graph/graph_model.h"
#include "runtime/model/loaded_model.h"
#include "setup/other_formats.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

struct Importer {
  std::string_view format;
  bool (*recognizes)(std::string_view bytes);
  runtime::ImportedModel (*import)(const runtime::ModelFile& file);
  std::vector<std::string> (*opNames)();
};

constexpr Importer kImporters[] = {
    {"tfjs", tfjs::recognizes, tfjs::importModel, tfjs::opNames},
    {"ONNX", onnx::recognizes, onnx::importModel, onnx::opNames},
};

[[noreturn]] void refuseFormat(std::string_view name, std::string_view what) {
  if (what.empty()) fail(name, "it is not an ONNX file or a tfjs graph model");
  fail(name, "it is not an ONNX file or a tfjs graph model, but {}", what);
}

void addWeights(const runtime::Graph& graph, std::set<const void*>& seen,
                detail::ModelSummary& summary) {
  if (!seen.insert(&graph).second) return;
  for (const runtime::Graph::Value& value : graph.values) {
    const Tensor weight = value.variable ? value.variable->value() : value.constant;
    if (!weight.defined()) continue;
    const Node* node = TensorAccess::node("weights", weight).get();
    if (!seen.insert(node).second) continue;
    summary.weights += node->size();
    summary.weightBytes += node->bytes();
  }
  for (const runtime::Graph::Node& node : graph.nodes) {
    const auto* call = node.is<runtime::Call>();
    if (call == nullptr) continue;
    for (const auto& function : call->subgraphs) addWeights(function->graph(), seen, summary);
  }
}

}  // namespace

runtime::ImportedModel importModel(const runtime::ModelFile& file) try {
  if (file.bytes.empty()) fail(file.name, "the file is empty");
  // ONNX has no signature, so those that have one are ruled out first.
  if (const std::string_view other = otherFormatOf(file.bytes); !other.empty()) {
    refuseFormat(file.name, other);
  }
  for (const Importer& importer : kImporters) {
    if (importer.recognizes(file.bytes)) return importer.import(file);
  }
  refuseFormat(file.name, "");
} catch (const std::bad_alloc&) {
  fail(file.name, "out of memory");
}

runtime::ImportedModel importModel(const std::string& path) {
  std::error_code isMissing;
  fs::path file = path;
  if (fs::is_directory(file, isMissing)) {
    if (!fs::exists(file / "model.json", isMissing)) {
      const bool isSavedModel = fs::exists(file / "saved_model.pb", isMissing);
      refuseFormat(path, isSavedModel ? kSavedModel : "a folder with no model.json");
    }
    file /= "model.json";
  }
  if (!fs::is_regular_file(file, isMissing)) {
    return importModel(runtime::ModelFile{file.string(), readFile(file.string()), {}});
  }
  const ByteSource source = ByteSource::map(file.string());
  const std::string_view bytes(source.mapping.get(), static_cast<size_t>(source.size));
  const auto copy = [&](std::string_view part, char* into) {
    constexpr size_t kWorthACall = 4096;
    if (part.size() < kWorthACall) {
      part.copy(into, part.size());
    } else {
      source.read(static_cast<uint64_t>(part.data() - bytes.data()), {into, part.size()});
    }
  };
  return importModel(runtime::ModelFile{file.string(), bytes, file, copy});
}

Model loadModel(const std::string& path) {
  return Model(std::make_shared<runtime::LoadedModel>(path, importModel(path)));
}

Model loadModel(std::span<const std::byte> bytes) {
  const runtime::ModelFile file{
      "loadModel", {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, {}};
  return Model(std::make_shared<runtime::LoadedModel>(file.name, importModel(file)));
}

detail::ModelSummary detail::summarizeModel(const std::string& path) {
  const runtime::ImportedModel model = importModel(path);
  ModelSummary summary{model.format, model.inputs, model.outputs, model.opCounts};
  summary.unsupported = model.unsupported;
  std::set<const void*> seen;
  addWeights(model.graph, seen, summary);
  return summary;
}

std::map<std::string, std::vector<std::string>> detail::opsOfEachFormat() {
  std::map<std::string, std::vector<std::string>> ops;
  for (const Importer& importer : kImporters) ops.emplace(importer.format, importer.opNames());
  return ops;
}

}  // namespace weft
