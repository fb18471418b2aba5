// What the rows of many ops do with their inputs and results.
#pragma once

#include <weft/weft.h>

#include "base/dtype.h"
#include "base/shape.h"
#include "formats/onnx/op_table.h"
#include "runtime/interpreter.h"

namespace weft::onnx {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// x in an element type. An integer that doesn't fit wraps around, where `cast` would saturate.
Tensor converted(const Tensor& x, const ElementType& type);
Tensor converted(const Tensor& x, DType dtype);

/// The same, but its first result is converted to the dtype of an input, as Weft widens narrow
/// ones.
Run keepingDType(Run run, size_t input = 0);

/// x in the dtype in which arithmetic on it is done.
inline Tensor widen(const Tensor& x) { return cast(x, widened(x.dtype())); }

/// A number that leaves x's dtype as it is, where a bare one would make an int32 a float.
inline Tensor numberLike(const Tensor& x, double number) {
  return cast(Tensor(number), widened(x.dtype()));
}

/// The quotient, which for integers is rounded toward zero.
Tensor divide(const Tensor& a, const Tensor& b);

/// These name the input in their errors.
void expectSameDType(const Tensor& a, const Tensor& b);
void expectRankAtLeast(std::string_view name, const Tensor& x, int rank);
void expectRankOf(std::string_view name, const Tensor& x, int rank);
void expectShapeOf(std::string_view name, const Tensor& x, const Shape& shape);

/// The values of a tensor of integers.
Ints integersIn(std::string_view name, const Tensor& x);
int64_t integerIn(std::string_view name, const Tensor& x);
Shape shapeIn(std::string_view name, const Tensor& x);

/// The values of an input, or else of the attribute that held them in earlier opsets.
std::optional<Ints> integersIn(std::string_view name, const Tensor& x,
                               const std::optional<Ints>& attribute);

Tensor int64Scalar(int64_t value);
Tensor int64Vector(std::span<const int64_t> values);

/// 0, 1, ... as int64.
Tensor iota(int64_t count);
Ints axesBetween(int first, int end);

/// The axes counted from the start, in the given order. One that comes twice is an error.
Ints orderedAxes(const Ints& axes, int rank);
inline int axisOf(const Tensor& x, int64_t axis) { return resolveAxis("axis", axis, x.rank()); }

/// The lengths of the axes in [first, end), followed by more.
Shape lengthsOf(const Tensor& x, int first, int end, std::initializer_list<int64_t> more = {});

Tensor moveAxis(const Tensor& x, int from, int to);
inline Tensor channelsLast(const Tensor& x) { return moveAxis(x, 1, -1); }
inline Tensor channelsFirst(const Tensor& x) { return moveAxis(x, -1, 1); }

/// A vector, shaped to run along one axis of a tensor of this rank.
Tensor alongAxis(const Tensor& vector, int axis, int rank);

Tensor sliceAxis(const Tensor& x, int axis, int64_t begin, int64_t length);

/// `runtime::perShape` for a function of one result.
Tensor withLengths(Run run, Tensors inputs);

/// Whether a tracer has x's values at hand. Without a tracer, every tensor's are.
bool isKnown(const Tensor& x);

}  // namespace weft::onnx
