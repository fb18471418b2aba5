#include "ir/sparse/strings.h"

#include <algorithm>

#include "base/shape.h"
#include "ir/arguments.h"

namespace weft::ir {

StringNGrams::StringNGrams(const Arrays& inputs, const Attrs& attrs)
    : splits(expectInt32s(kOp, "dataSplits", expectInputs(kOp, inputs, 2)[1], 1)),
      nGramWidths(attrs.integers("nGramWidths")),
      separator(attrs.text("separator", "")),
      leftPad(attrs.text("leftPad", "")),
      rightPad(attrs.text("rightPad", "")),
      padWidth(attrs.integer("padWidth", 0)),
      preserveShortSequences(attrs.flag("preserveShortSequences")) {
  expectDType(kOp, "data", inputs[0].dtype(), DType::string);
  expectRank(kOp, "data", inputs[0].shape, 1);
  for (const int64_t width : nGramWidths) {
    if (width < 1 || width > kMaxInt32) fail(kOp, "width {} is not from 1 to 2^31 - 1", width);
  }
  if (padWidth > kMaxInt32) fail(kOp, "padWidth {} is past the limit of 2^31 - 1", padWidth);

  if (splits.empty()) return;
  const int64_t tokens = inputs[0].shape[0];
  if (splits[0] != 0) fail(kOp, "First split value must be 0, but is {}", splits[0]);
  for (size_t i = 1; i < splits.size(); ++i) {
    if (splits[i] >= splits[i - 1] && splits[i] <= tokens) continue;
    fail(kOp, "dataSplits[{}] is {}, but must be in [{}, {}]", i, splits[i], splits[i - 1], tokens);
  }
  if (splits.back() != tokens) {
    fail(kOp, "Last split value must be data size {}, but is {}", tokens, splits.back());
  }
}

int64_t StringNGrams::padsFor(int64_t width) const {
  return padWidth < 0 ? width - 1 : std::min(padWidth, width - 1);
}

int64_t StringNGrams::countOf(int64_t length, int64_t width) const {
  // As in TensorFlow, pads alone make n-grams only if some row has a token.
  if (splits.back() == 0) return 0;
  return std::max<int64_t>(length + 2 * padsFor(width) - width + 1, 0);
}

StringSplit::StringSplit(const Arrays& inputs, const Attrs& attrs)
    : skipEmpty(attrs.flag("skipEmpty")) {
  expectDType(kOp, "input", expectInputs(kOp, inputs, 2)[0].dtype(), DType::string);
  expectRank(kOp, "input", inputs[0].shape, 1);
  expectDType(kOp, "delimiter", inputs[1].dtype(), DType::string);
  expectRank(kOp, "delimiter", inputs[1].shape, 0);
}

StringToHashBucketFast::StringToHashBucketFast(const Arrays& inputs, const Attrs& attrs)
    : shape(expectInputs(kOp, inputs, 1)[0].shape), numBuckets(attrs.integer("numBuckets")) {
  expectDType(kOp, "input", inputs[0].dtype(), DType::string);
  if (numBuckets < 1 || numBuckets > int64_t{1} << 31) {
    fail(kOp, "numBuckets {} is not from 1 to 2^31", numBuckets);
  }
}

StaticRegexReplace::StaticRegexReplace(const Arrays& inputs, const Attrs& attrs)
    : shape(expectInputs(kOp, inputs, 1)[0].shape),
      pattern(attrs.text("pattern")),
      rewrite(attrs.text("rewrite")),
      replaceGlobal(attrs.flag("replaceGlobal")) {
  expectDType(kOp, "input", inputs[0].dtype(), DType::string);
}

}  // namespace weft::ir
