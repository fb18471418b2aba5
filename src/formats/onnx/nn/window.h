// The attributes of a sliding window, which convolutions and pooling share.
#pragma once

#include "formats/onnx/op_node.h"
#include "ir/nn/window.h"

namespace weft::onnx {

struct SlidingWindow {
  enum class AutoPad : uint8_t { given, valid, sameUpper, sameLower };

  explicit SlidingWindow(OpNode& node);

  /// With an entry in each list for each of so many spatial axes. The kernel's lengths are a
  /// filter's, or else those of the attribute.
  SlidingWindow forRank(int rank, std::span<const int64_t> filter = {}) const;

  /// The same with its padding in numbers, for an input of these spatial lengths.
  SlidingWindow forLengths(std::span<const int64_t> lengths) const;

  /// The same along one axis. It leaves the others as they are.
  SlidingWindow alongOnly(int axis) const;

  int rank() const { return static_cast<int>(kernel.size()); }
  int64_t extent(int axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  int64_t& before(int axis) { return pads[axis]; }
  int64_t& after(int axis) { return pads[rank() + axis]; }

  /// Only "SAME_LOWER" needs `forLengths` first.
  ir::Sliding sliding() const;

  AutoPad autoPad;
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads;  ///< All those before, and then all those after.
};

/// A list of numbers from `least` to 2^31 - 1, which is empty if the node lacks it.
Ints windowNumbers(OpNode& node, std::string_view name, int64_t least);

/// The lengths of x, whose channels are last, or are first if `first` is 2.
std::span<const int64_t> spatialLengthsOf(const Tensor& x, int first = 1);

/// Given a window, x, and a filter [...window, in / groups, out].
using Convolve = std::function<Tensor(const ir::Sliding& sliding, const Tensors& inputs)>;

/// A convolution whose channels are last, of ONNX's filter [out, in / groups, ...window].
/// The inputs are x, the filter, and any more that `convolve` takes.
Tensor convolveChannelsLast(Tensors inputs, const SlidingWindow& window, int64_t groups,
                            const Convolve& convolve);

}  // namespace weft::onnx
