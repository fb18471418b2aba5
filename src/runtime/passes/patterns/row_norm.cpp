// Layer norm and RMS norm. A scale and an offset that come after one are taken in one at a time.
#include <cmath>

#include "ir/arrange/reshape.h"
#include "ir/nn/layer_norm.h"
#include "runtime/passes/patterns/matcher.h"
#include "runtime/passes/patterns/patterns.h"

namespace weft::runtime::patterns {
namespace {

enum NormSymbol : uint8_t { kRows, kEpsilon, kScale, kOffset };

bool isRowMean(const Rewriter& graph, const Graph::Node& node) {
  const auto* folding = node.is<ir::Folding>();
  if (folding == nullptr || !folding->averages || !folding->keepDims) return false;
  const ir::TensorType& type = graph[node.inputs[0]].type;
  const AxisSet axes = folding->infer({&type, 1}).axes;
  return axes.count() == 1 && axes[type.shape.rank() - 1];
}

Pattern rowNormForms(bool centers) {
  const Pattern x = Pattern::symbol(kRows);
  const Pattern scale = Pattern::symbol(kScale);
  const Pattern offset = Pattern::symbol(kOffset);
  const Pattern mean(isRowMean, {x});
  const Pattern deviation = centers ? x - mean : x;
  Pattern squares = deviation * deviation;
  if (centers) squares = Pattern::anyOf({squares, {Op::squaredDifference, {x, mean}}});
  const Pattern variance = Pattern(isRowMean, {squares}) + Pattern::symbol(kEpsilon);
  const Pattern root(Op::sqrt, {variance});
  const Pattern inverse = Pattern::anyOf({1 / root, {Op::pow, {variance, -0.5}}});
  const Pattern factor = Pattern::anyOf({inverse, inverse * scale, scale / root});
  std::vector forms{deviation / root, deviation * factor, deviation * scale / root,
                    deviation * scale * inverse};
  // Keras writes it as a batch normalization.
  if (centers) {
    const Pattern shift = -mean * factor;
    forms.push_back(x * factor + Pattern::anyOf({offset - mean * factor, shift + offset, shift}));
  }
  return Pattern::anyOf(forms);
}

/// Whether a value is left out, or has one element for each place on x's last axis.
bool isRowOf(const Rewriter& graph, ValueId id, ValueId x) {
  if (id == kNoValue) return true;
  const Shape shape = graph.shapeOf(id);
  const int64_t width = graph.shapeOf(x)[-1];
  // A single element would also suit any other width that x may come to have.
  return graph[id].hasFixedShape() && width > 1 && shape.elements() == width &&
         shape[-1] == width && shape.rank() <= graph.shapeOf(x).rank();
}

ValueId asRow(Rewriter& graph, ValueId id) {
  if (id == kNoValue || graph.shapeOf(id).rank() == 1) return id;
  return graph.add(ir::Reshape{{graph.shapeOf(id).elements()}}, {id});
}

ValueId absorbScaleOrOffset(Rewriter& graph, const Graph::Node& node) {
  const auto* primitive = node.is<ir::Primitive>();
  if (primitive == nullptr || (primitive->op != Op::mul && primitive->op != Op::add))
    return kNoValue;
  const size_t place = primitive->op == Op::mul ? 1 : 2;
  for (const size_t side : {0, 1}) {
    const ValueId y = node.inputs[side];
    const Graph::Node* norm = graph.producer<ir::LayerNorm>(y);
    if (norm == nullptr) norm = graph.producer<ir::RmsNorm>(y);
    if (norm == nullptr || graph.usesOf(y) != 1 || place >= norm->inputs.size()) continue;
    ValueIds inputs = norm->inputs;
    if (inputs[place] != kNoValue || inputs.back() != kNoValue) continue;
    if (!isRowOf(graph, node.inputs[1 - side], y)) continue;
    inputs[place] = asRow(graph, node.inputs[1 - side]);
    return graph.add(norm->op, inputs);
  }
  return kNoValue;
}

}  // namespace

ValueId fuseRowNorm(Rewriter& graph, const Graph::Node& node) {
  static const auto* const forms = new std::array{rowNormForms(false), rowNormForms(true)};
  for (const bool centers : {true, false}) {
    const auto rewrite = [&](const Match& match) {
      const ValueId x = match[kRows];
      const double epsilon = numberIn(graph, match[kEpsilon]).value_or(-1);
      if (epsilon < 0 || !std::isfinite(epsilon) || !haveOneType(graph, x, node.outputs[0]) ||
          !isRowOf(graph, match[kScale], x) || !isRowOf(graph, match[kOffset], x)) {
        return kNoValue;
      }
      const ValueId scale = asRow(graph, match[kScale]);
      return centers ? graph.add(ir::LayerNorm{epsilon}, {x, scale, asRow(graph, match[kOffset])})
                     : graph.add(ir::RmsNorm{epsilon}, {x, scale});
    };
    const ValueId result = rewriteMatch(graph, node, (*forms)[centers ? 1 : 0], rewrite);
    if (result != kNoValue) return result;
  }
  return absorbScaleOrOffset(graph, node);
}

}  // namespace weft::runtime::patterns
