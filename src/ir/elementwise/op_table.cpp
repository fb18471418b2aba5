#include "ir/elementwise/op_table.h"

#include <unordered_map>

#include "ir/elementwise/expr.h"
#include "ir/elementwise/hyperbolic.h"

namespace weft {
namespace formula {
namespace {

/// One formula column of a row.
struct Cell {
  Cell() = default;
  Cell(const Expr& expr) { expr.flatten(formula); }

  Formula formula;
  int cost = 0;
};

Cell primitive(int cost) {
  Cell cell;
  cell.cost = cost;
  return cell;
}

[[gnu::noinline]] OpInfo row(Op op, std::string_view name, std::string_view kernel, Rule rule,
                             std::initializer_list<std::string_view> operands, const Cell& value,
                             const Cell& da = {}, const Cell& db = {}, const Cell& dc = {}) {
  return {op,       name,          kernel,     rule,
          operands, value.formula, value.cost, {da.formula, db.formula, dc.formula}};
}

struct Symbols {
  Expr x{Symbol::a};
  Expr a{Symbol::a};
  Expr b{Symbol::b};
  Expr c{Symbol::c};
  Expr y{Symbol::y};
  Expr dy{Symbol::dy};
  Cell none;
};

/// One small function for each row: as a single function the table takes minutes to optimise.
struct Rows : Symbols {
#define WEFT_BRACED(...) \
  { __VA_ARGS__ }
#define WEFT_OTHER(name, kernel, rule, operands, ...)                                    \
  [[gnu::cold, gnu::noinline]] OpInfo name##Row() const {                                \
    return row(Op::name, #name, #kernel, Rule::rule, WEFT_BRACED operands, __VA_ARGS__); \
  }
#define WEFT_UNARY(name, kernel, rule, ...) WEFT_OTHER(name, kernel, rule, ("x"), __VA_ARGS__)
#define WEFT_BINARY(name, kernel, rule, ...) WEFT_OTHER(name, kernel, rule, ("a", "b"), __VA_ARGS__)
#include <weft/elementwise.def>
#undef WEFT_BRACED
};

[[gnu::noinline]] const OpInfo* buildTable() {
  const Rows rows;
  static auto& table = *new std::vector<OpInfo>;  // Never destroyed: ops may run during exit.
  for (const auto build : {
#define WEFT_ROW(name, ...) &Rows::name##Row,
#include <weft/elementwise.def>
       }) {
    table.push_back((rows.*build)());
  }
  table.push_back(row(Op::input, "input", "", Rule::numeric, {}, primitive(0)));
  table.push_back(row(Op::cast, "cast", "Cast", Rule::numeric, {"x"}, primitive(0)));
  table.push_back(row(Op::user, "user", "", Rule::numeric, {"a", "b"}, primitive(10)));
  return table.data();
}

}  // namespace
}  // namespace formula

const OpInfo& opInfo(Op op) {
  static const OpInfo* const table = formula::buildTable();
  return table[static_cast<size_t>(op)];
}

std::span<const OpInfo> opTable() { return {&opInfo(Op{}), static_cast<size_t>(Op::input)}; }

std::optional<Op> opOfKernel(std::string_view kernel) {
  static const auto* byKernel = [] {
    auto* map = new std::unordered_map<std::string_view, Op>;
    for (const OpInfo& info : opTable()) map->emplace(info.kernel, info.op);
    return map;
  }();
  const auto found = byKernel->find(kernel);
  return found == byKernel->end() ? std::nullopt : std::optional(found->second);
}

}  // namespace weft
