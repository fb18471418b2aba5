#include "formats/onnx/nn/window.h"

#include "formats/onnx/ops/operands.h"

namespace weft::onnx {

Ints windowNumbers(OpNode& node, std::string_view name, int64_t least) {
  Ints numbers = node.integers(name).value_or(Ints());
  for (const int64_t number : numbers) {
    if (number >= least && number <= kMaxInt32) continue;
    fail(name, "each must be from {} to 2^31 - 1, but one is {}", least, number);
  }
  return numbers;
}

SlidingWindow::SlidingWindow(OpNode& node)
    : autoPad(node.text("auto_pad", "").empty()
                  ? AutoPad::given
                  : static_cast<AutoPad>(
                        node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}))),
      kernel(windowNumbers(node, "kernel_shape", 1)),
      strides(windowNumbers(node, "strides", 1)),
      dilations(windowNumbers(node, "dilations", 1)),
      pads(windowNumbers(node, "pads", 0)) {
  if (kernel.size() > 3) refuse("a window over {} axes is not supported", kernel.size());
  if (autoPad != AutoPad::given && std::ranges::count(pads, 0) != std::ssize(pads)) {
    fail("attributes", "'pads' and 'auto_pad' exclude each other");
  }
}

SlidingWindow SlidingWindow::forRank(int rank, std::span<const int64_t> filter) const {
  if (rank < 1 || rank > 3) fail("input", "it must have 1 to 3 spatial axes, but has {}", rank);
  SlidingWindow full = *this;
  if (kernel.empty()) full.kernel.assign(filter.begin(), filter.end());
  if (!filter.empty() && !std::ranges::equal(full.kernel, filter)) {
    fail("kernel_shape", "it is {}, but the filter's is {}", Shape(kernel), Shape(filter));
  }
  if (strides.empty()) full.strides.assign(rank, 1);
  if (dilations.empty()) full.dilations.assign(rank, 1);
  if (pads.empty()) full.pads.assign(size_t{2} * rank, 0);
  if (full.rank() != rank || std::ssize(full.strides) != rank ||
      std::ssize(full.dilations) != rank || std::ssize(full.pads) != int64_t{2} * rank) {
    fail("attributes", "the kernel, strides, dilations and pads must be for {} axes", rank);
  }
  for (const int64_t length : full.kernel) {
    if (length < 1 || length > kMaxInt32)
      fail("kernel_shape", "it can't be {}", Shape(full.kernel));
  }
  return full;
}

SlidingWindow SlidingWindow::forLengths(std::span<const int64_t> lengths) const {
  SlidingWindow fitted = *this;
  fitted.autoPad = AutoPad::given;
  for (int axis = 0; axis < rank() && autoPad >= AutoPad::sameUpper; ++axis) {
    const int64_t travel = (ceilDiv(lengths[axis], strides[axis]) - 1) * strides[axis];
    const int64_t total = std::max<int64_t>(travel + extent(axis) - lengths[axis], 0);
    fitted.before(axis) = autoPad == AutoPad::sameUpper ? total / 2 : total - total / 2;
    fitted.after(axis) = total - fitted.before(axis);
  }
  return fitted;
}

SlidingWindow SlidingWindow::alongOnly(int axis) const {
  SlidingWindow line = *this;
  for (int other = 0; other < rank(); ++other) {
    if (other == axis) continue;
    line.kernel[other] = line.strides[other] = line.dilations[other] = 1;
    line.before(other) = line.after(other) = 0;
  }
  return line;
}

ir::Sliding SlidingWindow::sliding() const {
  ir::Sliding result{std::span(strides), {}, std::span(dilations)};
  if (autoPad == AutoPad::sameUpper) result.pad.kind = "same";
  for (int axis = 0; axis < rank() && !result.pad.kind; ++axis) {
    result.pad.amounts.push_back(pads[axis]);
    result.pad.amounts.push_back(pads[rank() + axis]);
  }
  return result;
}

std::span<const int64_t> spatialLengthsOf(const Tensor& x, int first) {
  expectRankAtLeast("input", x, 3);
  return {x.shape().begin() + first, x.shape().size() - 2};
}

}  // namespace weft::onnx
