#include "formats/onnx/onnx.h"

#include "formats/onnx/resolved_model.h"

namespace weft::onnx {
namespace {

ValueInfo infoOf(const ValueInfoProto& declared) {
  ValueInfo info{std::string(declared.name), "", {}, {}, declared.isOptional};
  if (declared.shape && declared.shape->size() <= kMaxRank) info.shape = Shape(*declared.shape);
  try {
    info.dtype = elementTypeNumbered(declared.elementType).dtype;
  } catch (const Unsupported&) {
    // It is listed with the input, the initializer or the node that it comes from.
    info.dtype.reset();
  }
  return info;
}

}  // namespace

bool recognizes(std::string_view bytes) { return ModelProto::begins(bytes); }

runtime::ImportedModel importModel(const runtime::ModelFile& file) try {
  const ModelProto proto(file.bytes);
  Allowance allowance;
  allowance.addFile(file.bytes.size());
  TensorReader reader(file, allowance);
  ResolvedModel model = resolve(proto, reader, allowance);
  if (model.graph.outputs.empty()) fail("graph", "it has no outputs");
  findWeights(model);

  runtime::ImportedModel imported;
  buildGraph(model, reader, imported);
  const auto opset = proto.opsets.find("");
  imported.format =
      opset != proto.opsets.end() ? fmt::format("ONNX, opset {}", opset->second) : "ONNX";
  for (const auto& input : model.graph.declaredInputs) imported.inputs.push_back(infoOf(input));
  for (const auto& output : model.graph.declaredOutputs) imported.outputs.push_back(infoOf(output));
  imported.opCounts = std::move(model.opCounts);
  imported.unsupported = std::move(model.unsupported);
  return imported;
} catch (const Error& error) {
  throw Error(file.name, error.what());
}

}  // namespace weft::onnx
