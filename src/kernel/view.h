// Kernels whose result is a strided view of their input, copied out. A backend serves them all
// with one function.
#pragma once

#include <weft/kernel.h>

namespace weft::kernel {

struct View {
  struct Axis {
    int64_t length;
    int64_t stride;  ///< In the input's elements.
  };

  Shape shape;
  int64_t offset = 0;

  /// Outermost first. Those of length 1 are left out, and neighbours merged where they can be.
  /// There is always one.
  std::vector<Axis> axes;

 protected:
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

/// Broadcasts the dtypes that programs don't take. Attribute: `shape`.
struct Stretch : View {
  static constexpr std::string_view kName = "Stretch";
  Stretch(const Arrays& inputs, const Attrs& attrs);

  static Shape checkedShape(const Shape& input, const Attrs& attrs);
};

}  // namespace weft::kernel
