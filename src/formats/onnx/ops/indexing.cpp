// Ops that read or write where indices say.
#include "formats/onnx/ops/indexing.h"

#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

/// One that is still out of range keeps its value, for the error to name.
Tensor countedFromStart(const Tensor& indices, const Tensor& length) {
  if (!isInteger(indices.dtype()))
    fail("indices", "they must be integers, not {}", indices.dtype());
  return where(indices < 0 && indices >= -length, indices + length, indices);
}

/// How far in x's elements these places on an axis lie. The gather checks their range.
Tensor offsetsAlong(const Tensor& x, int axis, const Tensor& indices) {
  const int64_t length = x.shape()[axis];
  return gather(iota(length) * x.shape().elements(axis + 1, x.rank()),
                countedFromStart(indices, int64Scalar(length)));
}

/// The flat place of the element that each index names, which on the other axes is at its own.
Tensor elementPlaces(const Tensor& x, const Tensor& indices, int given) {
  const int axis = axisOf(x, given);
  expectRankOf("indices", indices, x.rank());
  Tensor places = offsetsAlong(x, axis, indices);
  for (int other = 0; other < x.rank(); ++other) {
    if (other == axis || indices.size() == 0) continue;
    places += alongAxis(offsetsAlong(x, other, iota(indices.shape()[other])), other, x.rank());
  }
  return places;
}

/// x as a matrix of the slices that coordinates name, and the row of each.
struct NamedRows {
  NamedRows(const Tensor& x, const Tensor& coordinates, int batchAxes) {
    expectRankAtLeast("indices", coordinates, batchAxes + 1);
    const int64_t depth = coordinates.shape()[-1];
    if (depth > x.rank() - batchAxes ||
        lengthsOf(x, 0, batchAxes) != lengthsOf(coordinates, 0, batchAxes)) {
      fail("indices", "their shape {} doesn't fit the data's, {}", coordinates.shape(), x.shape());
    }
    const int end = batchAxes + static_cast<int>(depth);
    const Shape outer = lengthsOf(coordinates, 0, coordinates.rank() - 1);
    matrix = reshape(x, {x.shape().elements(0, end), x.shape().elements(end, x.rank())});
    slices = outer;
    for (const int64_t length : lengthsOf(x, end, x.rank())) slices.append(length);

    const int64_t batches = x.shape().elements(0, batchAxes);
    const Shape grid{batches, outer.elements(batchAxes, outer.rank())};
    rows = broadcastTo(expandDims(iota(batches), 1), grid);
    for (int i = 0; i < depth; ++i) {
      const int64_t length = x.shape()[batchAxes + i];
      const Tensor places = reshape(sliceAxis(coordinates, -1, i, 1), grid);
      rows = rows * length + gather(iota(length), countedFromStart(places, int64Scalar(length)));
    }
    rows = rows.flatten();
  }

  Tensor matrix;
  Tensor rows;
  Shape slices;
};

enum class Combining : uint8_t { replace, add, mul, max, min };

Combining combiningOf(OpNode& node) {
  return static_cast<Combining>(node.choice("reduction", {"none", "add", "mul", "max", "min"}));
}

/// Sorts the updates by their row, and then combines each run of them in a logarithmic number of
/// steps, so that the last of a run holds its total.
Tensor combineRows(const Tensor& matrix, const Tensor& rows, Tensor updates,
                   Tensor (*combine)(const Tensor&, const Tensor&)) {
  const int64_t count = rows.size();
  const auto [sorted, order] = topk(rows, count);
  updates = gather(updates, order);
  for (int64_t reach = 1; reach < count; reach *= 2) {
    const Tensor earlier = maximum(iota(count) - reach, 0);
    const Tensor joins = iota(count) >= reach && gather(sorted, earlier) == sorted;
    updates = where(expandDims(joins, 1), combine(updates, gather(updates, earlier)), updates);
  }
  const Tensor totals = converted(combine(gather(matrix, sorted), updates), matrix.dtype());
  return tensorScatterUpdate(matrix, expandDims(sorted, 1), totals);
}

Tensor scatterRows(const Tensor& matrix, const Tensor& rows, const Tensor& given, Combining how) {
  expectSameDType(matrix, given);
  if (given.size() == 0) return matrix;
  const Tensor updates = reshape(given, {rows.size(), matrix.shape()[1]});
  switch (how) {
    case Combining::replace: return tensorScatterUpdate(matrix, expandDims(rows, 1), updates);
    case Combining::mul: return combineRows(matrix, rows, updates, mul);
    case Combining::max: return combineRows(matrix, rows, updates, maximum);
    case Combining::min: return combineRows(matrix, rows, updates, minimum);
    default:
      if (!isFloating(matrix.dtype())) return combineRows(matrix, rows, updates, add);
      return cast(matrix + unsortedSegmentSum(updates, rows, matrix.shape()[0]), matrix.dtype());
  }
}

Run gatherOp(OpNode& node) {
  node.outputType = node.emulatedInput(0);
  return [axis = node.axis("axis", 0)](Tensors& in) { return gatherAlong(in[0], in[1], axis); };
}

Run gatherElementsOp(OpNode& node) {
  return [axis = node.axis("axis", 0)](Tensors& in) { return gatherElements(in[0], in[1], axis); };
}

Run gatherSlices(OpNode& node) {
  const auto batchAxes = std::min<int64_t>(node.count("batch_dims", 0, 0), kMaxRank);
  return [batchAxes](Tensors& in) {
    const NamedRows named(in[0], in[1], static_cast<int>(batchAxes));
    return reshape(gather(named.matrix, named.rows), named.slices);
  };
}

Run scatterElements(OpNode& node) {
  return [axis = node.axis("axis", 0), how = combiningOf(node)](Tensors& in) {
    const Tensor& x = in[0];
    expectShapeOf("updates", in[2], in[1].shape());
    const Tensor places = elementPlaces(x, in[1], axis).flatten();
    return reshape(scatterRows(reshape(x, {x.size(), 1}), places, in[2], how), x.shape());
  };
}

Run scatterSlices(OpNode& node) {
  return [how = combiningOf(node)](Tensors& in) {
    const NamedRows named(in[0], in[1], 0);
    expectShapeOf("updates", in[2], named.slices);
    return reshape(scatterRows(named.matrix, named.rows, in[2], how), in[0].shape());
  };
}

Run tensorScatter(OpNode& node) {
  return [given = node.axis("axis", -2),
          wraps = node.choice("mode", {"linear", "circular"}) == 1](Tensors& in) {
    const Tensor& cache = in[0];
    const int axis = axisOf(cache, given);
    if (axis == 0) fail("axis", "it can't be the batch's");
    expectRankOf("update", in[1], cache.rank());
    Shape shape = cache.shape();
    const int64_t room = std::exchange(shape[axis], in[1].shape()[axis]);
    expectShapeOf("update", in[1], shape);
    Tensor places = iota(shape[axis]);
    if (in[2].defined()) {
      expectShapeOf("write_indices", in[2], {shape[0]});
      places = alongAxis(in[2], 0, axis + 1) + places;
    }
    places = gather(iota(room), wraps ? places % room : places);
    const int64_t lines = shape.elements(0, axis);
    const Tensor rows = reshape(iota(lines) * room, lengthsOf(cache, 0, axis, {1})) + places;
    const Tensor matrix = reshape(cache, {lines * room, shape.elements(axis + 1, shape.rank())});
    return reshape(scatterRows(matrix, rows.flatten(), in[1], Combining::replace), cache.shape());
  };
}

Run compress(OpNode& node) {
  return [isFlat = !node.has("axis"), axis = node.axis("axis", 0)](Tensors& in) {
    expectRankOf("condition", in[1], 1);
    return gather(isFlat ? in[0].flatten() : in[0], squeeze(where(in[1]), 1), axis);
  };
}

Run oneHotOp(OpNode& node) {
  return [axis = node.axis("axis", -1)](Tensors& in) {
    const int64_t depth = integerIn("depth", cast(in[1], DType::int64));
    if (depth < 1) fail("depth", "it must be positive, but is {}", depth);
    expectShapeOf("values", in[2], {2});
    const Tensor indices = countedFromStart(cast(in[0], DType::int64), int64Scalar(depth));
    return gather(in[2], moveAxis(oneHot(indices, depth), -1, axis));
  };
}

Run reverseSequence(OpNode& node) {
  const int batchAxis = node.axis("batch_axis", 1);
  if (const int timeAxis = node.axis("time_axis", 0);
      batchAxis * timeAxis != 0 || batchAxis + timeAxis != 1) {
    fail("attributes", "batch_axis and time_axis must be 0 and 1, in either order");
  }
  return [batchAxis](Tensors& in) {
    expectRankAtLeast("input", in[0], 2);
    const Tensor x = moveAxis(in[0], batchAxis, 0);
    expectShapeOf("sequence_lens", in[1], {x.shape()[0]});
    const Tensor time = iota(x.shape()[1]);
    const Tensor lengths = expandDims(in[1], 1);
    return moveAxis(gather(x, where(time < lengths, lengths - 1 - time, time), 1, 1), 0, batchAxis);
  };
}

Run arrayFeatureExtractor(OpNode& /*node*/) {
  return [](Tensors& in) {
    return gather(in[0].rank() == 1 ? expandDims(in[0]) : in[0], in[1].flatten(), -1);
  };
}

}  // namespace

Tensor gatherAlong(const Tensor& x, const Tensor& indices, int axis) {
  constexpr int64_t kFewIndices = 64;
  if (isKnown(indices) && indices.size() <= kFewIndices &&
      std::ranges::all_of(integersIn("indices", indices), [](int64_t i) { return i >= 0; })) {
    return gather(x, indices, axis);
  }
  const Tensor length = withLengths(
      [axis](Tensors& in) { return int64Scalar(in[0].shape()[axisOf(in[0], axis)]); }, {x});
  return gather(x, countedFromStart(indices, length), axis);
}

Tensor gatherElements(const Tensor& x, const Tensor& indices, int axis) {
  return gather(x.flatten(), elementPlaces(x, indices, axis));
}

OpRows indexingOps() {
  return {
      {"Compress", "ms", kPerShape, compress},
      {"Gather", "as", kAnyLengths, gatherOp},
      {"GatherElements", "ms", kPerShape, gatherElementsOp},
      {"GatherND", "ms", kPerShape, gatherSlices},
      {"OneHot", "sss", kPerShape, oneHotOp},
      {"ReverseSequence", "ms", kPerShape, reverseSequence},
      {"Scatter", "xsx", kPerShape, scatterElements},
      {"ScatterElements", "xsx", kPerShape, scatterElements},
      {"ScatterND", "xsx", kPerShape, scatterSlices},
      {"TensorScatter", "mmS", kPerShape, tensorScatter},
      {"ai.onnx.ml.ArrayFeatureExtractor", "ms", kPerShape, arrayFeatureExtractor},
  };
}

}  // namespace weft::onnx
