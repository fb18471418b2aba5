#include "ir/sparse/strings.h"

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

Unplanned<StringNGrams> StringNGrams::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  expectIndexList(kOp, "dataSplits", inputs[1], 1);
  expectDType(kOp, "data", inputs[0].dtype, DType::string);
  expectRank(kOp, "data", inputs[0].shape, 1);
  for (const int64_t width : nGramWidths) {
    if (width < 1 || width > kMaxInt32) fail(kOp, "width {} is not from 1 to 2^31 - 1", width);
  }
  if (padWidth > kMaxInt32) fail(kOp, "padWidth {} is past the limit of 2^31 - 1", padWidth);
  return {{{DType::string, {kUnknownLength}}, {DType::int32, inputs[1].shape}}, *this};
}

Unplanned<StringSplit> StringSplit::infer(Types inputs) const {
  constexpr std::string_view kOp = kSchema.function;
  expectDType(kOp, "input", inputs[0].dtype, DType::string);
  expectRank(kOp, "input", inputs[0].shape, 1);
  expectDType(kOp, "delimiter", inputs[1].dtype, DType::string);
  expectRank(kOp, "delimiter", inputs[1].shape, 0);
  return {
      {{DType::int32, {kUnknownLength, 2}}, {DType::string, {kUnknownLength}}, {DType::int32, {2}}},
      *this};
}

Unplanned<StringToHashBucketFast> StringToHashBucketFast::infer(Types inputs) const {
  expectDType(kSchema.function, "input", inputs[0].dtype, DType::string);
  if (numBuckets < 1 || numBuckets > int64_t{1} << 31) {
    fail(kSchema.function, "numBuckets {} is not from 1 to 2^31", numBuckets);
  }
  return {{TensorType{DType::int32, inputs[0].shape}}, *this};
}

Unplanned<StaticRegexReplace> StaticRegexReplace::infer(Types inputs) const {
  expectDType(kSchema.function, "input", inputs[0].dtype, DType::string);
  return {{inputs[0]}, *this};
}

}  // namespace weft::ir
