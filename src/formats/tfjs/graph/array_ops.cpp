// Ops that make, reshape, cut, join and index tensors.
#include <weft/weft.h>

#include <numeric>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "formats/tfjs/graph/op_table.h"

namespace weft::tfjs {
namespace {

Tensor castTo(const Tensor& x, std::optional<DType> dtype) { return dtype ? cast(x, *dtype) : x; }

ManyResults readShapes(const NodeDef& node) {
  return [dtype = node.dtype("out_type", DType::int32)](Tensors x) {
    for (Tensor& each : x) each = vectorOf(each.shape(), dtype);
    return x;
  };
}

OneResult readSize(const NodeDef& node) {
  return [dtype = node.dtype("out_type", DType::int32)](Inputs x) {
    return reshape(vectorOf(std::array{x[0].size()}, dtype), {});
  };
}

OneResult readFill(const NodeDef& node) {
  return [dtype = node["T"].dtype](Inputs x) {
    return broadcastTo(castTo(reshape(x[1], {}), dtype), integersIn(x[0]));
  };
}

template <Tensor (*kMake)(const Shape&, Choice<DType>)>
OneResult readFilled(const NodeDef& node) {
  return [dtype = node.dtype("T", DType::float32)](Inputs x) {
    return kMake(integersIn(x[0]), dtype);
  };
}

OneResult readRange(const NodeDef& node) {
  return [dtype = node["Tidx"].dtype](Inputs x) {
    return range(numberIn(x[0]), numberIn(x[1]), numberIn(x[2]), dtype.value_or(x[0].dtype()));
  };
}

OneResult readOneHot(const NodeDef& node) {
  return [axis = node.int32("axis", -1), dtype = node["T"].dtype](Inputs x) {
    const int place = resolveAxis("axis", axis, x[0].rank() + 1);
    const Tensor hits = oneHot(x[0], integerIn(x[1]), 1, 0, DType::boolean);
    const Tensor last = x.size() == 4 ? where(hits, x[2], x[3]) : cast(hits, DType::int32);
    std::vector<int64_t> order(last.rank());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + place, order.end() - 1, order.end());
    return castTo(transpose(last, order), dtype);
  };
}

OneResult readSqueeze(const NodeDef& node) {
  const auto axes = node.integers(node.attributes.contains("axis") ? "axis" : "squeeze_dims");
  return [axes](Inputs x) { return axes.empty() ? squeeze(x[0]) : squeeze(x[0], axes); };
}

/// TensorFlow has the shape as an attribute, and tfjs as an input.
OneResult readEnsureShape(const NodeDef& node) {
  return [shape = node["shape"].shape](Inputs x) {
    if (x.size() == 2) return ensureShape(x[0], integersIn(x[1]));
    return shape ? ensureShape(x[0], *shape) : x[0];
  };
}

OneResult readPad(const NodeDef& node) {
  return [value = node.number("constant_value", 0)](Inputs x) {
    return pad(x[0], pairsIn(integersIn(x[1])), x.size() == 3 ? numberIn(x[2]) : value);
  };
}

OneResult readMirrorPad(const NodeDef& node) {
  return [mode = node.word("mode", {"reflect", "symmetric"})](Inputs x) {
    return mirrorPad(x[0], pairsIn(integersIn(x[1])), mode);
  };
}

OneResult readStridedSlice(const NodeDef& node) {
  const StridedSliceOptions masks{node.int32("begin_mask", 0), node.int32("end_mask", 0),
                                  node.int32("ellipsis_mask", 0), node.int32("new_axis_mask", 0),
                                  node.int32("shrink_axis_mask", 0)};
  return [masks](Inputs x) {
    return stridedSlice(x[0], integersIn(x[1]), integersIn(x[2]), integersIn(x[3]), masks);
  };
}

/// As in tfjs, the shapes may differ in axes of length 1.
OneResult readPack(const NodeDef& node) {
  return [axis = node.int32("axis", 0)](Inputs x) {
    Tensors alike = x;
    for (Tensor& each : alike) {
      if (each.shape() != x[0].shape() && squeeze(each).shape() == squeeze(x[0]).shape()) {
        each = reshape(each, x[0].shape());
      }
    }
    return stack(alike, axis);
  };
}

Tensor reverseByFlags(Inputs x) {
  const std::vector<int64_t> flags = integersIn(x[1]);
  std::vector<int64_t> axes;
  for (int64_t axis = 0; axis < std::ssize(flags); ++axis) {
    if (flags[axis] != 0) axes.push_back(axis);
  }
  return reverse(x[0], axes);
}

Tensor roll(Inputs x) {
  const std::vector<int64_t> shifts = integersIn(x[1]);
  const std::vector<int64_t> axes = integersIn(x[2]);
  if (shifts.size() != axes.size()) fail("shift", "it must be as long as axis");
  Tensor rolled = x[0];
  for (size_t i = 0; i < axes.size() && rolled.size() > 0; ++i) {
    const int axis = resolveAxis("axis", axes[i], rolled.rank());
    const int64_t length = rolled.shape()[axis];
    const int64_t shift = (shifts[i] % length + length) % length;
    const Tensors parts = split(rolled, {length - shift, shift}, axis);
    rolled = concat({parts[1], parts[0]}, axis);
  }
  return rolled;
}

OneResult readReverseSequence(const NodeDef& node) {
  return [along = node.int32("seq_dim"), across = node.int32("batch_dim", 0)](Inputs x) {
    const int time = resolveAxis("seq_dim", along, x[0].rank());
    const int batch = resolveAxis("batch_dim", across, x[0].rank());
    std::vector<int64_t> order{batch, time};
    for (int axis = 0; axis < x[0].rank(); ++axis) {
      if (axis != batch && axis != time) order.push_back(axis);
    }
    const Tensor rows = transpose(x[0], order);
    std::vector<int64_t> back(order.size());
    for (int64_t i = 0; i < std::ssize(order); ++i) back[order[i]] = i;
    const Tensor places = range(0, rows.shape()[1], 1, DType::int32);
    const Tensor last = expandDims(x[1], 1) - scalar(1, DType::int32);
    return transpose(gather(rows, where(places <= last, last - places, places), 1, 1), back);
  };
}

OneResult readDepthToSpace(const NodeDef& node) {
  const bool isFirst = node.word("data_format", {"nhwc", "nchw"}) == "nchw";
  return [isFirst, block = node.integer("block_size")](Inputs x) {
    return depthToSpace(x[0], block,
                        isFirst ? DataFormat::channelsFirst : DataFormat::channelsLast);
  };
}

OneResult readSpaceToDepth(const NodeDef& node) {
  const bool isFirst = node.word("data_format", {"nhwc", "nchw"}) == "nchw";
  const int64_t block = node.int32("block_size");
  if (block < 1) refuseAttribute("block_size", std::to_string(block));
  return [isFirst, block](Inputs x) {
    const Tensor image = transpose(x[0], isFirst ? Axes{0, 2, 3, 1} : Axes{0, 1, 2, 3});
    const Shape& in = image.shape();
    const Tensor blocks =
        reshape(image, {in[0], in[1] / block, block, in[2] / block, block, in[3]});
    const Tensor deep =
        reshape(transpose(blocks, {0, 1, 3, 2, 4, 5}),
                {in[0], in[1] / block, in[2] / block, blocks.shape().elements(4, 6) * block});
    return isFirst ? transpose(deep, {0, 3, 1, 2}) : deep;
  };
}

OneResult readGather(const NodeDef& node) {
  return [batchDims = node.int32("batch_dims", 0)](Inputs x) {
    const Tensor indices = isInteger(x[1].dtype()) ? x[1] : cast(x[1], DType::int32);
    return gather(x[0], indices, x.size() == 3 ? axisIn(x[2]) : 0, batchDims);
  };
}

Tensor segmentSum(Inputs x) {
  return unsortedSegmentSum(x[0], x[1], x[1].size() == 0 ? 0 : int64_t{axisIn(max(x[1]))} + 1);
}

Tensor invertPermutation(const Tensor& x) {
  return tensorScatterUpdate(x, expandDims(x, 1), range(0, x.size(), 1, x.dtype()));
}

}  // namespace

OpRows arrayOps() {
  constexpr Tracing kAnyLengths = Tracing::anyLengths;
  constexpr Tracing kPerShape = Tracing::perShape;
  constexpr size_t kAny = Arity::kAny;
  return {
      {"IdentityN", {1, kAny}, [](Tensors x) { return x; }, kAnyLengths, "output*"},
      {"Rank", 1, [](Inputs x) { return scalar(x[0].rank(), DType::int32); }, kAnyLengths},
      {"Shape", 1, readShapes},
      {"ShapeN", {1, kAny}, readShapes, kPerShape, "output*"},
      {"Size", 1, readSize},
      {"BroadcastArgs", 2, [](Inputs x) { return broadcastArgs(x[0], x[1]); }},

      {"Diag", 1, diag},
      {"Fill", 2, readFill},
      {"LinSpace", 3,
       [](Inputs x) { return linspace(numberIn(x[0]), numberIn(x[1]), integerIn(x[2])); }},
      {"OneHot", {2, 4}, readOneHot},
      {"Ones", 1, readFilled<ones>},
      {"OnesLike", 1, onesLike},
      {"Range", 3, readRange},
      {"Zeros", 1, readFilled<zeros>},
      {"ZerosLike", 1, zerosLike},

      {"BatchToSpaceND", 3,
       [](Inputs x) { return batchToSpaceND(x[0], integersIn(x[1]), pairsIn(integersIn(x[2]))); }},
      {"BroadcastTo", 2, [](Inputs x) { return broadcastTo(x[0], integersIn(x[1])); }},
      {"DepthToSpace", 1, readDepthToSpace},
      {"EnsureShape", {1, 2}, readEnsureShape},
      {"ExpandDims", 2, [](Inputs x) { return expandDims(x[0], axisIn(x[1])); }},
      {"MirrorPad", 2, readMirrorPad},
      {"Pad", 2, readPad, kAnyLengths},
      {"PadV2", 3, readPad, kAnyLengths},
      {"Reshape", 2, [](Inputs x) { return reshape(x[0], integersIn(x[1])); }},
      {"Reverse", 2, reverseByFlags},
      {"ReverseSequence", 2, readReverseSequence},
      {"ReverseV2", 2, [](Inputs x) { return reverse(x[0], integersIn(x[1])); }},
      {"Roll", 3, roll},
      {"SpaceToBatchND", 3,
       [](Inputs x) { return spaceToBatchND(x[0], integersIn(x[1]), pairsIn(integersIn(x[2]))); }},
      {"SpaceToDepth", 1, readSpaceToDepth},
      {"Squeeze", 1, readSqueeze},
      {"Tile", 2, [](Inputs x) { return tile(x[0], integersIn(x[1])); }},
      {"Transpose", 2, [](Inputs x) { return transpose(x[0], integersIn(x[1])); }, kAnyLengths},

      {"Concat",
       {2, kAny},
       [](Inputs x) { return concat(inputsFrom(x, 1), axisIn(x[0])); },
       kAnyLengths},
      {"ConcatV2",
       {2, kAny},
       [](Inputs x) { return concat(inputsFrom(x, 0, 1), axisIn(x.back())); },
       kAnyLengths},
      {"Pack", {1, kAny}, readPack},
      {"Slice", 3, [](Inputs x) { return slice(x[0], integersIn(x[1]), integersIn(x[2])); }},
      {"Split", 2,
       [](const NodeDef& node) -> ManyResults {
         return [count = node.integer("num_split", 1)](Inputs x) {
           return split(x[1], count, axisIn(x[0]));
         };
       },
       kPerShape, "output*num_split"},
      {"SplitV", 3, [](Inputs x) { return split(x[0], integersIn(x[1]), axisIn(x[2])); }, kPerShape,
       "output*num_split"},
      {"StridedSlice", 4, readStridedSlice},
      {"Unpack", 1,
       [](const NodeDef& node) -> ManyResults {
         return [axis = node.int32("axis", 0)](Inputs x) { return unstack(x[0], axis); };
       },
       kPerShape, "output*num"},

      {"Gather", 2, readGather, kAnyLengths},
      {"GatherNd", 2, [](Inputs x) { return gatherND(x[0], x[1]); }},
      {"GatherV2", 3, readGather, kAnyLengths},
      {"InvertPermutation", 1, invertPermutation},
      {"ScatterNd", 3, [](Inputs x) { return scatterND(x[0], x[1], integersIn(x[2])); }},
      {"SegmentSum", 2, segmentSum},
      {"SparseToDense", 4,
       [](Inputs x) { return sparseToDense(x[0], x[2], integersIn(x[1]), x[3]); }},
      {"TensorScatterAdd", 3, [](Inputs x) { return x[0] + scatterND(x[1], x[2], x[0].shape()); }},
      {"TensorScatterUpdate", 3, [](Inputs x) { return tensorScatterUpdate(x[0], x[1], x[2]); }},
      {"UnsortedSegmentSum", 3,
       [](Inputs x) { return unsortedSegmentSum(x[0], x[1], integerIn(x[2])); }},
      {"Where", 1, [](Inputs x) { return where(cast(x[0], DType::boolean)); }},
  };
}

}  // namespace weft::tfjs
