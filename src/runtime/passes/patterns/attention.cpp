// A product, then scales and masks, a softmax, and a product with the values.
#include "runtime/passes/patterns/attention.h"

#include <weft/create.h>

#include <cmath>

#include "ir/linalg/matmul.h"
#include "ir/nn/normalize.h"
#include "runtime/passes/patterns/patterns.h"

namespace weft::runtime::patterns {
namespace {

/// A score this low is the same after any other has been added to it.
constexpr double kAbsorbingScore = -1e30;

/// Follows attention's weights back to the product that they come from, if they do.
class Weights {
 public:
  /// If `allowsCall`, a late call may stand for the product.
  Weights(const Rewriter& graph, ValueId weights, bool allowsCall)
      : graph_(graph), allowsCall_(allowsCall) {
    if (graph.usesOf(weights) != 1) return;
    const ValueId given = weights;
    zeroesNaN = passNaNGuard(weights);
    const Graph::Node* softmax = graph.producer<ir::Softmax>(weights);
    if (softmax == nullptr || (zeroesNaN && graph.usesOf(weights) != 3)) return;
    const int64_t axis = softmax->op.as<ir::Softmax>().dim;
    if (axis != -1 && axis != graph.shapeOf(given).rank() - 1) return;
    inner.push_back(weights);
    findProduct(softmax->inputs[0]);
  }

  /// A step that adds `operand` to the scores, or else hides some by that condition.
  struct Masking {
    ValueId operand;
    ValueId filling = kNoValue;
    bool hidesWhereTrue = false;
  };

  const Graph::Node* product = nullptr;
  bool isTransposed = false;
  bool zeroesNaN = false;
  double scale = 1;
  SmallVector<Masking, 2> maskings;  ///< The last comes first.
  ValueIds inner;                    ///< The values on the way.

 private:
  /// where(isNaN(weights), 0, weights).
  bool passNaNGuard(ValueId& weights) {
    const ValueId* choice = operandsOf(graph_, Op::where, weights);
    const ValueId* test = choice != nullptr ? operandsOf(graph_, Op::notEqual, choice[0]) : nullptr;
    if (test == nullptr || test[0] != choice[2] || test[1] != choice[2] ||
        numberIn(graph_, choice[1]) != 0.0 || !haveOneType(graph_, weights, choice[2])) {
      return false;
    }
    inner = {weights, choice[0]};
    weights = choice[2];
    return true;
  }

  bool findProduct(ValueId scores) {
    constexpr size_t kMostMaskings = 3;
    const Graph::Node* node = graph_.producerOf(scores);
    if (node == nullptr || graph_.usesOf(scores) != 1) return false;
    inner.push_back(scores);
    const bool isComputed = graph_[scores].known >= Known::fixed;
    if (node->is<ir::MatMul>() != nullptr ||
        (allowsCall_ && isComputed && node->is<Call>() != nullptr && node->inputs.size() == 2 &&
         node->outputs.size() == 1 && node->inputs[1] != kNoValue &&
         graph_[node->inputs[1]].type.dtype == DType::float32)) {
      product = node;
      return true;
    }
    const Weights before = *this;
    const auto goesOn = [&](ValueId earlier, std::optional<Masking> step = {}) {
      if (step) maskings.push_back(*step);
      if (findProduct(earlier)) return true;
      restore(before);
      return false;
    };
    if (ValueId earlier = scores; takeFactor(graph_, earlier, scale)) return goesOn(earlier);
    if (swapsAxes(node, -1) && graph_.producer<ir::MatMul>(node->inputs[0]) != nullptr) {
      isTransposed = true;
      return goesOn(node->inputs[0]);
    }
    // A scale after a mask would scale that too.
    if (scale != 1 || maskings.size() == kMostMaskings) return false;
    const auto masks = [&](ValueId earlier, const Masking& step) {
      return haveOneType(graph_, earlier, scores) && goesOn(earlier, step);
    };
    if (const ValueId* terms = operandsOf(graph_, Op::add, scores)) {
      return masks(terms[0], {terms[1]}) || masks(terms[1], {terms[0]});
    }
    const ValueId* choice = operandsOf(graph_, Op::where, scores);
    const auto hides = [&](size_t side) {
      return numberIn(graph_, choice[side]).value_or(0) <= kAbsorbingScore &&
             masks(choice[3 - side], {choice[0], choice[side], side == 1});
    };
    return choice != nullptr && (hides(1) || hides(2));
  }

  void restore(const Weights& before) {
    isTransposed = before.isTransposed;
    scale = before.scale;
    maskings = before.maskings;
    inner = before.inner;
  }

  const Rewriter& graph_;
  bool allowsCall_;
};

/// One mask that does all the steps.
ValueId addMask(Rewriter& graph, std::span<const Weights::Masking> steps) {
  if (steps.size() == 1 && steps[0].filling != kNoValue && !steps[0].hidesWhereTrue &&
      std::isinf(*numberIn(graph, steps[0].filling))) {
    return steps[0].operand;
  }
  ValueId mask = kNoValue;
  for (size_t i = steps.size(); i-- > 0;) {
    const auto [operand, filling, hidesWhereTrue] = steps[i];
    if (filling == kNoValue) {
      mask = mask == kNoValue ? operand : graph.add(ir::Primitive{Op::add}, {mask, operand});
      continue;
    }
    if (mask == kNoValue) mask = graph.addConstant(zeros({}));
    mask = graph.add(ir::Primitive{Op::where}, hidesWhereTrue ? ValueIds{operand, filling, mask}
                                                              : ValueIds{operand, mask, filling});
  }
  return mask;
}

ValueId transposedIf(bool transposes, Rewriter& graph, ValueId x) {
  return transposes ? graph.add(ir::Transpose{swappedOrder(graph.shapeOf(x).rank(), -1)}, {x}) : x;
}

}  // namespace

ValueId fuseAttention(Rewriter& graph, const Graph::Node& node) {
  const auto* last = node.is<ir::MatMul>();
  if (last == nullptr || last->transposeA) return kNoValue;
  const Weights weights(graph, node.inputs[0], false);
  if (weights.product == nullptr) return kNoValue;
  const ir::MatMul& first = weights.product->op.as<ir::MatMul>();
  ValueIds inputs{transposedIf(first.transposeA, graph, weights.product->inputs[0]),
                  transposedIf(!first.transposeB, graph, weights.product->inputs[1]),
                  transposedIf(last->transposeB, graph, node.inputs[1]),
                  addMask(graph, weights.maskings)};
  if (weights.isTransposed) std::swap(inputs[0], inputs[1]);
  // To the op, the shape [0] means that there is no mask.
  if (inputs[3] != kNoValue && graph.shapeOf(inputs[3]).elements() == 0) return kNoValue;
  return addAttention(graph, {.scale = weights.scale, .zeroesNaN = weights.zeroesNaN}, inputs);
}

ValueId deferAttention(Rewriter& graph, const Graph::Node& node) {
  if (node.is<ir::Attention>() != nullptr) {
    ValueIds inner;
    bool isLate = false;
    for (const size_t i : {0, 1, 2}) isLate |= addHiddenSteps(graph, node.inputs[i], inner);
    return isLate ? defer(graph, node, inner) : kNoValue;
  }
  // Both products may be late, as Keras's einsums are.
  if (node.is<Call>() == nullptr || node.inputs.size() != 2 ||
      std::ranges::count(node.inputs, kNoValue) > 0) {
    return kNoValue;
  }
  const Weights weights(graph, node.inputs[0], true);
  return weights.product != nullptr ? defer(graph, node, weights.inner) : kNoValue;
}

}  // namespace weft::runtime::patterns
