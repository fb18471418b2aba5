// The names under which an optimizer keeps the state of variables that have none.
#pragma once

#include <weft/variable.h>

#include <map>

namespace weft::train {

/// Numbers go by the order of first steps. A saved state lists them from the oldest variable to the
/// youngest, since that order is all that another run of the program has to know them by.
class Numbering {
 public:
  /// This numbering, and the new variables of a step. Throws if it can't tell whose a restored
  /// number is.
  Numbering with(std::string_view op, const VariableGrads& grads) const;

  std::string nameOf(const Variable& variable) const;

  /// Reorders the numbers among `names`, from the oldest variable's to the youngest's.
  void sortByAge(std::vector<std::string>& names) const;

  /// Takes on the numbers among the names of a saved state.
  void restore(const std::vector<std::string>& names);

 private:
  std::vector<int64_t> byAge() const;

  std::map<uint64_t, int64_t> numbers_;  ///< By the variable's id, which grows with time.
  std::vector<int64_t> unclaimed_;       ///< Restored, and still without their variables.
  int64_t next_ = 0;
};

}  // namespace weft::train
