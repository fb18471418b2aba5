#include "ops/reference.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace weft::test {

double FloatFormat::ulpAt(double x) const {
  return std::ldexp(1, std::clamp(std::ilogb(x), 1 - maxExponent, maxExponent) - bits + 1);
}

double FloatFormat::round(double x) const {
  if (bits == 24) return static_cast<float>(x);
  const double nearest = std::nearbyint(x / ulpAt(x)) * ulpAt(x);
  return std::abs(nearest) < std::ldexp(2, maxExponent) ? nearest : x * HUGE_VAL;
}

bool isFloat(DType dtype) { return nameOf(dtype).find("float") != std::string_view::npos; }

FloatFormat formatOf(DType dtype) {
  static const std::map<std::string_view, FloatFormat> formats{{"bfloat16", {8, 127}},
                                                               {"float16", {11, 15}},
                                                               {"float32", {24, 127}},
                                                               {"float64", {53, 1023}}};
  return formats.at(nameOf(dtype));
}

DType nearestInTfjs(DType dtype) {
  if (isFloat(dtype)) return DType::float32;
  return nameOf(dtype).find("int") != std::string_view::npos ? DType::int32 : dtype;
}

double Ref::at(const Index& index) const {
  const int64_t* position = index.data() + (index.size() - shape.size());
  int64_t flat = 0;
  for (int axis = 0; axis < shape.rank(); ++axis)
    flat = flat * shape[axis] + (shape[axis] == 1 ? 0 : position[axis]);
  return values.at(flat);
}

Tensor Ref::toTensor() const {
  return dtype == DType::string ? tensor(strings, shape) : tensor(values, shape, dtype);
}

Tensors tensorsOf(const Refs& refs) {
  Tensors tensors;
  for (const Ref& ref : refs) tensors.push_back(ref.toTensor());
  return tensors;
}

Tensors inParts(const Tensors& tensors) {
  Tensors parts;
  for (const Tensor& x : tensors) {
    const bool isComplex = x.dtype() == DType::complex64;
    parts.push_back(isComplex ? real(x) : x);
    if (isComplex) parts.push_back(imag(x));
  }
  return parts;
}

Refs refsOf(const Tensors& tensors) {
  Refs refs;
  for (const Tensor& x : inParts(tensors)) {
    Ref& ref = refs.emplace_back(Ref{x.shape(), x.dtype(), {}});
    if (x.dtype() == DType::string) {
      ref.strings = x.toVector<std::string>();
    } else {
      ref.values = x.toVector<double>();
    }
  }
  return refs;
}

std::string describe(const Refs& inputs) {
  std::string text = "inputs:";
  for (const Ref& input : inputs)
    text += " " + std::string(nameOf(input.dtype)) + toString(input.shape);
  return text;
}

Ref tabulate(const Shape& shape, DType dtype, const std::function<double(const Index&)>& valueAt) {
  Ref ref{shape, dtype, {}};
  Index index(shape.size());
  for (int64_t left = shape.elements(); left > 0; --left) {
    ref.values.push_back(valueAt(index));
    for (int axis = shape.rank() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis)
      index[axis] = 0;
  }
  return ref;
}

Shape broadcastOf(const Refs& refs) {
  Index lengths;
  for (const Ref& ref : refs) {
    if (ref.shape.size() > lengths.size())
      lengths.insert(lengths.begin(), ref.shape.size() - lengths.size(), 1);
    auto length = lengths.end() - ref.shape.rank();
    for (const int64_t own : ref.shape) {
      if (own != 1) *length = own;
      ++length;
    }
  }
  return lengths;
}

Shape Random::shape(int64_t size, int minRank, bool mayBeEmpty) {
  // Low ranks come more often, because their axes are long enough to cross vectors and blocks.
  const int64_t rank = oneIn(2) ? between(minRank, 8) : between(std::max(minRank, 1), 3);
  Index lengths(rank, 1);
  int64_t axesLeft = rank;
  for (const int64_t axis : permutation(rank)) {
    const double even = std::pow(static_cast<double>(size), 1.0 / static_cast<double>(axesLeft));
    const double skew = --axesLeft == 0 ? 1 : inside({0.2, 1.8});
    lengths[axis] = std::clamp<int64_t>(std::llround(std::pow(even, skew)), 1, size);
    size /= lengths[axis];
  }
  if (mayBeEmpty && rank > 0 && oneIn(10)) lengths[between(0, rank - 1)] = 0;
  return lengths;
}

Shape Random::within(const Shape& shape) {
  if (oneIn(3)) return shape;
  Shape smaller;
  for (int axis = oneIn(3) ? static_cast<int>(between(0, shape.rank())) : 0; axis < shape.rank();
       ++axis) {
    smaller.append(oneIn(3) ? 1 : shape[axis]);
  }
  return smaller;
}

Ref Random::array(const Shape& shape, DType dtype, Interval range) {
  if (isFloat(dtype)) {
    const FloatFormat format = formatOf(dtype);
    return tabulate(shape, dtype, [&](const Index&) { return format.round(inside(range)); });
  }
  const int64_t high = dtype == DType::boolean ? 1 : 9;
  const int64_t low = nameOf(dtype).starts_with("int") ? -9 : 0;
  return tabulate(shape, dtype, [&](const Index&) { return between(low, high); });
}

Index Random::permutation(int64_t count) {
  Index order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
  return order;
}

}  // namespace weft::test
