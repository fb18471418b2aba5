// The symbolic values in which the op table's formulas are written.
#pragma once

#include <weft/program.h>

#include <limits>
#include <memory>
#include <vector>

#include "ir/elementwise/op_table.h"
#include "ir/elementwise/polynomials.h"

namespace weft::formula {

/// A tree of table rows over variables and constants.
class Expr {
 public:
  Expr(double constant) : term_{.kind = Term::Kind::constant, .constant = constant} {}
  Expr(Op op, std::vector<Expr> args) : term_{.op = op}, args_(std::move(args)) {}
  explicit Expr(Symbol variable) : term_{.kind = Term::Kind::variable, .variable = variable} {}

  /// Appends the terms that `formula` doesn't have yet, and returns the place of the root.
  int flatten(Formula& formula) const {
    Term term = term_;
    for (const Expr& arg : args_) term.args.push_back(arg.flatten(formula));
    for (int i = 0; i < std::ssize(formula); ++i) {
      if (formula[i] == term) return i;
    }
    formula.push_back(term);
    return static_cast<int>(formula.size()) - 1;
  }

 private:
  Term term_;
  std::vector<Expr> args_;
};

#define WEFT_ROW(name, ...)             \
  template <class... Args>              \
  Expr name(const Args&... args) {      \
    return {Op::name, {Expr(args)...}}; \
  }
#include <weft/elementwise.def>

inline Expr operator+(const Expr& a, const Expr& b) { return add(a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return sub(a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return mul(a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return div(a, b); }
inline Expr operator-(const Expr& x) { return neg(x); }
inline Expr operator==(const Expr& a, const Expr& b) { return equal(a, b); }
inline Expr operator!=(const Expr& a, const Expr& b) { return notEqual(a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return less(a, b); }
inline Expr operator<=(const Expr& a, const Expr& b) { return lessEqual(a, b); }
inline Expr operator>(const Expr& a, const Expr& b) { return less(b, a); }
inline Expr operator>=(const Expr& a, const Expr& b) { return lessEqual(b, a); }
inline Expr operator&&(const Expr& a, const Expr& b) { return logicalAnd(a, b); }
inline Expr operator||(const Expr& a, const Expr& b) { return logicalOr(a, b); }
inline Expr operator!(const Expr& x) { return logicalNot(x); }

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kTwoOverRootPi = 1.1283791670955126;
inline constexpr double kRootHalf = 0.7071067811865476;
inline constexpr double kNormalPeak = 0.3989422804014327;

// From Klambauer et al., "Self-Normalizing Neural Networks" (2017).
inline constexpr double kSeluScale = 1.0507009873554805;
inline constexpr double kSeluScaleAlpha = 1.7580993408473768;

inline Expr geluTanhSlope(const Expr& x) {
  const auto [linear, cubic] = polynomial::kGeluLogit;
  const Expr gate = sigmoid(x * (linear + cubic * x * x));
  return gate + gate * (1 - gate) * x * (linear + 3 * cubic * x * x);
}

}  // namespace weft::formula
