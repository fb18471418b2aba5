// Ops that summarise each channel under a sliding window, over `Rank` spatial axes.
#pragma once

#include "ir/nn/window.h"

namespace weft::ir {

/// What the flat index of a window's maximum counts from, if it is wanted.
enum class Numbering { none, inImage, inBatch, inFilter };

struct PoolingPlan {
  /// Adds the indices as a second result. They are places in a tensor of this shape.
  void number(std::string_view op, Numbering how, const Shape& indexed);

  ResultTypes results;
  Window window;
  Numbering numbering = Numbering::none;
};

/// A window over x, which has its channels last. No axis has both a stride and a dilation.
struct Pooling : Sliding {
  Ints filterSize;
  WEFT_SLIDING_FIELDS(required(filterSize))

  PoolingPlan plan(std::string_view op, int rank, const TensorType& x) const;

  /// The pooling of x that gave a result like dy. tfjs doesn't pass its rounding mode on to a
  /// gradient kernel, so a missing one is told from the shapes.
  Pooling fittedTo(std::string_view op, int rank, const Shape& x, const Shape& dy) const;
};

/// A mean leaves out the padding.
template <int Rank>
struct AvgPool : Pooling {
  static constexpr Schema kSchema =
      Rank == 2 ? Schema{"AvgPool", "avgPool", "x"} : Schema{"AvgPool3D", "avgPool3d", "x"};
  PoolingPlan infer(Types inputs) const;
};

/// The input is there for its shape.
template <int Rank>
struct AvgPoolGrad : Pooling {
  static constexpr Schema kSchema{Rank == 2 ? "AvgPoolGrad" : "AvgPool3DGrad",
                                  AvgPool<Rank>::kSchema.function, "dy input"};
  PoolingPlan infer(Types inputs) const;
};

template <int Rank>
struct MaxPool : Pooling {
  static constexpr Schema kSchema =
      Rank == 2 ? Schema{"MaxPool", "maxPool", "x"} : Schema{"MaxPool3D", "maxPool3d", "x"};
  PoolingPlan infer(Types inputs) const;
};

/// It gives the maxima and their indices.
template <int Rank>
struct MaxPoolWithArgmax : Pooling {
  static constexpr Schema kSchema{Rank == 2 ? "MaxPoolWithArgmax" : "MaxPool3DWithArgmax",
                                  MaxPool<Rank>::kSchema.function, "x"};
  bool includeBatchInIndex = false;
  WEFT_SLIDING_FIELDS(required(filterSize), includeBatchInIndex)
  PoolingPlan infer(Types inputs) const;
};

/// It ignores the output, which is of no use in telling ties apart.
template <int Rank>
struct MaxPoolGrad : Pooling {
  static constexpr Schema kSchema{Rank == 2 ? "MaxPoolGrad" : "MaxPool3DGrad",
                                  MaxPool<Rank>::kSchema.function, "dy input output"};
};

/// A short cut to that, which a backend need not have: zeros like x, with each element of dy added,
/// in float32, at the first maximum of its window. There are two or three spatial axes.
struct MaxPoolScatter : Pooling {
  static constexpr Schema kSchema{"MaxPoolScatter", "maxPool", "dy x"};
  PoolingPlan infer(Types inputs) const;

  /// Whether so few windows overlap that its sums are as accurate as all others.
  static bool isAccurateFor(const Window& window);
};

}  // namespace weft::ir
