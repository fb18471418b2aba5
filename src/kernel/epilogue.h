// The bias and activation that a matrix product or a convolution applies before it stores a sum.
#pragma once

#include <weft/kernel.h>

#include <limits>

namespace weft::kernel {

/// A sum gets its channel's bias, is then scaled by its channel's slope if it is negative, and is
/// then kept between the attributes `low` and `high`. The biases and slopes are a kernel's third
/// and fourth inputs. Each of these four may be left out.
struct Epilogue {
  Epilogue() = default;
  Epilogue(std::string_view op, const Arrays& inputs, const Attrs& attrs, int64_t channels);

  bool hasBias = false;
  bool hasSlopes = false;
  bool clamps = false;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

}  // namespace weft::kernel
