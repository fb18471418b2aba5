// How the tape learns which variables a function reads.
#pragma once

#include <weft/variable.h>

#include <map>

namespace weft {

/// While one lives, each value that this thread reads from a variable of interest is on the tape,
/// as a copy of one anchor. So the anchor's gradient is the sum over all the readings.
class VariableWatch {
 public:
  struct Anchored {
    Variable variable;
    Tensor anchor;
  };

  /// Of every trainable variable, or if `only` isn't null of those in it.
  explicit VariableWatch(const Variables* only);
  VariableWatch(const VariableWatch&) = delete;
  VariableWatch& operator=(const VariableWatch&) = delete;
  ~VariableWatch();

  /// The variables that have been read, in the order of `only` or else oldest first.
  std::vector<Anchored> seen() const;

  /// Records a reading for each of this thread's watches that wants it.
  static void record(const Variable& variable, Tensor& value);

 private:
  VariableWatch* enclosing_;
  std::optional<std::map<uint64_t, uint64_t>> places_;  ///< In `only`, by id.
  std::map<uint64_t, Anchored> seen_;                   ///< By place, or else by id.
};

/// A variable as errors call it: "variable 'bias'", or "a variable" if it has no name.
std::string describe(const Variable& variable);

/// Throws unless `x`, which errors call `what`, has the variable's shape and dtype.
void expectFit(std::string_view op, std::string_view what, const Tensor& x,
               const Variable& variable);

}  // namespace weft
