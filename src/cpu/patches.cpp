#include "cpu/patches.h"

namespace weft::cpu {
namespace {

Patches::Run inputsUnder(const kernel::WindowAxis& axis, int64_t out) {
  const kernel::IndexRange taps = axis.tapsInside(out);
  return {taps.size() == 0 ? 0 : axis.source(out, taps.begin), taps.size(), taps.begin};
}

Patches::Run outputsOver(const kernel::WindowAxis& axis, int64_t in) {
  if (axis.stride == 1) {
    // The same window, turned round.
    return inputsUnder({.input = axis.output,
                        .size = axis.size,
                        .dilation = axis.dilation,
                        .before = (axis.size - 1) * axis.dilation - axis.before},
                       in);
  }
  const int64_t first =
      ceilDiv(std::max<int64_t>(in + axis.before - axis.size + 1, 0), axis.stride);
  const int64_t end = std::min((in + axis.before) / axis.stride + 1, axis.output);
  return first < end ? Patches::Run{first, end - first} : Patches::Run{};
}

}  // namespace

Patches::Patches(const kernel::Window& window, Direction direction)
    : targets_(window.batch), channels_(window.channels) {
  const bool isForward = direction == Direction::forward;
  for (int i = 2; i >= 0; --i) {
    const kernel::WindowAxis& axis = window.axes[i];
    runs_[i].resize(isForward ? axis.output : axis.input);
    int64_t longest = 0;
    for (int64_t target = 0; Run & run : runs_[i]) {
      run = (isForward ? inputsUnder : outputsOver)(axis, target++);
      run.first *= sourcesPerImage_;
      longest = std::max(longest, run.count);
    }
    // A dilation that reaches no second source may be too large to multiply.
    steps_[i] = longest > 1 ? axis.dilation * sourcesPerImage_ : 0;
    sourcesPerImage_ *= isForward ? axis.input : axis.output;
    targets_ *= std::ssize(runs_[i]);
    largest_ *= longest;
  }
}

}  // namespace weft::cpu
