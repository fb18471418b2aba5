// What tfjs can't be the reference for in the sparse, ragged and string ops.
#include "support.h"

namespace weft::test {
namespace {

TEST(SparseSegments, StayAccurateAtAnyLength) {
  const Tensor firsts = zeros({200000}, DType::int32);
  EXPECT_SAME(sparse::sparseSegmentSum({0.1}, firsts, firsts), tensor({20000}));
}

TEST(SparseReshape, IsExactPastWhatADoubleHolds) {
  const Tensor indices =
      sparse::sparseReshape(ints({{1999999999, 1999999997}}), ints({2e9, 2e9}), {-1, 4, 1000000000})
          .outputIndices;
  EXPECT_SAME(indices, ints({{999999999, 3, 999999997}}));
}

TEST(RaggedOps, CastBareNumbersToTheValuesDType) {
  EXPECT_SAME(raggedRange(ints({2, 0}), 3).rtDenseValues, ints({2, 0, 1, 2}));
  EXPECT_SAME(raggedTensorToTensor({}, ints({7}), -1, {ints({0, 0, 1})}, {"ROW_SPLITS"}),
              ints({{-1}, {7}}));
  EXPECT_SAME(sparse::sparseFillEmptyRows(ints({{1}}), ints({7}), ints({2}), -1).outputValues,
              ints({-1, 7}));
}

TEST(RaggedOps, MoveAndDifferentiateComplexValues) {
  const auto pad = [](const Tensor& x) {
    return raggedTensorToTensor({2, 1}, x, 9, {ints({0, 0, 2})}, {"ROW_SPLITS"});
  };
  const Tensor values = complex({1, 2}, {3, 4});
  const Tensor padded = complex({{9}, {1}}, {{0}, {3}});
  EXPECT_SAME(pad(values), padded);
  EXPECT_SAME(grad(pad)(values, padded), complex({1, 0}, {3, 0}));
}

TEST(RaggedOps, DoNoWorkForRowsThatHoldNothing) {
  const Tensors partitions{ints(2147483647), ints({1, 2147483646})};
  const std::vector<std::string> types{"FIRST_DIM_SIZE", "VALUE_ROWIDS"};
  EXPECT_SAME(raggedTensorToTensor({2, -1}, {5, 6}, 0, partitions, types), tensor({{0}, {5}}));
  EXPECT_EQ(raggedTensorToTensor({-1, 0}, {5, 6}, 0, partitions, types).shape(),
            (Shape{2147483647, 0}));
  EXPECT_EQ(raggedTensorToTensor({}, zeros({2, 0}), 0, partitions, types).shape(),
            (Shape{2147483647, 1, 0}));
  EXPECT_EQ(sparse::sparseSegmentSum(zeros({1, 0}), ints({0}), ints({2147483647})).shape(),
            (Shape{2147483648, 0}));
  EXPECT_SAME(
      string::stringNGrams({"a"}, ints({0, 1}), "", {2000000001}, {.padWidth = 1000000000}).nGrams,
      tensor({"a"}));
}

#ifndef __EMSCRIPTEN__
TEST(StaticRegexReplace, KeepsBytesThatAreNotUtf8) {
  EXPECT_SAME(string::staticRegexReplace({"\x80z\xff\xf0\x9fz\xc3", "\xf0😀z"}, "z", "y"),
              tensor({"\x80y\xff\xf0\x9fy\xc3", "\xf0😀y"}));
}

TEST(StaticRegexReplace, NeverBacktracks) {
  const Tensor text = scalar(std::string(100000, 'a'));
  EXPECT_SAME(string::staticRegexReplace(text, "(a+)+b", "$1"), text);
}

TEST(StaticRegexReplace, RefusesWhatWouldTakeQuadraticTime) {
  std::string accents;
  for (int i = 0; i < 20000; ++i) accents += "é";
  const Tensor run = scalar(std::string(20000, 'a'));
  EXPECT_REFUSED(string::staticRegexReplace(run, "a*b|a", "x"), "/a*b|a/", "limit of 256 passes");
  EXPECT_REFUSED(string::staticRegexReplace(scalar(accents), "é(?<x>.{2,}\\bz)?", "x"),
                 "256 passes");
  EXPECT_REFUSED(string::staticRegexReplace(run, "a", "$'"), "the rewrite's", "256 passes");
}

TEST(StaticRegexReplace, TakesManyMatchesInALongText) {
  const auto repeated = [](const std::string& part) {
    std::string text;
    for (int i = 0; i < 5000; ++i) text += part;
    return scalar(text);
  };
  EXPECT_SAME(string::staticRegexReplace(repeated("aaab aa "), "a*b|a", "x"), repeated("x xx "));
  EXPECT_SAME(string::staticRegexReplace(repeated("<é>{wörd}\n"), "<.*>|{|\\s+", ""),
              repeated("wörd}"));
}

TEST(StaticRegexReplace, PrintsNothingAboutABadPattern) {
  testing::internal::CaptureStderr();
  EXPECT_REFUSED(string::staticRegexReplace({"a"}, "(", ""), "invalid");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}
#endif

}  // namespace
}  // namespace weft::test
