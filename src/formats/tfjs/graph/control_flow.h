// Loops and branches, as calls of subgraphs.
#pragma once

#include "formats/tfjs/graph/scope.h"

namespace weft::tfjs {

/// A loop, in either of the ways in which TensorFlow writes one. All its values are of its scope.
struct Loop {
  struct Carried {
    Value input;
    Value next;
  };

  explicit Loop(Scope* parent) : scope(parent) {}

  Scope scope;
  std::vector<Carried> carried;
  std::optional<Value> condition;
  Values results;  ///< They are computed once the condition has failed.
};

/// Adds the loop to the scope around it, and gives its results there.
Values addLoop(const NodeDef& node, Loop& loop, const Values& gates);

struct Branch {
  explicit Branch(Scope* parent) : scope(parent) {}

  Scope scope;
  Values results;
};

/// Adds an If, whose branches are "then" and "else", or a Case, whose last one is its default.
Values addBranches(const NodeDef& node, const Value& selector, std::span<Branch* const> branches,
                   const Values& gates);

/// Gives its data as output 1 if its predicate holds, and otherwise as output 0.
runtime::Call switchCall();

/// Gives its first input that is not dead, and which that is.
runtime::Call mergeCall();

}  // namespace weft::tfjs
