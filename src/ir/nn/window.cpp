#include "ir/nn/window.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {
namespace {

int64_t windowNumber(std::string_view op, std::string_view name, int64_t number, int64_t least) {
  if (number < least || number > kMaxInt32) {
    fail(op, "{} must be from {} to 2^31 - 1, but got {}", name, least, number);
  }
  return number;
}

int64_t ofSpatialAxis(std::string_view op, std::string_view name, std::span<const int64_t> numbers,
                      int axis, int rank) {
  if (numbers.size() != 1 && std::ssize(numbers) != rank) {
    fail(op, "{} must be one number, or one for each of {} spatial axes, but got {} numbers", name,
         rank, numbers.size());
  }
  return windowNumber(op, name, numbers[numbers.size() == 1 ? 0 : axis], 1);
}

/// The amounts before and after each spatial axis in turn.
std::vector<int64_t> windowPadding(std::string_view op, const Attrs& attrs, int rank,
                                   bool channelsFirst) {
  const size_t count = 2 * static_cast<size_t>(rank);
  if (attrs.isText("pad")) {
    if (attrs.text("pad") != "valid" && attrs.text("pad") != "same") {
      fail(op, "pad must be 'valid', 'same' or numbers, but is '{}'", attrs.text("pad"));
    }
    return std::vector<int64_t>(count);
  }
  std::vector<int64_t> amounts = attrs.integers("pad");
  for (const int64_t amount : amounts) windowNumber(op, "pad", amount, 0);
  if (amounts.size() == 1) return std::vector(count, amounts[0]);
  if (amounts.size() == count) return amounts;
  if (amounts.size() != count + 4) {
    fail(op, "pad must have {} or {} pairs, but has {} numbers", rank, rank + 2, amounts.size());
  }
  const size_t channel = channelsFirst ? 2 : count + 2;
  if (amounts[0] + amounts[1] + amounts[channel] + amounts[channel + 1] != 0) {
    fail(op,
         "only spatial axes can be padded, but pad has {} and {} for the batch, and {} and {} "
         "for the channels",
         amounts[0], amounts[1], amounts[channel], amounts[channel + 1]);
  }
  const auto first = amounts.begin() + (channelsFirst ? 4 : 2);
  return {first, first + std::ssize(amounts) - 4};
}

/// What to add to a distance so that flooring its quotient by `stride` rounds as asked.
int64_t roundingBias(std::string_view op, const Attrs& attrs, int64_t stride) {
  const std::string_view mode = attrs.text("dimRoundingMode", "floor");
  if (mode == "floor") return 0;
  if (mode != "round" && mode != "ceil") {
    fail(op, "dimRoundingMode must be 'floor', 'round' or 'ceil', but is '{}'", mode);
  }
  if (attrs.isText("pad")) {
    fail(op, "dimRoundingMode '{}' needs pad in numbers, but it is '{}'", mode, attrs.text("pad"));
  }
  return mode == "round" ? stride / 2 : stride - 1;
}

}  // namespace

bool hasChannelsFirst(std::string_view op, const Attrs& attrs) {
  const std::string_view format = attrs.text("dataFormat", "NHWC");
  if (format == "NWC" || format == "NHWC" || format == "NDHWC") return false;
  if (format == "NCW" || format == "NCHW" || format == "NCDHW") return true;
  fail(op, "dataFormat must be like 'NHWC' or 'NCHW', but is '{}'", format);
}

Window::Window(std::string_view op, int spatialRank, const Shape& x, std::span<const int64_t> sizes,
               const Attrs& attrs)
    : rank(spatialRank), channelsFirst(hasChannelsFirst(op, attrs)) {
  expectRank(op, "x", x, rank + 2);
  checkedSize(op, x);
  batch = x[0];
  channels = x[channelsFirst ? 1 : rank + 1];

  const auto steps = [&](std::string_view name) {
    return attrs.has(name) ? attrs.integers(name) : std::vector<int64_t>{1};
  };
  const std::vector<int64_t> strides = steps("strides");
  const std::vector<int64_t> dilations = steps("dilations");
  const std::vector<int64_t> padding = windowPadding(op, attrs, rank, channelsFirst);
  const bool isSame = attrs.isText("pad") && attrs.text("pad") == "same";
  for (int i = 0; i < rank; ++i) {
    WindowAxis& axis = axes[3 - rank + i];
    axis.input = x[i + (channelsFirst ? 2 : 1)];
    axis.size = ofSpatialAxis(op, "the filter's size", sizes, i, rank);
    axis.stride = ofSpatialAxis(op, "strides", strides, i, rank);
    axis.dilation = ofSpatialAxis(op, "dilations", dilations, i, rank);
    const int64_t spare = axis.input - ((axis.size - 1) * axis.dilation + 1);
    const int64_t bias = roundingBias(op, attrs, axis.stride);
    if (isSame) {
      axis.output = ceilDiv(axis.input, axis.stride);
      axis.before = std::max<int64_t>((axis.output - 1) * axis.stride - spare, 0) / 2;
    } else {
      const auto pair = padding.begin() + int64_t{2} * i;
      const int64_t travel = spare + pair[0] + pair[1] + bias;
      axis.output = travel < 0 ? 0 : travel / axis.stride + 1;
      axis.before = pair[0];
    }
  }
}

Shape Window::outputShape(std::string_view op, int64_t outChannels) const {
  Shape shape{batch};
  if (channelsFirst) shape.append(outChannels);
  for (int i = 3 - rank; i < 3; ++i) shape.append(axes[i].output);
  if (!channelsFirst) shape.append(outChannels);
  checkedSize(op, shape);
  return shape;
}

}  // namespace weft::ir
