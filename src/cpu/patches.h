// Walking a sliding window, for kernels that treat each channel alone. A pixel is the channels at
// one place.
#pragma once

#include <vector>

#include "base/threads.h"
#include "kernel/window.h"

namespace weft::cpu {

/// The source pixels that go into each target pixel. They never include padding.
class Patches {
 public:
  /// Forward, the targets are the window's outputs. Backward they are its inputs, each with the
  /// outputs that it went into; then no axis may have both a stride and a dilation.
  enum class Direction { forward, backward };

  /// One axis of a patch: `count` evenly spaced sources.
  struct Run {
    int64_t first;  ///< The first one's distance, in pixels, from the start of the axis.
    int64_t count;
    int64_t tap;  ///< Forward, the first one's place in the window.
  };

  struct Patch {
    int64_t target;  ///< Counted through the batch.
    int64_t image;   ///< The first source pixel of its image.
    std::array<Run, 3> runs;

    int64_t size() const { return runs[0].count * runs[1].count * runs[2].count; }
  };

  /// There must be some target, and some channel.
  Patches(const kernel::Window& window, Direction direction);

  /// The most sources that any target has.
  int64_t largest() const { return largest_; }

  /// Calls `body(begin, end)`, on many threads, for ranges that cover the targets.
  template <class Body>
  void share(const Body& body) const {
    parallelFor(targets_, channels_ * largest_, body);
  }

  /// Calls `visit(patch)` for a range of targets.
  template <class Visit>
  void forEach(int64_t begin, int64_t end, const Visit& visit) const {
    const auto& [depths, rows, columns] = runs_;
    for (int64_t target = begin, row = begin / std::ssize(columns); target < end; ++row) {
      const int64_t plane = row / std::ssize(rows);
      Patch patch{.image = plane / std::ssize(depths) * sourcesPerImage_,
                  .runs = {depths[plane % std::ssize(depths)], rows[row % std::ssize(rows)]}};
      const int64_t start = row * std::ssize(columns);
      for (; target < std::min(end, start + std::ssize(columns)); ++target) {
        patch.target = target;
        patch.runs[2] = columns[target - start];
        visit(patch);
      }
    }
  }

  /// Calls `visit(source, row, column)` for a patch's sources, from the last to the first. The
  /// source is counted through its image, and the row and column through the window.
  template <class Visit>
  void forEachSource(const Patch& patch, const Visit& visit) const {
    if (patch.size() == 0) return;
    const auto [depths, rows, columns] = patch.runs;
    for (int64_t d = depths.count - 1; d >= 0; --d) {
      for (int64_t h = rows.count - 1; h >= 0; --h) {
        const int64_t row = depths.first + d * steps_[0] + rows.first + h * steps_[1];
        for (int64_t w = columns.count - 1; w >= 0; --w) {
          visit(row + columns.first + w * steps_[2], rows.tap + h, columns.tap + w);
        }
      }
    }
  }

 private:
  std::array<std::vector<Run>, 3> runs_;
  std::array<int64_t, 3> steps_{};  // The pixels between one source and the next.
  int64_t targets_;
  int64_t channels_;
  int64_t sourcesPerImage_ = 1;
  int64_t largest_ = 1;
};

}  // namespace weft::cpu
