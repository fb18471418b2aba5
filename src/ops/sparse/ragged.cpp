#include "ops/sparse/ragged.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>
#include <weft/ragged.h>
#include <weft/search.h>

#include "base/dtype.h"
#include "eager/bare_number.h"
#include "ir/indexing/gather.h"
#include "ir/sparse/ragged.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/gather.h"
#include "ops/results.h"

namespace weft {
namespace {

Tensors raggedGatherGradient(const ir::RaggedGather& op, const Backward& call) {
  const size_t place = call.inputs.size() - 2;
  const Tensor& values = call.inputs[place];
  Tensors numbered = call.inputs;
  numbered[place] = indicesBelow(values.shape()[0]);
  const Tensor sources = applyAll(op, numbered).back();
  Tensors gradients(call.inputs.size());
  gradients[place] = ops::gradientOfRows(values, sources, call.dys.back());
  return gradients;
}

Tensors raggedTensorToTensorGradient(const ir::RaggedTensorToTensor& op, const Backward& call) {
  const Tensor& values = call.inputs[1];
  const Shape& shape = call.outputs[0].shape();
  Tensors numbered = call.inputs;
  numbered[0] = tensor(std::span(shape.begin(), shape.end() - (values.rank() - 1)));
  numbered[1] = indicesBelow(values.shape()[0]);
  numbered[2] = scalar(values.shape()[0], DType::int32);
  const Tensor sources = apply(op, numbered);
  Tensors gradients(call.inputs.size());
  std::ranges::move(ops::gradientsOfRowsAndDefault(values, sources, call.dys[0]), &gradients[1]);
  return gradients;
}

/// The k-th value of a row is its start plus k of its steps. The limit only says how many there
/// are.
Tensors raggedRangeGradient(const ir::RaggedRange& /*op*/, const Backward& call) {
  const Tensor& splits = call.outputs[0];
  const Tensor& dy = call.dys[1];
  const int64_t rows = splits.size() - 1;
  const Tensor places = indicesBelow(dy.size());
  const Tensor rowOfEach = upperBound(slice(splits, 1), places);
  const Tensor steps = places - gather(splits, rowOfEach);
  return {unsortedSegmentSum(dy, rowOfEach, rows), Tensor(),
          unsortedSegmentSum(dy * steps, rowOfEach, rows)};
}

/// That of the starts, unless 64 bits would be lost. A bare whole number counts as an int32 then.
DType dtypeOfRanges(const Tensor& starts, const Tensor& limits, const Tensor& deltas) {
  const auto number = starts.defined() ? bareNumberOf(starts) : std::nullopt;
  DType dtype = number && number->isInt64() ? DType::int32 : starts.dtype();
  for (const DType other : {limits.dtype(), deltas.dtype()}) {
    if (isWide(other)) dtype = promote(dtype, other);
  }
  return isWide(dtype) ? dtype : widened(starts.dtype());
}

}  // namespace

Tensor ops::inDType(DType dtype, const Tensor& x) {
  if (!x.defined() || !isReal(x.dtype()) || dtype == DType::string) return x;
  const auto number = bareNumberOf(x);
  return number && isInteger(dtype) ? reshape(constant(*number, dtype), x.shape()) : cast(x, dtype);
}

Tensor ops::gradientOfRows(const Tensor& values, const Tensor& sources, const Tensor& dy) {
  return apply(ir::GatherV2Grad{{}, values.shape()}, {dy, sources});
}

std::array<Tensor, 2> ops::gradientsOfRowsAndDefault(const Tensor& values, const Tensor& sources,
                                                     const Tensor& dy) {
  Shape shape = values.shape();
  const int64_t rows = shape[0]++;
  const Tensor both = gradientOfRows(zeros(shape), sources, dy);
  return {slice(both, 0, rows), slice(both, rows)};
}

GatheredRagged raggedGather(const Tensors& paramsNestedSplits, const Tensor& paramsDenseValues,
                            const IndexTensor& indices) {
  Tensors inputs = paramsNestedSplits;
  inputs.insert(inputs.end(), {paramsDenseValues, indices});
  const Results outputs = applyAll(ir::RaggedGather{}, inputs);
  return {Tensors(outputs.begin(), outputs.end() - 1), outputs.back()};
}

RaggedRanges raggedRange(const Tensor& starts, const Tensor& limits, const Tensor& deltas) {
  const DType dtype = dtypeOfRanges(starts, limits, deltas);
  return applyAs<RaggedRanges, 2>(
      ir::RaggedRange{},
      {ops::inDType(dtype, starts), ops::inDType(dtype, limits), ops::inDType(dtype, deltas)});
}

Tensor raggedTensorToTensor(const Shape& shape, const Tensor& values, const Tensor& defaultValue,
                            const Tensors& rowPartitionTensors,
                            const std::vector<std::string>& rowPartitionTypes) {
  Tensors inputs{shape.empty() ? scalar(-1, DType::int32) : tensor(shape), values,
                 ops::inDType(values.dtype(), defaultValue)};
  inputs.insert(inputs.end(), rowPartitionTensors.begin(), rowPartitionTensors.end());
  std::string types;
  for (const std::string& type : rowPartitionTypes) types += (types.empty() ? "" : ",") + type;
  return apply(ir::RaggedTensorToTensor{types}, inputs);
}

void registerRaggedOps() {
  addGradient<ir::RaggedGather>(raggedGatherGradient);
  addGradient<ir::RaggedRange>(raggedRangeGradient);
  addGradient<ir::RaggedTensorToTensor>(raggedTensorToTensorGradient);
}

}  // namespace weft
