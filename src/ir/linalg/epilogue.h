// The bias and activation that a matrix product or a convolution applies before it stores a sum.
#pragma once

#include <limits>

#include "ir/op.h"

namespace weft::ir {

enum class Curve : uint8_t { none, sigmoid, elu };

constexpr Spellings<3> spellingsOf(Curve /*any*/) { return {"curve", {"none", "sigmoid", "elu"}}; }

/// A sum gets its channel's bias, is scaled by its channel's slope if it is negative, is kept
/// between `low` and `high`, and goes through the `curve`. Each of these may be left out.
struct Epilogue {
  bool hasBias = false;
  bool hasSlopes = false;
  bool clamps = false;
  Curve curve = Curve::none;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool operator==(const Epilogue&) const = default;
};

/// What an op says of its epilogue. The biases and slopes are its third and fourth inputs.
struct EpilogueParameters {
  std::optional<double> low;
  std::optional<double> high;
  Curve curve = Curve::none;

  Epilogue plan(std::string_view op, Types inputs, int64_t channels) const;
};

}  // namespace weft::ir
