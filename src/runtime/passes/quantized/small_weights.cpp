// Constants that are stored in 4, 8 or 16 bits would be folded into float32. Products and gathers
// read the stored form instead.
#include "ir/quantized/small_weights.h"

#include "base/dtype.h"
#include "ir/arrange/view.h"
#include "ir/indexing/gather.h"
#include "ir/linalg/matmul.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/quantized/dequantized.h"

namespace weft::runtime {
namespace {

/// A smaller matrix saves little, and is quicker as packed floats.
constexpr int64_t kFewestCodedWeights = 16384;

struct CodedConstant {
  ir::BlockCoding coding;
  ValueId codes;
  ValueId scales = kNoValue;
  ValueId zeros = kNoValue;
};

/// It may add nodes, which are dead unless the caller uses them.
std::optional<CodedConstant> codedFormOf(Rewriter& graph, ValueId value) {
  const ir::TensorType type = graph[value].type;
  if (!graph.isConstant(value) || type.dtype != DType::float32 || type.shape.rank() != 2 ||
      type.shape.elements() < kFewestCodedWeights) {
    return std::nullopt;
  }
  if (const Graph::Node* node = graph.producer<ir::DequantizeBlocks>(value)) {
    const ValueIds& in = node->inputs;
    return CodedConstant{node->op.as<ir::DequantizeBlocks>().coding, in[0], in[1], in[2]};
  }
  if (const Graph::Node* cast = primitiveOf(graph, value, Op::cast)) {
    const DType stored = graph[cast->inputs[0]].type.dtype;
    if (!isFloating(stored) || !isNarrow(stored)) return std::nullopt;
    return CodedConstant{{}, cast->inputs[0]};
  }
  const std::optional<Dequantized> found = Dequantized::find(graph, value);
  if (!found) return std::nullopt;
  CodedConstant coded{
      {}, found->codes(graph), found->scales(graph), found->zeros(graph, DType::float32)};
  if (found->isPerTensor()) return coded;
  if (graph.shapeOf(coded.scales).empty()) return std::nullopt;
  (found->variesOnlyAlong(0) ? coded.coding.blockRows : coded.coding.blockColumns) = 1;
  return coded;
}

ValueId multiplyCoded(Rewriter& graph, const Graph::Node& node, const ir::MatMul& op) {
  if (op.transposeA || graph.isConstant(node.inputs[0])) return kNoValue;
  std::optional<CodedConstant> weights = codedFormOf(graph, node.inputs[1]);
  if (!weights) return kNoValue;
  bool isTransposed = op.transposeB;
  // An embedding's table often serves, transposed, as the last product's weights.
  if (const Graph::Node* flip = graph.producer<ir::Transpose>(weights->codes);
      flip != nullptr && weights->scales == kNoValue &&
      flip->op.as<ir::Transpose>().perm == ir::Ints{1, 0}) {
    weights->codes = flip->inputs[0];
    isTransposed = !isTransposed;
  }
  return graph.add(ir::CodedMatMul{weights->coding, isTransposed},
                   {node.inputs[0], weights->codes, weights->scales, weights->zeros});
}

ValueId gatherCoded(Rewriter& graph, const Graph::Node& node, const ir::GatherV2& op) {
  const ValueId indices = node.inputs[1];
  if (op.axis != 0 || op.batchDims != 0 || graph.isConstant(indices)) return kNoValue;
  const std::optional<CodedConstant> table = codedFormOf(graph, node.inputs[0]);
  if (!table || table->coding.blockRows > 1) return kNoValue;
  const int64_t rows = graph.shapeOf(table->codes)[0];
  const auto numbersFor = [&](ValueId all) {
    if (all == kNoValue || table->coding.blockRows == 0) return all;
    const int64_t count = graph.shapeOf(all).elements();
    return count <= 1 ? all
                      : graph.add(op, {addReshape(graph, all, {rows, count / rows}), indices});
  };
  return graph.add(ir::DequantizeBlocks{table->coding},
                   {graph.add(op, {table->codes, indices}), numbersFor(table->scales),
                    numbersFor(table->zeros)});
}

ValueId readCodes(Rewriter& graph, const Graph::Node& node) {
  if (const auto* op = node.is<ir::MatMul>()) return multiplyCoded(graph, node, *op);
  const auto* op = node.is<ir::GatherV2>();
  return op != nullptr ? gatherCoded(graph, node, *op) : kNoValue;
}

}  // namespace

void keepWeightsSmall(Graph& graph) { Rewriter::sweep(graph, readCodes); }

}  // namespace weft::runtime
