// An importer writes a channels-first convolution as a channels-last one between two transposes.
// The second is moved down past every op that can work in either order, until it meets the next
// convolution's first and cancels it.
#include <numeric>

#include "ir/arrange/concat_pad.h"
#include "ir/arrange/reshape.h"
#include "ir/elementwise/map.h"
#include "ir/indexing/gather.h"
#include "ir/linalg/matmul.h"
#include "ir/nn/normalize.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/transposes.h"

namespace weft::runtime {
namespace {

using ir::Ints;

Ints axesInOrder(int rank) {
  Ints axes(rank, 0);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// The same padding, for an input that is transposed.
ir::Pad permuted(const ir::Pad& op, const Ints& order) {
  ir::Pad moved = op;
  for (size_t i = 0; i < 2 * order.size(); ++i)
    moved.paddings[i] = op.paddings[2 * order[i / 2] + i % 2];
  return moved;
}

/// Rewrites one node to work on its inputs with their channels last.
class ChannelMover {
 public:
  ChannelMover(Rewriter& graph, const Graph::Node& node, int rank)
      : graph_(graph), node_(node), rank_(rank), toFirst_(axesInOrder(rank)), toLast_(toFirst_) {
    std::rotate(toFirst_.begin() + 1, toFirst_.end() - 1, toFirst_.end());
    std::rotate(toLast_.begin() + 1, toLast_.begin() + 2, toLast_.end());
  }

  bool wasMovedFirst(ValueId x) const {
    const Graph::Node* before = graph_.producer<ir::Transpose>(x);
    return before != nullptr && !graph_.isConstant(x) && permutationOf(*before) == toFirst_;
  }

  /// For a reshape. The channels may have been taken apart, so long as they started last.
  ValueId reshaping() {
    const auto view =
        ReshapedTranspose::of(graph_, node_.inputs[0], graph_.shapeOf(node_.outputs[0]));
    if (!view || !view->wasInOrder(toLast_) || view->wasInOrder(axesInOrder(rank_)))
      return kNoValue;
    return first(view->transposed(graph_, toLast_));
  }

  ValueId rewrite() {
    if (const auto* op = node_.is<ir::Primitive>()) return elementwise(*op);
    if (const auto* op = node_.is<ir::ConcatV2>()) {
      ValueIds inputs;
      for (const ValueId x : node_.inputs) inputs.push_back(last(x));
      return first(graph_.add(ir::ConcatV2{place(op->axis)}, inputs));
    }
    if (!wasMovedFirst(node_.inputs[0])) return kNoValue;
    if (const auto* op = node_.is<ir::Folding>()) return folding(*op);
    if (const auto* op = node_.is<ir::Softmax>()) return onFirstInput(ir::Softmax{place(op->dim)});
    if (const auto* op = node_.is<ir::Pad>()) return onFirstInput(permuted(*op, toLast_));
    if (const auto* op = node_.is<ir::Slice>()) return slicing(*op);
    if (const auto* op = node_.is<ir::StridedSlice>()) return striding(*op);
    const auto* gather = node_.is<ir::GatherV2>();
    if (gather == nullptr || gather->batchDims != 0 ||
        graph_.shapeOf(node_.inputs[1]).rank() != 1) {
      return kNoValue;
    }
    ir::GatherV2 moved = *gather;
    moved.axis = place(gather->axis);
    return onFirstInput(moved);
  }

 private:
  int64_t place(int64_t axis) const { return toFirst_[axis < 0 ? axis + rank_ : axis]; }
  ValueId first(ValueId x) { return addTranspose(graph_, x, toFirst_); }
  ValueId last(ValueId x) { return addTranspose(graph_, x, toLast_); }

  ValueId onFirstInput(ir::OpRef op) {
    ValueIds inputs = node_.inputs;
    inputs[0] = last(inputs[0]);
    return first(graph_.add(op, inputs));
  }

  ValueId elementwise(const ir::Primitive& op) {
    const auto canGainAxes = [&](ValueId x) {
      return graph_[x].hasFixedShape() || graph_.shapeOf(x).rank() % rank_ == 0;
    };
    if (op.shape || graph_.shapeOf(node_.outputs[0]).rank() != rank_ ||
        !std::ranges::all_of(node_.inputs, canGainAxes)) {
      return kNoValue;
    }
    // A transformer's residual stream would be moved back and forth at every layer.
    const auto isAsItShouldLie = [&](ValueId x) {
      return graph_.producerOf(x) != nullptr && !graph_.isConstant(x) && !wasMovedFirst(x) &&
             graph_.shapeOf(x) == graph_.shapeOf(node_.outputs[0]);
    };
    if (rank_ == 3 && std::ranges::any_of(node_.inputs, isAsItShouldLie)) return kNoValue;
    ValueIds inputs = node_.inputs;
    for (ValueId& x : inputs) {
      const Shape shape = graph_.shapeOf(x);
      if (shape.empty() || (shape.elements() == 1 && graph_[x].hasFixedShape())) continue;
      Ints lengths(rank_ - shape.rank(), 1);
      for (const int64_t length : shape) lengths.push_back(length);
      if (shape.rank() < rank_) x = graph_.add(ir::Reshape{std::span<const int64_t>(lengths)}, {x});
      x = last(x);
    }
    return first(graph_.add(op, inputs));
  }

  ValueId folding(ir::Folding op) {
    const ir::TensorType type = graph_[node_.inputs[0]].type;
    const AxisSet folded = op.infer({&type, 1}).axes;
    op.axis = Ints();
    Ints kept;
    for (int axis = 0; axis < rank_; ++axis) {
      if (folded[axis]) op.axis->push_back(place(axis));
      if (!folded[axis] || op.keepDims) kept.push_back(place(axis));
    }
    Ints order;
    for (const int64_t axis : kept) {
      order.push_back(std::ranges::count_if(kept, [&](int64_t other) { return other < axis; }));
    }
    return addTranspose(graph_, graph_.add(op, {last(node_.inputs[0])}), order);
  }

  // Only an input of a fixed shape is ever sliced in a trace, so these two may use its lengths.

  ValueId slicing(const ir::Slice& op) {
    const Shape shape = graph_.shapeOf(node_.outputs[0]);
    ir::Slice moved{Ints(rank_, 0), Ints(rank_, 0)};
    for (int axis = 0; axis < rank_; ++axis) {
      if (axis < std::ssize(op.begin)) moved.begin[place(axis)] = op.begin[axis];
      moved.size[place(axis)] = shape[axis];
    }
    return onFirstInput(moved);
  }

  ValueId striding(const ir::StridedSlice& op) {
    if (op.newAxisMask != 0 || op.shrinkAxisMask != 0) return kNoValue;
    const ir::TensorType type = graph_[node_.inputs[0]].type;
    const auto runs = op.infer({&type, 1}).runs;
    ir::StridedSlice moved;
    moved.strides = Ints();
    for (const int64_t axis : toLast_) {
      const auto [begin, count, step] = runs[axis];
      if (step < 0 || count == 0) return kNoValue;
      moved.begin.push_back(begin);
      moved.end.push_back(begin + (count - 1) * step + 1);
      moved.strides->push_back(step);
    }
    return onFirstInput(moved);
  }

  Rewriter& graph_;
  const Graph::Node& node_;
  int rank_;
  Ints toFirst_;
  Ints toLast_;
};

ValueId sinkTranspose(Rewriter& graph, const Graph::Node& node) {
  if (node.is<ir::Transpose>() != nullptr) {
    const Ints order = permutationOf(node);
    if (graph.producer<ir::Reshape>(node.inputs[0]) != nullptr) {
      const auto view = ReshapedTranspose::of(graph, node.inputs[0], graph.shapeOf(node.inputs[0]));
      if (view) return view->transposed(graph, order);
    }
    const Graph::Node* pad = graph.producer<ir::Pad>(node.inputs[0]);
    if (pad == nullptr || graph.usesOf(node.inputs[0]) > 1)
      return addTranspose(graph, node.inputs[0], order);
    // A convolution may be next, and can do the padding.
    return graph.add(permuted(pad->op.as<ir::Pad>(), order),
                     {addTranspose(graph, pad->inputs[0], order)});
  }
  if (const int rank = graph.shapeOf(node.outputs[0]).rank(); node.is<ir::Reshape>() != nullptr) {
    return rank < 3 ? kNoValue : ChannelMover(graph, node, rank).reshaping();
  }
  for (const ValueId x : node.inputs) {
    if (graph.producer<ir::Transpose>(x) == nullptr || graph.shapeOf(x).rank() < 3) continue;
    ChannelMover mover(graph, node, graph.shapeOf(x).rank());
    if (mover.wasMovedFirst(x)) return mover.rewrite();
  }
  return kNoValue;
}

/// A product reads a transposed matrix as it lies.
template <class Product>
ValueId absorbIntoProduct(Rewriter& graph, const Graph::Node& node, Product op) {
  ValueIds inputs = node.inputs;
  for (const int i : {0, 1}) {
    const Graph::Node* before = graph.producer<ir::Transpose>(inputs[i]);
    if (before == nullptr) continue;
    Ints order = permutationOf(*before);
    std::swap(order.back(), order.end()[-2]);
    if (!std::ranges::is_sorted(order)) continue;
    inputs[i] = before->inputs[0];
    (i == 0 ? op.transposeA : op.transposeB) ^= true;
  }
  return inputs != node.inputs ? graph.add(op, inputs) : kNoValue;
}

bool movesNoElement(const Graph::Node& transpose, const Shape& input) {
  Ints moved;
  for (const int64_t axis : permutationOf(transpose)) {
    if (input[static_cast<int>(axis)] != 1) moved.push_back(axis);
  }
  return std::ranges::is_sorted(moved);
}

ValueId dropTranspose(Rewriter& graph, const Graph::Node& node) {
  if (const auto* op = node.is<ir::MatMul>()) return absorbIntoProduct(graph, node, *op);
  if (const auto* op = node.is<ir::MatMulWithEpilogue>())
    return absorbIntoProduct(graph, node, *op);
  const bool isReshape =
      node.is<ir::Reshape>() != nullptr ||
      (node.is<ir::Transpose>() != nullptr && movesNoElement(node, graph.shapeOf(node.inputs[0])));
  if (!isReshape || !graph[node.inputs[0]].hasFixedShape()) return kNoValue;
  const Graph::Node* before = graph.producer<ir::Reshape>(node.inputs[0]);
  const ValueId x = (before != nullptr ? *before : node).inputs[0];
  const Shape shape = graph.shapeOf(node.outputs[0]);
  return graph.shapeOf(x) == shape ? x : graph.add(ir::Reshape{shape}, {x});
}

}  // namespace

void keepChannelsLast(Graph& graph) {
  Rewriter::sweep(graph, sinkTranspose);
  Rewriter::sweep(graph, dropTranspose);
}

}  // namespace weft::runtime
