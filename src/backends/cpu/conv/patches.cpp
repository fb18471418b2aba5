#include "backends/cpu/conv/patches.h"

#include "backends/cpu/conv/reversed_axis.h"

namespace weft::cpu {
namespace {

Patches::Run inputsUnder(const ir::WindowAxis& axis, int64_t out) {
  const ir::IndexRange taps = axis.tapsInside(out);
  return {taps.size() == 0 ? 0 : axis.source(out, taps.begin), taps.size(), taps.begin};
}

/// For an axis with no dilation.
Patches::Run outputsOver(const ir::WindowAxis& axis, int64_t in) {
  const int64_t first =
      ceilDiv(std::max<int64_t>(in + axis.before - axis.size + 1, 0), axis.stride);
  const int64_t end = std::min((in + axis.before) / axis.stride + 1, axis.output);
  return first < end ? Patches::Run{first, end - first} : Patches::Run{};
}

}  // namespace

Patches::Patches(const ir::Window& window, Direction direction)
    : targets_(window.batch), channels_(window.channels), windowWidth_(window.axes[2].size) {
  const bool isForward = direction == Direction::forward;
  for (int i = 2; i >= 0; --i) {
    const ir::WindowAxis& axis = window.axes[i];
    runs_[i].resize(isForward ? axis.output : axis.input);
    const bool isReversed = !isForward && axis.stride == 1;
    const ir::WindowAxis walked = isReversed ? ReversedAxis(axis, axis.size - 1).axis : axis;
    int64_t longest = 0;
    for (int64_t target = 0; Run & run : runs_[i]) {
      run = (isForward || isReversed ? inputsUnder : outputsOver)(walked, target++);
      run.first *= sourcesPerImage_;
      if (i == 1) run.firstTap *= windowWidth_;
      longest = std::max(longest, run.count);
    }
    // A dilation that reaches no second source may be too large to multiply.
    steps_[i] = longest > 1 ? axis.dilation * sourcesPerImage_ : 0;
    sourcesPerImage_ *= isForward ? axis.input : axis.output;
    targets_ *= std::ssize(runs_[i]);
    largest_ *= longest;
  }
  if (sourcesPerImage_ > 0) return;
  // Even an empty patch has to start within the sources.
  for (std::vector<Run>& runs : runs_) std::ranges::fill(runs, Run());
}

Patches::Cursor::Cursor(const Patches& patches, int64_t target)
    : patches_(patches), lists_(2 * patches.largest_) {
  startRow(target / std::ssize(patches.runs_[2]));
  column_ = target % patches.runs_[2].size();
}

void Patches::Cursor::startRow(int64_t row) {
  const auto& [depths, heights, widths] = patches_.runs_;
  const int64_t plane = row / std::ssize(heights);
  row_ = row;
  column_ = 0;
  depth_ = depths[plane % std::ssize(depths)];
  height_ = heights[row % std::ssize(heights)];
  width_ = -1;
  patch_.image = plane / std::ssize(depths) * patches_.sourcesPerImage_;
}

void Patches::Cursor::listSources(int64_t width) {
  const auto [depthStep, heightStep, widthStep] = patches_.steps_;
  width_ = width;
  size_t left = depth_.count * height_.count * width;
  patch_.sources = lists_.first(left);
  patch_.taps = lists_.last(left);
  for (int64_t d = 0; left > 0; ++d) {
    for (int64_t h = 0; h < height_.count; ++h) {
      for (int64_t w = 0; w < width; ++w) {
        patch_.sources[--left] = d * depthStep + h * heightStep + w * widthStep;
        patch_.taps[left] = h * patches_.windowWidth_ + w;
      }
    }
  }
}

}  // namespace weft::cpu
