// Kernels in which each element of the result sums, or searches, a window of the source's elements.
#pragma once

#include "backends/webgl/shaders/elements.h"

namespace weft::webgl {

/// One side of a window. Shaders read it as an `ivec4`.
struct WindowSide {
  int64_t first;  ///< Its first place in the source.
  int64_t count;
  int64_t tap = 0;      ///< The window's tap at that place.
  int64_t divisor = 1;  ///< Its factor in the divisor of a mean.
};

/// The windows of a source [batch, axes..., channels], for a result of the same form. The host
/// works out their sides, so that a shader needs no division for them, and nothing can overflow.
class Windows {
 public:
  struct Axis {
    int64_t source;  ///< The source's length.
    int64_t result;
    int64_t step;  ///< From one of a window's places to the next.
    std::function<WindowSide(int64_t place)> sideAt;
  };

  /// GLSL for one result. All of it sees the result's `int self` and `channel`, and for axis 0 its
  /// place `p0` and its window's `side0`, and so on. `step` also sees the source's `int from`, its
  /// place `s0`, and its number `i0` along the side.
  struct Fold {
    std::string start;  ///< Statements that declare `ivec4 total`.
    std::string step;
    std::string result = "total";
  };

  /// The result must not be empty.
  Windows(int64_t batch, std::vector<Axis> axes, int64_t channels);

  /// A large window is folded in pieces, and their results are then reduced by `kind`.
  BufferPtr fold(Reduction::Kind kind, DType dtype, const std::function<Fold(Shader&)>& write,
                 std::string_view functions = {}) const;

  /// The float32 sum of each window's terms, over its divisors. `term` gives an `ivec4` expression.
  BufferPtr sum(const std::function<std::string(Shader&)>& term,
                std::string_view functions = {}) const;

  /// That of the source's own elements.
  BufferPtr sum(const Buffer& source) const;

 private:
  std::vector<int64_t> piecesAlongAxes() const;

  std::vector<Axis> axes_;
  int64_t channels_;
  int64_t size_;
  std::vector<int64_t> longest_;  ///< The longest side on each axis.
  BufferPtr sides_;               ///< Those of each axis in turn.
};

}  // namespace weft::webgl
