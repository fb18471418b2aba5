#include "formats/onnx/op_table.h"

#include <set>

#include "formats/onnx/onnx.h"

namespace weft::onnx {
namespace {

const std::map<std::string_view, OpRow>& opTable() {
  static const auto* const table = [] {
    auto* rows = new std::map<std::string_view, OpRow>;
    for (const auto family :
         {attentionOps, castOps,           controlFlowOps,   convOps,     createOps, elementwiseOps,
          featureOps,   fusedAttentionOps, fusedQuantizeOps, indexingOps, linalgOps, normalizeOps,
          poolOps,      quantizeOps,       recurrentOps,     reduceOps,   resizeOps, samplingOps,
          searchOps,    sequenceOps,       shapeOps,         signalOps}) {
      for (const OpRow& row : family()) rows->emplace(row.name, row);
    }
    return rows;
  }();
  return *table;
}

/// The opset before which an op had another form than any that its row reads.
int64_t firstOpsetOf(std::string_view name) {
  static const auto* const first = new std::map<std::string_view, int64_t>{
      {"Cast", 6},  {"Concat", 4},  {"GRU", 3},   {"GlobalLpPool", 2}, {"LpPool", 2},  {"Pad", 2},
      {"PRelu", 6}, {"Reshape", 5}, {"Split", 2}, {"Tile", 6},         {"Upsample", 7}};
  const auto found = first->find(name);
  return found != first->end() ? found->second : 1;
}

int64_t lastOpsetOf(std::string_view domain) {
  return domain.empty() ? 26 : domain == "ai.onnx.ml" ? 5 : 1;
}

/// A new version of an op adds types, inputs or attributes, which are refused one by one. Only
/// young ops, such as these, have also changed what they give for the same node.
bool mayChange(std::string_view name) {
  static const auto* const young = new std::set<std::string_view>{"AffineGrid",
                                                                  "Attention",
                                                                  "BitCast",
                                                                  "CumProd",
                                                                  "DFT",
                                                                  "DeformConv",
                                                                  "GridSample",
                                                                  "GroupNormalization",
                                                                  "RMSNormalization",
                                                                  "RoiAlign",
                                                                  "RotaryEmbedding",
                                                                  "STFT",
                                                                  "Swish",
                                                                  "TensorScatter"};
  return young->contains(name);
}

}  // namespace

const OpRow& findOp(std::string_view name, std::string_view domain, int64_t opset) {
  const auto found = opTable().find(name);
  // A dot in a node's type must not stand in for a domain.
  if (found == opTable().end() || name.rfind('.') != (domain.empty() ? name.npos : domain.size())) {
    refuse("this op is not supported");
  }
  if (opset < firstOpsetOf(name)) {
    refuse("it is supported from opset {} on, but the file has {}", firstOpsetOf(name), opset);
  }
  if (opset > lastOpsetOf(domain) && (!domain.empty() || mayChange(name))) {
    refuse("it is supported up to opset {}, but the file has {}", lastOpsetOf(domain), opset);
  }
  return found->second;
}

std::vector<std::string> opNames() {
  std::vector<std::string> names{"Constant"};
  for (const auto& [name, row] : opTable()) names.emplace_back(name);
  std::ranges::sort(names);
  return names;
}

}  // namespace weft::onnx
