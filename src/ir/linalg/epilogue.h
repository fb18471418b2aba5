// The bias and activation that a matrix product or a convolution applies before it stores a sum.
#pragma once

#include <weft/kernel.h>

#include <limits>

namespace weft::ir {

enum class Curve : uint8_t { none, sigmoid, elu };

/// A sum gets its channel's bias, is scaled by its channel's slope if it is negative, is kept
/// between the attributes `low` and `high`, and goes through the `curve` of that name. The biases
/// and slopes are a kernel's third and fourth inputs. Each of these five may be left out.
struct Epilogue {
  Epilogue() = default;
  Epilogue(std::string_view op, const Arrays& inputs, const Attrs& attrs, int64_t channels);

  bool hasBias = false;
  bool hasSlopes = false;
  bool clamps = false;
  Curve curve = Curve::none;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

}  // namespace weft::ir
