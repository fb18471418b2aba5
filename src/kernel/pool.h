// Kernels that summarise each channel under a sliding window, over `Rank` spatial axes.
#pragma once

#include "kernel/window.h"

namespace weft::kernel {

/// A window over x, which has its channels last. Attributes: `filterSize`, and those of `Window`.
/// No axis has both a stride and a dilation.
struct Pooling {
  Pooling(std::string_view op, int rank, const Shape& x, const Attrs& attrs);

  Window window;
  Shape shape;  ///< Of the result.
};

/// The attributes of the pooling of x that gave a result like dy. tfjs doesn't pass its rounding
/// mode on to a gradient kernel, so a missing one is told from the shapes.
Attrs attrsOfPooling(std::string_view op, int rank, const Shape& x, const Shape& dy, Attrs attrs);

/// What the flat index of a window's maximum counts from, if it is wanted.
enum class Numbering { none, inImage, inBatch, inFilter };

/// Throws unless int32 can number so many elements of a tensor of this shape.
void expectNumberable(std::string_view op, const Shape& shape, int64_t elements);

/// A pooling that takes means. A further attribute is `countsPadding`.
struct Averaging : Pooling {
  bool countsPadding;  ///< Whether a mean takes in the window's padding, as zeros.
};

/// Input: x, of float32.
template <int Rank>
struct AvgPool : Averaging {
  static constexpr std::string_view kName = Rank == 2 ? "AvgPool" : "AvgPool3D";
  static constexpr std::string_view kOp = Rank == 2 ? "avgPool" : "avgPool3d";
  AvgPool(const Arrays& inputs, const Attrs& attrs);
};

/// Inputs: dy, and x for its shape.
template <int Rank>
struct AvgPoolGrad : Averaging {
  static constexpr std::string_view kName = Rank == 2 ? "AvgPoolGrad" : "AvgPool3DGrad";
  static constexpr std::string_view kOp = AvgPool<Rank>::kOp;
  AvgPoolGrad(const Arrays& inputs, const Attrs& attrs);

  /// tfjs's tests require 2D padding that is given in numbers to count here, though it doesn't in
  /// the forward kernel. So that is the default, and a true gradient has to override it.
  static bool isPaddingCounted(const Attrs& attrs) {
    return attrs.integer("countsPadding", Rank == 2 && !attrs.isText("pad")) != 0;
  }
};

/// Input: x, of any real dtype.
template <int Rank>
struct MaxPool : Pooling {
  static constexpr std::string_view kName = Rank == 2 ? "MaxPool" : "MaxPool3D";
  static constexpr std::string_view kOp = Rank == 2 ? "maxPool" : "maxPool3d";
  MaxPool(const Arrays& inputs, const Attrs& attrs);

  Numbering numbering = Numbering::none;
};

/// Outputs: the maxima and their indices. A further attribute is `includeBatchInIndex`.
template <int Rank>
struct MaxPoolWithArgmax : MaxPool<Rank> {
  static constexpr std::string_view kName = Rank == 2 ? "MaxPoolWithArgmax" : "MaxPool3DWithArgmax";
  MaxPoolWithArgmax(const Arrays& inputs, const Attrs& attrs);
};

}  // namespace weft::kernel
