// How a window slides over the spatial axes of a tensor, in convolutions and pooling.
#pragma once

#include <weft/shape.h>

#include <concepts>
#include <string>
#include <variant>

namespace weft {

/// Window sizes, strides or dilations: one number for all spatial axes, or one for each.
using Spatial = PerAxis;

/// What surrounds the input of a sliding window.
class Padding {
 public:
  using Pairs = std::vector<std::array<int64_t, 2>>;

  /// "valid" for nothing, or "same" for what gives one output for each stride of the input.
  Padding(const char* kind);
  Padding(std::string kind);

  /// So much on both sides of each spatial axis.
  template <std::integral T>
  Padding(T amount) : value_(static_cast<int64_t>(amount)) {}

  /// {before, after} for each spatial axis or, as in tfjs, for every axis of a batch. The pairs for
  /// the batch and the channels must then be zeros.
  Padding(Pairs pairs);
  Padding(std::initializer_list<std::array<int64_t, 2>> pairs);

  const std::variant<std::string, int64_t, Pairs>& value() const { return value_; }

 private:
  std::variant<std::string, int64_t, Pairs> value_;
};

/// How to count the windows when padding is given in numbers and the last stride doesn't fit.
enum class RoundingMode { floor, round, ceil };

/// Where the channels are: after the spatial axes ("NWC", "NHWC" or "NDHWC") or before them ("NCW",
/// "NCHW" or "NCDHW").
enum class DataFormat { channelsLast, channelsFirst };

/// How `pool` summarises a window.
enum class PoolingType { avg, max };

}  // namespace weft
