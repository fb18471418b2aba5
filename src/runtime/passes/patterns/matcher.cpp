#include "runtime/passes/patterns/matcher.h"

#include <cmath>

#include "base/dtype.h"

namespace weft::runtime::patterns {
namespace {

/// A search with backtracking, through a list of values that must each match a pattern.
class Search {
 public:
  Search(const Rewriter& graph, const std::function<ValueId(const Match&)>& rewrite)
      : graph_(graph), rewrite_(rewrite) {
    match_.fill(kNoValue);
  }

  struct Goal {
    const Pattern& pattern;
    ValueId value;
    const Graph::Node* node;  ///< That computes it.
    const Goal* next;
  };

  bool meets(const Goal* goal) {
    if (goal == nullptr) return (result = rewrite_(match_)) != kNoValue;
    const auto& [pattern, value, node, next] = *goal;
    if (value == kNoValue) return false;
    switch (pattern.kind) {
      case Pattern::Kind::symbol: {
        ValueId& bound = match_[pattern.slot];
        if (bound != kNoValue) return bound == value && meets(next);
        bound = value;
        if (meets(next)) return true;
        bound = kNoValue;
        return false;
      }
      case Pattern::Kind::number: {
        const std::optional<double> number = numberIn(graph_, value);
        return number && std::abs(*number - pattern.number) <= 3e-7 * std::abs(pattern.number) &&
               meets(next);
      }
      case Pattern::Kind::primitive: {
        const auto* primitive = node != nullptr ? node->is<ir::Primitive>() : nullptr;
        if (primitive == nullptr || primitive->op != pattern.op) return false;
        const bool commutes =
            pattern.op == Op::add || pattern.op == Op::mul || pattern.op == Op::squaredDifference;
        return meetsParts(pattern.parts, node->inputs, next) ||
               (commutes &&
                meetsParts(pattern.parts, std::array{node->inputs[1], node->inputs[0]}, next));
      }
      case Pattern::Kind::node:
        return node != nullptr && pattern.test(graph_, *node) &&
               meetsParts(pattern.parts, node->inputs, next);
      default:
        return std::ranges::any_of(pattern.parts, [&](const Pattern& form) {
          const Goal chosen{form, goal->value, goal->node, goal->next};
          return meets(&chosen);
        });
    }
  }

  ValueId result = kNoValue;

 private:
  bool meetsParts(std::span<const Pattern> parts, std::span<const ValueId> values,
                  const Goal* next) {
    if (parts.empty()) return meets(next);
    const ValueId value = values[parts.size() - 1];
    const Goal last{parts.back(), value, graph_.producerOf(value), next};
    return meetsParts(parts.first(parts.size() - 1), values, &last);
  }

  const Rewriter& graph_;
  const std::function<ValueId(const Match&)>& rewrite_;
  Match match_;
};

}  // namespace

Pattern Pattern::symbol(size_t index) {
  Pattern pattern(0);
  pattern.kind = Kind::symbol;
  pattern.slot = index;
  return pattern;
}

Pattern Pattern::anyOf(std::vector<Pattern> forms) {
  Pattern pattern(0);
  pattern.kind = Kind::anyOf;
  pattern.parts = std::move(forms);
  return pattern;
}

ValueId rewriteMatch(const Rewriter& graph, const Graph::Node& node, const Pattern& pattern,
                     const std::function<ValueId(const Match&)>& rewrite) {
  Search search(graph, rewrite);
  const Search::Goal whole{pattern, node.outputs[0], &node, nullptr};
  search.meets(&whole);
  return search.result;
}

std::optional<double> numberIn(const Rewriter& graph, ValueId id) {
  const Tensor& constant = graph[id].constant;
  if (!constant.defined() || constant.size() != 1 || !isReal(constant.dtype())) return std::nullopt;
  return constant.item<double>();
}

const ValueId* operandsOf(const Rewriter& graph, Op op, ValueId id) {
  const Graph::Node* node = graph.producer<ir::Primitive>(id);
  return node != nullptr && node->op.as<ir::Primitive>().op == op ? node->inputs.data() : nullptr;
}

}  // namespace weft::runtime::patterns
