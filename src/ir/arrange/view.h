// Kernels whose result is a strided view of their input, copied out. A backend serves them all
// with one function.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

struct View {
  struct Axis {
    int64_t length;
    int64_t stride;  ///< In the input's elements.
  };

  Shape shape;
  int64_t offset = 0;

  /// Outermost first. Those of length 1 are left out, and neighbours merged where they can be.
  /// There is always one.
  std::vector<Axis> axes{{1, 1}};

  /// Whether it has all the elements of `input` in their order, so that nothing need be copied.
  bool isAllOf(const Array& input) const;

 protected:
  /// Adds an innermost axis to walk along. These need not be the axes of `shape`.
  void addAxis(int64_t length, int64_t stride);
  void setStrides(const Shape& strides);
};

/// Attribute: `perm`.
struct Transpose : View {
  static constexpr std::string_view kName = "Transpose";
  Transpose(const Arrays& inputs, const Attrs& attrs);
};

/// Attributes: `begin` and `size`, which may be shorter than the rank.
struct Slice : View {
  static constexpr std::string_view kName = "Slice";
  Slice(const Arrays& inputs, const Attrs& attrs);
};

/// Attributes: `begin`, `end`, `strides` and the five masks of `StridedSliceOptions`.
struct StridedSlice : View {
  static constexpr std::string_view kName = "StridedSlice";
  StridedSlice(const Arrays& inputs, const Attrs& attrs);
  StridedSlice(const Shape& input, const Attrs& attrs);

  struct Run {
    int64_t first;
    int64_t count;
    int64_t step;  ///< 1 unless there are two elements or more.
  };

  std::vector<Run> runs;  ///< What is taken from each axis of the input.
};

/// Attribute: `dims`, by default all.
struct Reverse : View {
  static constexpr std::string_view kName = "Reverse";
  Reverse(const Arrays& inputs, const Attrs& attrs);
};

/// Attribute: `reps`.
struct Tile : View {
  static constexpr std::string_view kName = "Tile";
  Tile(const Arrays& inputs, const Attrs& attrs);
};

/// Broadcasts the dtypes that programs don't take. Attribute: `shape`.
struct BroadcastCopy : View {
  static constexpr std::string_view kName = "BroadcastCopy";
  BroadcastCopy(const Arrays& inputs, const Attrs& attrs);

  static Shape checkedShape(const Shape& input, const Attrs& attrs);
};

}  // namespace weft::ir
