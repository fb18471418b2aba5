// Attention needs no copy of its operands that is only scaled, transposed, or has repeated heads.
#include <cmath>
#include <numeric>

#include "base/dtype.h"
#include "ir/absent.h"
#include "ir/arrange/reshape.h"
#include "runtime/passes/patterns/attention.h"
#include "runtime/passes/patterns/patterns.h"
#include "runtime/passes/transposes.h"

namespace weft::runtime::patterns {
namespace {

/// An operand as a multiple of a transpose of an earlier value.
class Operand {
 public:
  Operand(Rewriter& graph, ValueId given, bool isSwapped)
      : graph_(graph), x_(given), order_(swappedOrder(graph.shapeOf(given).rank(), -2)) {
    if (!isSwapped) std::ranges::sort(order_);
  }

  void lookBack(bool takesFactors, bool takesRepeats) {
    while (passTranspose() || passReshapes() || (takesFactors && takeFactor(graph_, x_, factor)) ||
           (takesRepeats && passRepeat())) {
    }
  }

  /// Its value, and whether that has the length before the heads.
  std::pair<ValueId, bool> finish() const {
    if (std::ranges::is_sorted(order_)) return {x_, false};
    if (order_ == swappedOrder(rank(), -2)) return {x_, true};
    return {graph_.add(ir::Transpose{order_}, {x_}), false};
  }

  double factor = 1;

 private:
  int rank() const { return static_cast<int>(order_.size()); }
  int headAxis() const { return static_cast<int>(order_[rank() - 3]); }

  void transposeBy(const ir::Ints& earlier) {
    for (int64_t& axis : order_) axis = earlier[axis];
  }

  bool passTranspose() {
    const Graph::Node* node = graph_.producer<ir::Transpose>(x_);
    if (node == nullptr) return false;
    transposeBy(permutationOf(*node));
    x_ = node->inputs[0];
    return true;
  }

  /// What x was before any reshapes.
  ValueId unshaped(ValueId x) const {
    while (const Graph::Node* node = graph_.producer<ir::Reshape>(x)) x = node->inputs[0];
    return x;
  }

  /// The last of those reshapes' inputs that has this shape, if there is one.
  ValueId earlierWith(const Shape& shape, ValueId x) const {
    while (const Graph::Node* node = graph_.producer<ir::Reshape>(x)) {
      x = node->inputs[0];
      if (graph_.shapeOf(x) == shape) return x;
    }
    return kNoValue;
  }

  /// Reshapes that cancel, or that join the leading axes around a transpose of the last two.
  bool passReshapes() {
    Shape shape = graph_.shapeOf(x_);
    if (const ValueId same = earlierWith(shape, x_); same != kNoValue) {
      x_ = same;
      return true;
    }
    const ValueId joined = unshaped(x_);
    const Graph::Node* transpose = graph_.producerOf(joined);
    if (joined == x_ || !swapsAxes(transpose, -1)) return false;
    const Shape matrices = graph_.shapeOf(joined);
    if (matrices[-1] != shape[-1] || matrices[-2] != shape[-2]) return false;
    std::swap(shape[-1], shape[-2]);
    const ValueId source = earlierWith(shape, transpose->inputs[0]);
    if (source == kNoValue) return false;
    transposeBy(swappedOrder(rank(), -1));
    x_ = source;
    return true;
  }

  /// A new axis after the heads, which is stretched and then joined to them.
  bool passRepeat() {
    const ValueId stretched = unshaped(x_);
    const Graph::Node* node = graph_.producerOf(stretched);
    if (stretched == x_ || node == nullptr) return false;
    const auto* cast = node->is<ir::Primitive>();
    const bool stretches =
        cast != nullptr ? cast->op == Op::cast && cast->shape : node->is<ir::Tile>() != nullptr;
    const Shape after = graph_.shapeOf(stretched);
    if (!stretches || after.rank() != rank() + 1) return false;
    const int axis = headAxis();
    Shape before = after;
    before[axis + 1] = 1;
    Shape fewer;
    for (int i = 0; i <= rank(); ++i) {
      if (i != axis + 1) fewer.append(after[i]);
    }
    Shape joined = fewer;
    joined[axis] *= after[axis + 1];
    const ValueId source = node->inputs[0];
    if (graph_[source].type != ir::TensorType{DType::float32, before} ||
        graph_.shapeOf(x_) != joined || joined.elements() == 0) {
      return false;
    }
    x_ = graph_.add(ir::Reshape{fewer}, {source});
    return true;
  }

  Rewriter& graph_;
  ValueId x_;
  ir::Ints order_;  ///< The transpose of x that has the heads before the length.
};

std::optional<ir::TensorType> resultTypeOf(const Rewriter& graph, const ir::Attention& op,
                                           const ValueIds& inputs) try {
  std::array<ir::TensorType, 4> types;
  for (size_t i = 0; i < types.size(); ++i) {
    types[i] = inputs[i] != kNoValue ? graph[inputs[i]].type : ir::absentType();
  }
  return op.infer(types).results[0];
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

ir::Ints swappedOrder(int rank, int axis) {
  ir::Ints order(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[rank + axis], order[rank + axis - 1]);
  return order;
}

bool swapsAxes(const Graph::Node* node, int axis) {
  if (node == nullptr || node->is<ir::Transpose>() == nullptr) return false;
  const ir::Ints order = permutationOf(*node);
  return std::ssize(order) > -axis && order == swappedOrder(static_cast<int>(order.size()), axis);
}

bool takeFactor(const Rewriter& graph, ValueId& x, double& factor) {
  const auto take = [&](Op op, size_t side) {
    const ValueId* operands = operandsOf(graph, op, x);
    const double number = operands != nullptr ? numberIn(graph, operands[side]).value_or(0) : 0;
    const double product = op == Op::mul ? factor * number : factor / number;
    // An extreme one might overflow in another place than it did.
    const bool isModest = std::abs(product) > 1e-6 && std::abs(product) < 1e6;
    if (!isModest || !haveOneType(graph, x, operands[1 - side])) return false;
    factor = product;
    x = operands[1 - side];
    return true;
  };
  return take(Op::mul, 0) || take(Op::mul, 1) || take(Op::div, 1);
}

ValueId addAttention(Rewriter& graph, ir::Attention op, const ValueIds& inputs) {
  const std::optional<ir::TensorType> type = resultTypeOf(graph, op, inputs);
  if (!type) return kNoValue;
  for (const bool takesRepeats : {true, false}) {
    Operand query(graph, inputs[0], op.swapsQuery);
    Operand key(graph, inputs[1], op.swapsKey);
    Operand value(graph, inputs[2], op.swapsValue);
    query.lookBack(true, false);
    key.lookBack(true, takesRepeats);
    value.lookBack(false, takesRepeats);
    ir::Attention direct = op;
    direct.scale = *op.scale * query.factor * key.factor;
    ValueIds sources = inputs;
    std::tie(sources[0], direct.swapsQuery) = query.finish();
    std::tie(sources[1], direct.swapsKey) = key.finish();
    std::tie(sources[2], direct.swapsValue) = value.finish();
    if (resultTypeOf(graph, direct, sources) == type) return graph.add(direct, sources);
  }
  return graph.add(op, inputs);
}

bool addHiddenSteps(const Rewriter& graph, ValueId operand, ValueIds& inner) {
  constexpr size_t kMostSteps = 12;
  const auto isData = [&](ValueId id) { return id != kNoValue && graph[id].known >= Known::fixed; };
  const auto isFloat = [&](ValueId id) {
    return id != kNoValue && !isInteger(graph[id].type.dtype);
  };
  ValueIds steps;
  bool isLate = false;
  bool addsLate = false;
  for (ValueId x = operand; steps.size() < kMostSteps;) {
    const Graph::Node* node = graph.producerOf(x);
    if (node == nullptr || node->outputs.size() != 1 ||
        std::ranges::count_if(node->inputs, isData) != 1) {
      break;
    }
    const ValueId* factors = operandsOf(graph, Op::mul, x);
    const auto isOneNumber = [&](ValueId id) {
      return !isData(id) && graph.shapeOf(id).elements() == 1;
    };
    if (factors != nullptr && std::ranges::any_of(node->inputs, isOneNumber)) {
      isLate |= graph[factors[0]].known == Known::bound || graph[factors[1]].known == Known::bound;
    } else if (node->is<Call>() != nullptr && std::ranges::count_if(node->inputs, isFloat) == 1) {
      isLate = true;
    } else if (node->is<ir::Transpose>() == nullptr) {
      break;
    }
    steps.push_back(x);
    x = *std::ranges::find_if(node->inputs, isData);
    if (!isLate || graph.shapeOf(x).rank() != graph.shapeOf(operand).rank()) continue;
    for (const ValueId step : steps) inner.push_back(step);
    addsLate = true;
  }
  return addsLate;
}

ValueId absorbIntoAttention(Rewriter& graph, const Graph::Node& node) {
  if (const auto* given = node.is<ir::Attention>()) {
    ir::Attention op = *given;
    const int64_t size = graph.shapeOf(node.inputs[0])[-1];
    if (!op.scale && !graph[node.inputs[0]].hasFixedShape()) return kNoValue;
    op.scale = op.scale.value_or(1 / std::sqrt(std::max<double>(size, 1)));
    return addAttention(graph, op, node.inputs);
  }
  if (!swapsAxes(&node, -2)) return kNoValue;
  const Graph::Node* before = graph.producer<ir::Attention>(node.inputs[0]);
  if (before == nullptr || graph.usesOf(node.inputs[0]) != 1) return kNoValue;
  ir::Attention op = before->op.as<ir::Attention>();
  op.swapsResult = !op.swapsResult;
  return graph.add(op, before->inputs);
}

}  // namespace weft::runtime::patterns
