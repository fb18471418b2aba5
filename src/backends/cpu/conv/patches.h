// Walking a sliding window, for kernels that treat each channel alone.
#pragma once

#include <vector>

#include "base/memory/thread_scratch.h"
#include "ir/nn/window.h"

namespace weft::cpu {

/// The source pixels that go into one target pixel, a pixel being the channels at one place.
/// Its members count pixels. It never includes padding.
struct Patch {
  int64_t image = 0;           ///< Where the sources' image starts in the batch.
  int64_t first = 0;           ///< The first source's place in that image.
  int64_t firstTap = 0;        ///< Its place in the window, if the targets are the outputs.
  std::span<int64_t> sources;  ///< How far each is from the first, listed last to first.
  std::span<int64_t> taps;     ///< The same within the window.
};

/// The patch of each target in a batch.
class Patches {
 public:
  /// Forward, the targets are the window's outputs. Backward they are its inputs, each with the
  /// outputs that it went into; then no axis may have both a stride and a dilation.
  enum class Direction { forward, backward };

  /// One axis of a patch: `count` evenly spaced sources. Both places count pixels.
  struct Run {
    int64_t first = 0;
    int64_t count = 0;
    int64_t firstTap = 0;
  };

  /// Gives patches in order. Neighbours mostly have one shape, and then it only moves the patch.
  class Cursor {
   public:
    Cursor(const Patches& patches, int64_t target);

    const Patch& next() {
      if (column_ == patches_.runs_[2].size()) startRow(row_ + 1);
      const Run& run = patches_.runs_[2][column_++];
      if (run.count != width_) listSources(run.count);
      patch_.first = depth_.first + height_.first + run.first;
      patch_.firstTap = height_.firstTap + run.firstTap;
      return patch_;
    }

   private:
    void startRow(int64_t row);
    void listSources(int64_t width);

    const Patches& patches_;
    ScratchArray<int64_t> lists_;  // Room for the sources and taps of any patch.
    int64_t row_ = 0;              // Counted through the batch.
    size_t column_ = 0;
    Run depth_;
    Run height_;
    int64_t width_ = 0;  // Of the patch as it is listed.
    Patch patch_;
  };

  /// There must be some target.
  Patches(const ir::Window& window, Direction direction);

  int64_t targets() const { return targets_; }
  int64_t channels() const { return channels_; }
  int64_t sourcesPerImage() const { return sourcesPerImage_; }

  /// The most sources that any target has.
  int64_t largest() const { return largest_; }

 private:
  std::array<std::vector<Run>, 3> runs_;
  std::array<int64_t, 3> steps_{};  // The pixels from one source to the next.
  int64_t targets_;
  int64_t channels_;
  int64_t windowWidth_;
  int64_t sourcesPerImage_ = 1;
  int64_t largest_ = 1;
};

}  // namespace weft::cpu
