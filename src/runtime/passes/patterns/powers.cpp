#include "runtime/passes/patterns/matcher.h"
#include "runtime/passes/patterns/patterns.h"

namespace weft::runtime::patterns {

ValueId multiplyOutPower(Rewriter& graph, const Graph::Node& node) {
  const auto* power = node.is<ir::Primitive>();
  if (power == nullptr || power->op != Op::pow) return kNoValue;
  const ValueId x = node.inputs[0];
  const double exponent = numberIn(graph, node.inputs[1]).value_or(0);
  if ((exponent != 2 && exponent != 3 && exponent != 4) ||
      !haveOneType(graph, x, node.outputs[0])) {
    return kNoValue;
  }
  const ir::Primitive times{Op::mul, power->dtype};
  const ValueId square = graph.add(times, {x, x});
  return exponent == 2 ? square : graph.add(times, {square, exponent == 3 ? x : square});
}

}  // namespace weft::runtime::patterns
