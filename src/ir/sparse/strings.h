// Kernels on strings. Their shapes may depend on the data, so a definition reads its inputs, and
// must not outlive them.
#pragma once

#include "ir/sparse/ragged.h"

namespace weft::ir {

/// Inputs: a vector of tokens and its splits. Outputs: the n-grams and their splits.
struct StringNGrams {
  static constexpr std::string_view kName = "StringNGrams";
  static constexpr std::string_view kOp = "stringNGrams";
  StringNGrams(const Arrays& inputs, const Attrs& attrs);

  /// The pads on each side of a row, for n-grams of this width.
  int64_t padsFor(int64_t width) const;

  /// The number of n-grams of this width in a row of `length` tokens.
  int64_t countOf(int64_t length, int64_t width) const;

  Int32Span splits;
  std::vector<int64_t> nGramWidths;
  std::string_view separator;
  std::string_view leftPad;
  std::string_view rightPad;
  int64_t padWidth;
  bool preserveShortSequences;
};

/// Inputs: a vector of strings and a scalar delimiter. Outputs: a sparse tensor of tokens.
struct StringSplit {
  static constexpr std::string_view kName = "StringSplit";
  static constexpr std::string_view kOp = "stringSplit";
  StringSplit(const Arrays& inputs, const Attrs& attrs);

  bool skipEmpty;
};

struct StringToHashBucketFast {
  static constexpr std::string_view kName = "StringToHashBucketFast";
  static constexpr std::string_view kOp = "stringToHashBucketFast";
  StringToHashBucketFast(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
  int64_t numBuckets;
};

struct StaticRegexReplace {
  static constexpr std::string_view kName = "StaticRegexReplace";
  static constexpr std::string_view kOp = "staticRegexReplace";
  StaticRegexReplace(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
  std::string_view pattern;
  std::string_view rewrite;
  bool replaceGlobal;
};

}  // namespace weft::ir
