#include "formats/onnx/ops/operands.h"

#include <numeric>

#include "runtime/tracer.h"

namespace weft::onnx {

Tensor converted(const Tensor& x, const ElementType& type) {
  if (!isInteger(type.dtype) || !(isInteger(x.dtype()) || type.isEmulated())) {
    return cast(x, type.dtype);
  }
  const Tensor whole = isInteger(x.dtype()) ? x : cast(x, DType::int64);
  const auto [low, high] = type.limits();
  const auto [least, most] = limitsOf(whole.dtype());
  if (least >= low && most <= high) return cast(whole, type.dtype);
  const DType dtype = promote(whole.dtype(), type.dtype);
  const Tensor offset = cast(int64Scalar(low), dtype);
  const Tensor mask = cast(int64Scalar(high - low), dtype);
  return cast(low == 0 ? bitwiseAnd(whole, mask) : bitwiseAnd(whole - offset, mask) + offset,
              type.dtype);
}

Tensor converted(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : converted(x, elementTypeOf(dtype));
}

Run keepingDType(Run run, size_t input) {
  return [run = std::move(run), input](Tensors& in) {
    const DType dtype = in[input].dtype();
    Tensors results = run.function(std::move(in));
    results[0] = converted(results[0], dtype);
    return results;
  };
}

Tensor divide(const Tensor& a, const Tensor& b) {
  if (!isInteger(a.dtype())) return a / b;
  const Tensor floored = floorDiv(a, b);
  const Tensor isRoundedAway = floored < 0 && floored * b != a;
  return floored + cast(isRoundedAway, floored.dtype());
}

void expectSameDType(const Tensor& a, const Tensor& b) {
  if (a.dtype() == b.dtype()) return;
  fail("inputs", "they must have one type, but are {} and {}", a.dtype(), b.dtype());
}

void expectRankAtLeast(std::string_view name, const Tensor& x, int rank) {
  if (x.rank() >= rank) return;
  fail(name, "its rank must be {} or more, but its shape is {}", rank, x.shape());
}

void expectRankOf(std::string_view name, const Tensor& x, int rank) {
  if (x.rank() != rank) fail(name, "its rank must be {}, but its shape is {}", rank, x.shape());
}

void expectShapeOf(std::string_view name, const Tensor& x, const Shape& shape) {
  if (x.shape() != shape) fail(name, "its shape must be {}, but is {}", shape, x.shape());
}

Ints integersIn(std::string_view name, const Tensor& x) {
  if (!isInteger(x.dtype())) fail(name, "it must hold integers, but is {}", x.dtype());
  return x.size() == 0 && isKnown(x) ? Ints() : x.toVector<int64_t>();
}

int64_t integerIn(std::string_view name, const Tensor& x) {
  if (x.size() != 1) fail(name, "it must be one number, but its shape is {}", x.shape());
  return integersIn(name, x)[0];
}

Shape shapeIn(std::string_view name, const Tensor& x) {
  const Shape shape(integersIn(name, x));
  checkedSize(name, shape);
  return shape;
}

std::optional<Ints> integersIn(std::string_view name, const Tensor& x,
                               const std::optional<Ints>& attribute) {
  return x.defined() ? integersIn(name, x) : attribute;
}

Tensor int64Scalar(int64_t value) { return reshape(int64Vector({&value, 1}), {}); }

Tensor int64Vector(std::span<const int64_t> values) {
  HostBuffer buffer(DType::int64, std::ssize(values));
  std::ranges::copy(values, buffer.data<int64_t>());
  return tensor(std::move(buffer), {std::ssize(values)});
}

Tensor iota(int64_t count) { return range(0, count, 1, DType::int64); }

Ints axesBetween(int first, int end) {
  Ints axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Ints orderedAxes(const Ints& axes, int rank) {
  resolveAxes("axes", axes, rank);
  Ints resolved;
  for (const int64_t axis : axes) resolved.push_back(resolveAxis("axes", axis, rank));
  return resolved;
}

Shape lengthsOf(const Tensor& x, int first, int end, std::initializer_list<int64_t> more) {
  Shape shape;
  for (int axis = first; axis < end; ++axis) shape.append(x.shape()[axis]);
  for (const int64_t length : more) shape.append(length);
  return shape;
}

Tensor moveAxis(const Tensor& x, int from, int to) {
  from = axisOf(x, from);
  to = axisOf(x, to);
  if (from == to) return x;
  Ints order = axesBetween(0, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(x, order);
}

Tensor alongAxis(const Tensor& vector, int axis, int rank) {
  Shape shape{-1};
  while (shape.rank() < rank - axis) shape.append(1);
  return reshape(vector, shape);
}

Tensor sliceAxis(const Tensor& x, int axis, int64_t begin, int64_t length) {
  axis = axisOf(x, axis);
  if (begin == 0 && length == x.shape()[axis]) return x;
  Ints begins(x.rank(), 0);
  Ints sizes(x.rank(), -1);
  begins[axis] = begin;
  sizes[axis] = length;
  return slice(x, begins, sizes);
}

Tensor withLengths(Run run, Tensors inputs) {
  return runtime::perShape(std::move(run.function), std::move(inputs))[0];
}

bool isKnown(const Tensor& x) {
  const runtime::Tracer* tracer = runtime::Tracer::current();
  return tracer == nullptr || tracer->knownOf(x) == runtime::Known::constant;
}

}  // namespace weft::onnx
