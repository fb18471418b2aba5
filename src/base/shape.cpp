#include "base/shape.h"

#include <algorithm>
#include <ostream>

#include "base/fail.h"

namespace weft {
namespace {

void checkRank(size_t rank) {
  if (rank > kMaxRank) fail("shape", "rank {} is past the limit of {}", rank, kMaxRank);
}

}  // namespace

Shape::Shape(std::span<const int64_t> lengths) : rank_(static_cast<int>(lengths.size())) {
  checkRank(lengths.size());
  std::ranges::copy(lengths, lengths_.begin());
}

Shape::Shape(const std::vector<int>& lengths)
    : Shape(std::vector<int64_t>(lengths.begin(), lengths.end())) {}

PerAxis::PerAxis(const std::vector<int>& numbers) : vector(numbers.begin(), numbers.end()) {}

Axes::Axes(const std::vector<int>& axes) : list_(std::in_place, axes.begin(), axes.end()) {}

void Shape::append(int64_t length) {
  checkRank(size() + 1);
  lengths_[static_cast<size_t>(rank_++)] = length;
}

void Shape::refuseAxis(int axis) const {
  fail("shape", "axis {} is out of range for {}", axis, *this);
}

std::string toString(const Shape& shape) {
  std::string text = "[";
  for (const int64_t length : shape) {
    if (text.size() > 1) text += ',';
    text += std::to_string(length);
  }
  return text + ']';
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << toString(shape); }

int64_t checkedSize(std::string_view op, const Shape& shape) {
  // Empty axes are left out, so that no product of some of the lengths can overflow either.
  int64_t product = 1;
  for (const int64_t length : shape) {
    if (length < 0) fail(op, "shape {} has a negative length", shape);
    if (__builtin_mul_overflow(product, std::max<int64_t>(length, 1), &product) ||
        product > kMaxElements) {
      fail(op, "shape {} is past the limit of 2^48 elements", shape);
    }
  }
  return shape.elements();
}

int resolveAxis(std::string_view op, int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail(op, "axis {} is out of range for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

AxisSet resolveAxes(std::string_view op, std::span<const int64_t> axes, int rank) {
  AxisSet set;
  for (const int64_t given : axes) {
    const int axis = resolveAxis(op, given, rank);
    if (set[axis]) fail(op, "axis {} is given twice", axis);
    set[axis] = true;
  }
  return set;
}

Shape stridesOf(const Shape& shape) {
  Shape strides = shape;
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

}  // namespace weft
