#include "ir/indexing/count.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>
#include <weft/search.h>

#include "base/shape.h"
#include "ir/arguments.h"
#include "ir/indexing/scatter.h"
#include "ops/elementwise/elementwise.h"
#include "ops/results.h"

namespace weft {
namespace {

Tensors composeUnique(const ir::Unique& op, TensorSpan inputs) {
  const Results distinct = applyAll(ir::DistinctSlices{op.axis}, inputs);
  return {apply(ir::GatherV2{op.axis}, {inputs[0], distinct[0]}), distinct[1]};
}

/// Each place on x's first `batchDims` axes has bins of its own.
Tensor countInBins(std::string_view op, const Tensor& x, const Tensor& weights, int64_t size,
                   int batchDims, bool isBinary) {
  expectIndices(op, "x", x.dtype());
  expectNumeric(op, "weights", weights.dtype());
  if (weights.size() != 0 && weights.size() != x.size()) {
    fail(op, "weights of shape {} must be empty, or one for each element of shape {}",
         weights.shape(), x.shape());
  }
  if (size < 0) fail(op, "size {} is negative", size);
  const bool isWeighted = weights.size() > 0 && !isBinary;
  const DType unit = x.size() > kMaxInt32 ? DType::int64 : DType::boolean;
  const Tensor terms = isWeighted ? reshape(weights, x.shape()) : ones(x.shape(), unit);
  const Tensor sums = apply(ir::BinSum{{size, batchDims}, std::string(op)}, {terms, x});
  return cast(isBinary ? cast(sums, DType::boolean) : sums, weights.dtype());
}

Tensor composeBincount(const ir::Bincount& op, TensorSpan inputs) {
  return countInBins("bincount", inputs[0], inputs[1], op.size, 0, false);
}

Tensor composeDenseBincount(const ir::DenseBincount& op, TensorSpan inputs) {
  const Tensor& x = inputs[0];
  if (x.rank() != 1 && x.rank() != 2) {
    fail("denseBincount", "argument 'x' must have rank 1 or 2, but has shape {}", x.shape());
  }
  return countInBins("denseBincount", x, inputs[1], op.size, x.rank() - 1, op.binaryOutput);
}

}  // namespace

ValuesAndIndices unique(const Tensor& x, int axis) {
  return applyAs<ValuesAndIndices, 2>(ir::Unique{axis}, {x});
}

ValuesAndIndices setdiff1d(const Tensor& x, const Tensor& y) {
  expectRank("setdiff1d", "x", x.shape(), 1);
  expectRank("setdiff1d", "y", y.shape(), 1);
  expectDType("setdiff1d", "y", y.dtype(), x.dtype());
  if (x.dtype() == DType::complex64) {
    fail("setdiff1d", "argument 'x' must be real or string, but is complex64");
  }
  // With y put first, an element of x is not in y if its kind first comes after y's end.
  const Results distinct = applyAll(ir::DistinctSlices{}, {concat({y, x})});
  const Tensor firsts = gather(distinct[0], slice(distinct[1], y.size()));
  const Tensor isKept = firsts >= constant(static_cast<double>(y.size()), DType::int32);
  const Tensor indices = squeeze(where(isKept), 1);
  return {gather(x, indices), indices};
}

Tensor bincount(const IndexTensor& x, const Tensor& weights, int64_t size) {
  return apply(ir::Bincount{size}, {x, weights.defined() ? weights : zeros({0})});
}

Tensor denseBincount(const IndexTensor& x, const Tensor& weights, int64_t size, bool binaryOutput) {
  return apply(ir::DenseBincount{size, binaryOutput},
               {x, weights.defined() ? weights : zeros({0})});
}

Tensor math::confusionMatrix(const Tensor& labels, const Tensor& predictions, int64_t numClasses) {
  constexpr std::string_view kOp = "confusionMatrix";
  constexpr int64_t kMostClasses = 46340;  // So that an int32 can number the cells.
  expectNumeric(kOp, "labels", labels.dtype());
  expectNumeric(kOp, "predictions", predictions.dtype());
  expectRank(kOp, "labels", labels.shape(), 1);
  expectShape(kOp, "predictions", predictions.shape(), labels.shape());
  if (numClasses < 1 || numClasses > kMostClasses) {
    fail(kOp, "numClasses {} is not from 1 to {}", numClasses, kMostClasses);
  }
  const Tensor row = cast(labels, DType::int32);
  const Tensor column = cast(predictions, DType::int32);
  const Tensor none = constant(-1, DType::int32);
  const Tensor width = constant(static_cast<double>(numClasses), DType::int32);
  const Tensor isInside = minimum(row, column) > none && maximum(row, column) < width;
  const Tensor cells = where(isInside, row * width + column, none);
  return reshape(unsortedSegmentSum(isInside, cells, numClasses * numClasses),
                 {numClasses, numClasses});
}

void registerCountOps() {
  addComposed<ir::Unique>(composeUnique);
  addComposed<ir::Bincount>(composeBincount);
  addComposed<ir::DenseBincount>(composeDenseBincount);
}

}  // namespace weft
