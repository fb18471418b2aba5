// The rows of <weft/elementwise.def>, as data.
#pragma once

#include <weft/program.h>

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace weft {

inline constexpr int kMaxOperands = 3;
inline constexpr int kOpCount = static_cast<int>(Op::user) + 1;

/// Which dtypes an op takes, computes in and gives. Unless a rule says otherwise, operands are
/// first promoted to the highest among them, which is never a narrow one.
enum class Rule : uint8_t {
  numeric,    ///< Gives that dtype. bool is computed as int32, and then tested for non-zero.
  counting,   ///< Gives that dtype, but int32 for bool.
  floating,   ///< Gives float32, or float64 if an operand is.
  comparing,  ///< Gives bool.
  testing,    ///< Computes as `floating` does, and gives bool.
  logical,    ///< Takes only bool.
  integer,    ///< Takes only integers.
  selecting,  ///< Takes a bool, and gives the dtype of the other operands, or the higher.
  likeFirst,  ///< Casts the other operands to the dtype of the first.
};

/// What a formula can refer to: the operands, and in a gradient the result and its gradient.
enum class Symbol : uint8_t { a, b, c, y, dy };

struct Term {
  enum class Kind : uint8_t { op, variable, constant };

  Kind kind = Kind::op;
  Op op = {};
  std::vector<int> args = {};  ///< Earlier terms.
  Symbol variable = {};
  double constant = 0;  ///< It takes the dtype that the row computes in.

  bool operator==(const Term&) const = default;
};

/// Terms in the order of evaluation, none twice. The last is the result.
using Formula = std::vector<Term>;

struct OpInfo {
  Op op;
  std::string_view name;
  std::string_view kernel;
  Rule rule;
  std::vector<std::string_view> operands;  ///< Their names. One with a leading '.' is an attribute.
  Formula formula;                         ///< Empty for a primitive.
  int cost;                                ///< Of a primitive, in additions.
  std::array<Formula, kMaxOperands> gradients;  ///< Empty where none flows.

  bool isPrimitive() const { return formula.empty(); }
};

/// Every row, in the order of `Op`.
std::span<const OpInfo> opTable();

/// A row, or a description in the same form of `input`, `cast` or `user`.
const OpInfo& opInfo(Op op);

/// The row that has this kernel name.
std::optional<Op> opOfKernel(std::string_view kernel);

}  // namespace weft
