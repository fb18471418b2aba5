#include "runtime/passes/transposes.h"

#include "ir/arrange/reshape.h"

namespace weft::runtime {

ir::Ints permutationOf(const Graph::Node& transpose) {
  ir::Ints order = transpose.op.as<ir::Transpose>().perm;
  for (int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  return order;
}

ValueId addTranspose(Rewriter& graph, ValueId x, ir::Ints order) {
  if (const Graph::Node* before = graph.producer<ir::Transpose>(x)) {
    const ir::Ints first = permutationOf(*before);
    for (int64_t& axis : order) axis = first[axis];
    x = before->inputs[0];
  }
  return std::ranges::is_sorted(order) ? x : graph.add(ir::Transpose{order}, {x});
}

std::optional<ReshapedTranspose> ReshapedTranspose::of(const Rewriter& graph, ValueId x,
                                                       const Shape& shape) {
  while (const Graph::Node* reshape = graph.producer<ir::Reshape>(x)) x = reshape->inputs[0];
  const Graph::Node* transpose = graph.producer<ir::Transpose>(x);
  if (transpose == nullptr || graph[x].known != Known::fixed || shape.elements() == 0) return {};

  ReshapedTranspose found;
  found.source_ = transpose->inputs[0];
  found.shape_ = shape;
  int axis = -1;
  int64_t room = 1;
  for (const int64_t from : permutationOf(*transpose)) {
    for (int64_t left = graph.shapeOf(found.source_)[static_cast<int>(from)]; left > 1;) {
      while (room == 1) room = shape[++axis];
      const int64_t length = std::min(left, room);
      if (std::max(left, room) % length != 0) return {};
      found.factors_.push_back({length, from * 2 * kMaxRank + std::ssize(found.factors_), axis});
      left /= length;
      room /= length;
    }
  }
  if (std::ssize(found.factors_) > kMaxRank) return {};
  const std::vector<Factor> unranked = found.factors_;
  for (Factor& factor : found.factors_) {
    factor.place = std::ranges::count_if(
        unranked, [key = factor.place](const Factor& other) { return other.place < key; });
  }
  return found;
}

bool ReshapedTranspose::wasInOrder(const ir::Ints& order) const {
  ir::Ints starts;
  for (const int64_t axis : order) {
    const auto first = std::ranges::find(factors_, axis, &Factor::axis);
    if (first != factors_.end()) starts.push_back(first->place);
  }
  return std::ranges::is_sorted(starts);
}

ValueId ReshapedTranspose::transposed(Rewriter& graph, const ir::Ints& order) const {
  const auto reshaped = [&](ValueId x, const ir::Ints& lengths) {
    const Shape shape = std::span<const int64_t>(lengths);
    return graph.shapeOf(x) == shape ? x : graph.add(ir::Reshape{shape}, {x});
  };
  ir::Ints before(factors_.size(), 0);
  ir::Ints places;
  ir::Ints after;
  for (const int64_t axis : order) {
    after.push_back(shape_[static_cast<int>(axis)]);
    for (const Factor& factor : factors_) {
      before[factor.place] = factor.length;
      if (factor.axis == axis) places.push_back(factor.place);
    }
  }
  if (std::ranges::is_sorted(places)) return reshaped(source_, after);
  return reshaped(addTranspose(graph, reshaped(source_, before), places), after);
}

}  // namespace weft::runtime
