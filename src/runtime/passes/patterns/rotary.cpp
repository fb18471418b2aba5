// x * cosines + concat(-(x's second half), x's first half) * sines.
#include "ir/arrange/concat_pad.h"
#include "ir/arrange/view.h"
#include "ir/nn/attention.h"
#include "runtime/passes/patterns/matcher.h"
#include "runtime/passes/patterns/patterns.h"

namespace weft::runtime::patterns {
namespace {

enum RotarySymbol : uint8_t { kTurned, kCosines, kSines, kFirstHalf, kSecondHalf };

bool joinsTwoOnLastAxis(const Rewriter& graph, const Graph::Node& node) {
  const auto* concat = node.is<ir::ConcatV2>();
  return concat != nullptr && node.inputs.size() == 2 &&
         (concat->axis == -1 || concat->axis == graph.shapeOf(node.outputs[0]).rank() - 1);
}

Pattern rotaryForm() {
  const Pattern swapped(joinsTwoOnLastAxis,
                        {-Pattern::symbol(kSecondHalf), Pattern::symbol(kFirstHalf)});
  return Pattern::symbol(kTurned) * Pattern::symbol(kCosines) + swapped * Pattern::symbol(kSines);
}

bool isHalfOf(const Rewriter& graph, ValueId part, ValueId x, int64_t which) {
  const Graph::Node* node = graph.producerOf(part);
  const ir::TensorType& type = graph[x].type;
  ir::View view;
  if (const auto* slice = node->is<ir::Slice>()) view = slice->infer({&type, 1});
  if (const auto* slice = node->is<ir::StridedSlice>()) view = slice->infer({&type, 1});
  Shape shape = type.shape;
  shape[-1] /= 2;
  const auto isPlain = [&](const ir::View::Axis& axis) {
    return axis.stride == (&axis == &view.axes.back() ? 1 : type.shape[-1]);
  };
  return view.result.shape == shape && view.offset == which * shape[-1] &&
         std::ranges::all_of(view.axes, isPlain);
}

/// The values between the sum and its symbols.
void addInnerValues(const Rewriter& graph, const Graph::Node& node, const Match& match,
                    ValueIds& inner) {
  for (const ValueId id : node.inputs) {
    if (std::ranges::count(match, id) > 0) continue;
    inner.push_back(id);
    addInnerValues(graph, *graph.producerOf(id), match, inner);
  }
}

}  // namespace

ValueId fuseRotary(Rewriter& graph, const Graph::Node& node) {
  static const auto* const form = new Pattern(rotaryForm());
  return rewriteMatch(graph, node, *form, [&](const Match& match) {
    const ValueId x = match[kTurned];
    const auto isPartOfX = [&](ValueId half) {
      const Graph::Node* maker = graph.producerOf(half);
      return maker != nullptr && !maker->inputs.empty() && maker->inputs[0] == x;
    };
    const Shape angles = graph.shapeOf(match[kCosines]);
    if (!isPartOfX(match[kFirstHalf]) || !isPartOfX(match[kSecondHalf]) ||
        !haveOneType(graph, x, node.outputs[0]) || angles != graph.shapeOf(match[kSines]) ||
        angles.empty() || angles[-1] != graph.shapeOf(x)[-1] || angles[-1] % 2 != 0) {
      return kNoValue;
    }
    const auto isFixed = [&](ValueId id) { return id == kNoValue || graph[id].hasFixedShape(); };
    if (!std::ranges::all_of(match, isFixed)) {
      ValueIds inner{match[kFirstHalf], match[kSecondHalf]};
      addInnerValues(graph, node, match, inner);
      return defer(graph, node, inner);
    }
    if (!isHalfOf(graph, match[kFirstHalf], x, 0) || !isHalfOf(graph, match[kSecondHalf], x, 1)) {
      return kNoValue;
    }
    return graph.add(ir::Rotary{.perElement = true}, {x, match[kCosines], match[kSines]});
  });
}

}  // namespace weft::runtime::patterns
