// Kernels that summarise each channel under a sliding window, over `Rank` spatial axes.
#pragma once

#include "ir/nn/window.h"

namespace weft::ir {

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

/// Input: x, of float32. A mean leaves out the padding.
template <int Rank>
struct AvgPool : Pooling {
  static constexpr std::string_view kName = Rank == 2 ? "AvgPool" : "AvgPool3D";
  static constexpr std::string_view kOp = Rank == 2 ? "avgPool" : "avgPool3d";
  AvgPool(const Arrays& inputs, const Attrs& attrs);
};

/// Inputs: dy, and x for its shape.
template <int Rank>
struct AvgPoolGrad : Pooling {
  static constexpr std::string_view kName = Rank == 2 ? "AvgPoolGrad" : "AvgPool3DGrad";
  static constexpr std::string_view kOp = AvgPool<Rank>::kOp;
  AvgPoolGrad(const Arrays& inputs, const Attrs& attrs);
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

}  // namespace weft::ir
