// Patterns of nodes, which are written as formulas, and finding them in a graph.
#pragma once

#include "ir/elementwise/map.h"
#include "runtime/passes/rewriter.h"

namespace weft::runtime::patterns {

/// What computes a value. Sums and products match with their operands in either order.
struct Pattern {
  enum class Kind : uint8_t { symbol, number, primitive, node, anyOf };
  using Test = bool (*)(const Rewriter& graph, const Graph::Node& node);

  /// A constant of one element, which is this number as nearly as float32 allows.
  Pattern(double value) : kind(Kind::number), number(value) {}
  Pattern(Op primitive, std::vector<Pattern> operands)
      : kind(Kind::primitive), op(primitive), parts(std::move(operands)) {}
  /// A node that passes a test, with its first inputs.
  Pattern(Test passes, std::vector<Pattern> inputs)
      : kind(Kind::node), test(passes), parts(std::move(inputs)) {}

  /// Any value, but the same one wherever the symbol stands.
  static Pattern symbol(size_t index);
  static Pattern anyOf(std::vector<Pattern> forms);

  Kind kind;
  size_t slot = 0;
  double number = 0;
  Op op = {};
  Test test = nullptr;
  std::vector<Pattern> parts;
};

inline Pattern operator+(const Pattern& a, const Pattern& b) { return {Op::add, {a, b}}; }
inline Pattern operator-(const Pattern& a, const Pattern& b) { return {Op::sub, {a, b}}; }
inline Pattern operator*(const Pattern& a, const Pattern& b) { return {Op::mul, {a, b}}; }
inline Pattern operator/(const Pattern& a, const Pattern& b) { return {Op::div, {a, b}}; }
inline Pattern operator-(const Pattern& x) { return {Op::neg, {x}}; }

/// The value of each symbol, or `kNoValue` if the form that matched lacks it.
using Match = std::array<ValueId, 6>;

/// Calls `rewrite` for each way in which the node matches, until it gives a value.
ValueId rewriteMatch(const Rewriter& graph, const Graph::Node& node, const Pattern& pattern,
                     const std::function<ValueId(const Match&)>& rewrite);

/// The element of a constant that has just one.
std::optional<double> numberIn(const Rewriter& graph, ValueId id);

/// The operands of the primitive that computes a value, or null if that is no such primitive.
const ValueId* operandsOf(const Rewriter& graph, Op op, ValueId id);

/// Whether two values have one type now, so that no constant of a pattern has added an axis.
inline bool haveOneType(const Rewriter& graph, ValueId a, ValueId b) {
  return graph[a].type == graph[b].type;
}

}  // namespace weft::runtime::patterns
