// An element-wise program that is the only reader of a product's or a convolution's result becomes
// the end of its epilogue.
#include "ir/arrange/reshape.h"
#include "ir/nn/products.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/rewriter.h"

namespace weft::runtime {
namespace {

template <class Def>
ValueId withProgram(Rewriter& graph, const Graph::Node& product, Def op, const Graph::Node& reader,
                    int input) {
  if (op.epilogue.program) return kNoValue;
  const ir::Map& map = reader.op.as<ir::Map>();
  op.epilogue.program =
      std::make_shared<ir::Map>(ir::Map{ir::withInputFirst(map.program, input), map.shape});
  ValueIds operands = reader.inputs;
  std::swap(operands[0], operands[input]);
  ValueIds inputs = product.inputs;
  inputs.resize(ir::kProgramInputs, kNoValue);
  for (const ValueId id : std::span(operands).subspan(1)) inputs.push_back(id);
  const ValueId result = graph.addFor(product, op, inputs);
  const Shape shape = graph.shapeOf(reader.outputs[0]);
  return graph.shapeOf(result) == shape ? result : graph.add(ir::Reshape{shape}, {result});
}

ValueId joinProduct(Rewriter& graph, const Graph::Node& node, int input) {
  const ValueId sums = node.inputs[input];
  const ir::Map& map = node.op.as<ir::Map>();
  const Shape shape = graph.shapeOf(node.outputs[0]);
  const bool fits =
      map.shape ? graph.shapeOf(sums).elements() == shape.elements() : graph.shapeOf(sums) == shape;
  if (!fits || graph.usesOf(sums) > 1 || graph[sums].type.dtype != DType::float32) return kNoValue;

  const Graph::Node* product = graph.producerOf(sums);
  if (product == nullptr) return kNoValue;
  return ir::withProduct(product->op, kNoValue, [&](const auto& op) {
    return withProgram(graph, *product, op, node, input);
  });
}

}  // namespace

void fuseEpiloguePrograms(Graph& graph) {
  Rewriter::sweep(graph, [](Rewriter& rewriter, const Graph::Node& node) {
    const auto* map = node.is<ir::Map>();
    if (map == nullptr || map->folding || !ir::fitsEpilogue(map->program)) return kNoValue;
    ValueId joined = kNoValue;
    for (int input = 0; joined == kNoValue && input < std::ssize(node.inputs); ++input) {
      joined = joinProduct(rewriter, node, input);
    }
    return joined;
  });
}

}  // namespace weft::runtime
