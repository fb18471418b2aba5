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
std::array<int64_t, 6> windowPadding(std::string_view op, const WindowPadding& pad, int rank,
                                     bool channelsFirst) {
  std::array<int64_t, 6> spatial{};
  if (pad.kind) {
    const std::string_view kind = *pad.kind;
    if (kind == "valid" || kind == "same") return spatial;
    fail(op, "pad must be 'valid', 'same' or numbers, but is '{}'", kind);
  }
  const size_t count = 2 * static_cast<size_t>(rank);
  std::span<const int64_t> amounts = pad.amounts;
  for (const int64_t amount : amounts) windowNumber(op, "pad", amount, 0);
  if (amounts.size() == count + 4) {
    const size_t channel = channelsFirst ? 2 : count + 2;
    if (amounts[0] + amounts[1] + amounts[channel] + amounts[channel + 1] != 0) {
      fail(op,
           "only spatial axes can be padded, but pad has {} and {} for the batch, and {} and {} "
           "for the channels",
           amounts[0], amounts[1], amounts[channel], amounts[channel + 1]);
    }
    amounts = amounts.subspan(channelsFirst ? 4 : 2, count);
  }
  if (amounts.size() != 1 && amounts.size() != count) {
    fail(op, "pad must have {} or {} pairs, but has {} numbers", rank, rank + 2, amounts.size());
  }
  for (size_t i = 0; i < count; ++i) spatial[i] = amounts[amounts.size() == 1 ? 0 : i];
  return spatial;
}

/// What to add to a distance so that flooring its quotient by `stride` rounds as asked.
int64_t roundingBias(std::string_view op, const Sliding& sliding, int64_t stride) {
  const RoundingMode mode = sliding.dimRoundingMode.value_or(RoundingMode::floor);
  if (mode == RoundingMode::floor) return 0;
  if (const auto& kind = sliding.pad.kind) {
    fail(op, "dimRoundingMode '{}' needs pad in numbers, but it is '{}'", spellingOf(mode), *kind);
  }
  return mode == RoundingMode::round ? stride / 2 : stride - 1;
}

}  // namespace

void readAttr(const Attrs& attrs, std::string_view name, WindowPadding& value) {
  if (attrs.isText(name)) return readAttr(attrs, name, value.kind);
  value.amounts = attrs.integers(name);
}

void writeAttr(Attrs& attrs, std::string_view name, const WindowPadding& value) {
  if (value.kind) return writeAttr(attrs, name, *value.kind);
  if (value.amounts.size() == 1) return writeAttr(attrs, name, value.amounts[0]);
  writeAttr(attrs, name, value.amounts);
}

Window::Window(std::string_view op, int spatialRank, const Shape& x, std::span<const int64_t> sizes,
               const Sliding& sliding)
    : rank(spatialRank), channelsFirst(sliding.channelsFirst()) {
  expectRank(op, "x", x, rank + 2);
  checkedSize(op, x);
  batch = x[0];
  channels = x[channelsFirst ? 1 : rank + 1];

  const std::array<int64_t, 6> padding = windowPadding(op, sliding.pad, rank, channelsFirst);
  const bool isSame = sliding.pad.kind == std::string_view("same");
  for (int i = 0; i < rank; ++i) {
    WindowAxis& axis = axes[3 - rank + i];
    axis.input = x[i + (channelsFirst ? 2 : 1)];
    axis.size = ofSpatialAxis(op, "the filter's size", sizes, i, rank);
    axis.stride = ofSpatialAxis(op, "strides", sliding.strides, i, rank);
    axis.dilation = ofSpatialAxis(op, "dilations", sliding.dilations, i, rank);
    const int64_t spare = axis.input - ((axis.size - 1) * axis.dilation + 1);
    const int64_t bias = roundingBias(op, sliding, axis.stride);
    if (isSame) {
      axis.output = ceilDiv(axis.input, axis.stride);
      axis.before = std::max<int64_t>((axis.output - 1) * axis.stride - spare, 0) / 2;
    } else {
      const auto* pair = padding.data() + int64_t{2} * i;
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
