// Ops whose result is a strided view of their input. A backend copies them all out with one
// function.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct View {
  struct Axis {
    int64_t length;
    int64_t stride;  ///< In the input's elements.
  };

  TensorType result;
  int64_t offset = 0;

  /// Outermost first. Those of length 1 are left out, and neighbours merged where they can be.
  /// There is always one.
  SmallVector<Axis, 8> axes = {Axis{1, 1}};

  /// Whether it is one run of the input's elements, in their order.
  bool isContiguous() const { return axes.size() == 1 && axes[0].stride == 1; }

  /// Adds an innermost axis to walk along. These need not be the axes of the result.
  void addAxis(int64_t length, int64_t stride);
};

/// A view with a stride for each axis of the result.
View viewOf(const TensorType& result, const Shape& strides, int64_t offset = 0);

struct Transpose {
  static constexpr Schema kSchema{"Transpose", "transpose", "x*"};
  Ints perm;
  WEFT_FIELDS(required(perm))

  View infer(Types inputs) const;
};

/// The lists may be shorter than the rank.
struct Slice {
  static constexpr Schema kSchema{"Slice", "slice", "x*"};
  Ints begin;
  Ints size;
  WEFT_FIELDS(required(begin), size)

  View infer(Types inputs) const;
};

/// Places along axes. As an attribute, an infinity may stand for an end.
struct Positions : Ints {};
void readAttr(const Attrs& attrs, std::string_view name, Positions& value);

/// A position or a stride within bounds that no axis reaches, so that sums of them can't overflow.
constexpr int64_t boundedPosition(int64_t position) {
  return std::clamp(position, -2 * kMaxElements, 2 * kMaxElements);
}

/// The masks are those of `StridedSliceOptions`.
struct StridedSlice {
  static constexpr Schema kSchema{"StridedSlice", "stridedSlice", "x*"};
  Positions begin;
  Positions end;
  std::optional<Ints> strides;
  int64_t beginMask = 0;
  int64_t endMask = 0;
  int64_t ellipsisMask = 0;
  int64_t newAxisMask = 0;
  int64_t shrinkAxisMask = 0;
  WEFT_FIELDS(required(begin), required(end), strides, beginMask, endMask, ellipsisMask,
              newAxisMask, shrinkAxisMask)

  struct Run {
    int64_t first;
    int64_t count;
    int64_t step;  ///< 1 unless there are two elements or more.
  };
  struct Plan : View {
    SmallVector<Run, 8> runs;  ///< What is taken from each axis of the input.
  };
  Plan infer(Types inputs) const;
};

struct Reverse {
  static constexpr Schema kSchema{"Reverse", "reverse", "x*"};
  std::optional<Ints> dims;  ///< By default all.
  WEFT_FIELDS(dims)

  View infer(Types inputs) const;
};

struct Tile {
  static constexpr Schema kSchema{"Tile", "tile", "x*"};
  Ints reps;
  WEFT_FIELDS(required(reps))

  View infer(Types inputs) const;
};

/// `BroadcastTo` for the dtypes that programs don't take.
struct BroadcastCopy {
  static constexpr Schema kSchema{"BroadcastCopy", "broadcastTo", "x*"};
  Shape shape;
  WEFT_FIELDS(required(shape))

  View infer(Types inputs) const;
};

}  // namespace weft::ir
