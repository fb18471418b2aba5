// What a matrix product or a convolution does to its sums before they leave the cache.
#pragma once

#include <weft/error.h>

#include <limits>

#include "ir/elementwise/map.h"

namespace weft::ir {

/// The places of an epilogue's operands among a kernel's inputs. Those from the scales on may be
/// left off the end.
enum EpilogueInput : uint8_t { kBias = 2, kSlopes, kScales, kResidual, kProgramInputs };

/// In registers, a sum is multiplied by its channel's scale, gets its channel's bias and its
/// element of the residual, is scaled by its channel's slope if it is negative, and is kept between
/// `low` and `high`. Each of these may be left out, but scales need a bias.
struct Epilogue {
  bool hasScales = false;
  bool hasBias = false;
  bool hasResidual = false;
  bool hasSlopes = false;
  bool clamps = false;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool operator==(const Epilogue&) const = default;
};

struct EpiloguePlan : Epilogue {
  bool isEmpty() const { return *this == Epilogue() && !program; }

  /// It follows the rest. Its first input is the sums, and the others are the kernel's last.
  std::optional<Program> program = {};
};

/// For these shapes the sums would be broadcast, so the op must be taken apart again.
struct EpilogueMisfit : Error {
  explicit EpilogueMisfit(std::string_view op)
      : Error(op, "an operand of its epilogue doesn't fit the shape of its result") {}
};

/// What an op says of its epilogue, beside its inputs.
struct EpilogueParameters {
  std::optional<double> low;
  std::optional<double> high;
  /// One that `fitsEpilogue`, and whose first input is the sums.
  std::shared_ptr<const Map> program = {};

  EpiloguePlan plan(std::string_view op, Types inputs, const Shape& result) const;
};

/// Whether a program gives float32, and computes in 32 bits with the library's own ops.
bool fitsEpilogue(const Program& program);

/// The same program, in which this input and the first have changed places.
Program withInputFirst(Program program, int input);

}  // namespace weft::ir
