#pragma once

#include "backends/cpu/quantized/integer_loops.h"

namespace weft::cpu {

/// Steps through the patches of some images.
class PatchCursor {
 public:
  PatchCursor(const ByteImages& images, int64_t patch) : images_(images) {
    for (int axis = 2; axis >= 0; patch /= images.axes[axis--].output) {
      place_[axis] = patch % images.axes[axis].output;
    }
    image_ = patch;
  }

  /// The patches from this one to the end of its line.
  int64_t leftInLine() const { return images_.axes[2].output - place_[2]; }
  int64_t column() const { return place_[2]; }

  void nextLine() {
    place_[2] = 0;
    for (int axis = 1; axis >= 0; place_[axis--] = 0) {
      if (++place_[axis] < images_.axes[axis].output) return;
    }
    ++image_;
  }

  /// The line of pixels under one line of the window, or null if that is in the padding.
  const uint8_t* line(int64_t depthTap, int64_t heightTap) const {
    const auto& [depth, height, width] = images_.axes;
    const int64_t d = depth.source(place_[0], depthTap);
    const int64_t h = height.source(place_[1], heightTap);
    if (d < 0 || d >= depth.input || h < 0 || h >= height.input) return nullptr;
    return images_.x +
           ((image_ * depth.input + d) * height.input + h) * width.input * images_.pixelStep;
  }

 private:
  const ByteImages& images_;
  int64_t image_;
  std::array<int64_t, 3> place_;
};

}  // namespace weft::cpu
