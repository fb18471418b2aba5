#include <numbers>

#include "runtime/passes/patterns/matcher.h"
#include "runtime/passes/patterns/patterns.h"

namespace weft::runtime::patterns {
namespace {

Pattern scaledBy(const Pattern& x, double factor) {
  return Pattern::anyOf({x * factor, x / (1 / factor)});
}

/// x * (1 + curve) / 2.
Pattern gatedBy(const Pattern& x, const Pattern& curve) {
  const Pattern gate = curve + 1;
  return Pattern::anyOf({scaledBy(x * gate, 0.5), scaledBy(x, 0.5) * gate, x * scaledBy(gate, 0.5),
                         x * (scaledBy(curve, 0.5) + 0.5)});
}

Pattern exactGelu() {
  const Pattern x = Pattern::symbol(0);
  return gatedBy(x, {Op::erf, {scaledBy(x, 1 / std::numbers::sqrt2)}});
}

Pattern approximateGelu() {
  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kBend = 0.044715;
  const Pattern x = Pattern::symbol(0);
  const auto squareTimes = [&](double factor) {
    return Pattern::anyOf({x * x * factor, x * factor * x});
  };
  const Pattern cube = Pattern::anyOf({x * x * x * kBend, squareTimes(kBend) * x});
  const Pattern argument =
      Pattern::anyOf({(x + cube) * kSlope, x * kSlope * (squareTimes(kBend) + 1),
                      x * (squareTimes(kSlope * kBend) + kSlope)});
  return gatedBy(x, {Op::tanh, {argument}});
}

}  // namespace

ValueId fuseGelu(Rewriter& graph, const Graph::Node& node) {
  static const auto* const forms =
      new std::array{std::pair(Op::gelu, exactGelu()), std::pair(Op::geluTanh, approximateGelu())};
  for (const auto& form : *forms) {
    const ValueId result = rewriteMatch(graph, node, form.second, [&](const Match& match) {
      if (!haveOneType(graph, match[0], node.outputs[0])) return kNoValue;
      return graph.add(ir::Primitive{form.first}, {match[0]});
    });
    if (result != kNoValue) return result;
  }
  return kNoValue;
}

}  // namespace weft::runtime::patterns
