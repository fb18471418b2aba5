// Ops on strings.
#pragma once

#include "ir/sparse/ragged.h"

namespace weft::ir {

/// From a vector of tokens and its splits, the n-grams and their splits.
struct StringNGrams {
  static constexpr Schema kSchema{"StringNGrams", "stringNGrams", "data dataSplits"};
  std::string separator;
  Ints nGramWidths;
  std::string leftPad;
  std::string rightPad;
  int64_t padWidth = 0;
  bool preserveShortSequences = false;
  WEFT_FIELDS(separator, required(nGramWidths), leftPad, rightPad, padWidth, preserveShortSequences)
  Unplanned<StringNGrams> infer(Types inputs) const;
};

/// From a vector of strings and a scalar delimiter, a sparse tensor of tokens.
struct StringSplit {
  static constexpr Schema kSchema{"StringSplit", "stringSplit", "input delimiter"};
  bool skipEmpty = false;
  WEFT_FIELDS(skipEmpty)
  Unplanned<StringSplit> infer(Types inputs) const;
};

struct StringToHashBucketFast {
  static constexpr Schema kSchema{"StringToHashBucketFast", "stringToHashBucketFast", "input"};
  int64_t numBuckets = 0;
  WEFT_FIELDS(required(numBuckets))
  Unplanned<StringToHashBucketFast> infer(Types inputs) const;
};

struct StaticRegexReplace {
  static constexpr Schema kSchema{"StaticRegexReplace", "staticRegexReplace", "x"};
  std::string pattern;
  std::string rewrite;
  bool replaceGlobal = false;
  WEFT_FIELDS(required(pattern), required(rewrite), replaceGlobal)
  Unplanned<StaticRegexReplace> infer(Types inputs) const;
};

}  // namespace weft::ir
