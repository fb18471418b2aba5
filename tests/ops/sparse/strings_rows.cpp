#include <fmt/format.h>

#include <sstream>

#include "ops/sparse/ragged_samples.h"

namespace weft::test {
namespace {

Call nGramsCall(const Tensor& splits, const std::string& separator, const Index& widths,
                const string::NGramOptions& options) {
  const auto run = [=](const Tensors& x) -> Outputs {
    const auto y = string::stringNGrams(x[0], x[1], separator, widths, options);
    return {y.nGrams, y.nGramsSplits};
  };
  return {{randomTexts({splits.size() == 0 ? 0 : itemsIn(splits)}, 3), splits},
          run,
          fmt::format("tf.string.stringNGrams(...x, '{}', {}, '{}', '{}', {}, {})", separator,
                      toString(widths), options.leftPad, options.rightPad, options.padWidth,
                      options.preserveShortSequences)};
}

OpRow nGramsRow() {
  using string::stringNGrams;
  const auto calls = [] {
    Calls all{
        nGramsCall(zeros({0}, DType::int32), " ", {2}, {}),
        nGramsCall(ints({0, 0, 0}), " ", {2}, {"<", ">", -1}),
        nGramsCall(ints({0, 0, 2}), " ", {}, {"<", ">", 2, true}),
        nGramsCall(randomSplits(100, 10), " ", {1, 2, 3}, {}),
    };
    for (int round = 0; round < 40; ++round) {
      Index widths(dice().between(1, 3));
      for (int64_t& width : widths) width = dice().between(1, 7);
      const auto maybe = [](const char* text) { return dice().oneIn(3) ? "" : text; };
      const Tensor splits = randomSplits(4, 4);
      all.push_back(nGramsCall(splits, round % 3 == 0 ? "" : "· ", widths,
                               {maybe("«"), maybe(">"), dice().between(-1, 3), dice().oneIn(2)}));
    }
    return all;
  };
  return {.name = "string.stringNGrams",
          .calls = calls,
          .derivatives = 0,
          .refusals = {
              WEFT_REFUSAL(stringNGrams({"a"}, ints({0, 1}), " ", {0}), "stringNGrams", "width 0"),
              WEFT_REFUSAL(stringNGrams({"a"}, ints({1, 1}), " ", {1}), "First split"),
              WEFT_REFUSAL(stringNGrams({"a"}, ints({0, 2}), " ", {1}), "is 2", "[0, 1]"),
              WEFT_REFUSAL(stringNGrams({"a"}, ints({0, 0}), " ", {1}), "Last split"),
              WEFT_REFUSAL(stringNGrams({1}, ints({0, 1}), " ", {1}), "'data'", "float32"),
              WEFT_REFUSAL(
                  stringNGrams({"a"}, ints({0, 1}), "", {2000000000, 2000000000}, {.padWidth = -1}),
                  "4000000000"),
          }};
}

Call stringSplitCall(const Tensor& input, const std::string& delimiter, bool skipEmpty) {
  const auto run = [=](const Tensors& x) -> Outputs {
    const auto y = string::stringSplit(x[0], delimiter, skipEmpty);
    return {y.indices, y.values, y.shape};
  };
  return {
      {input, scalar(delimiter)}, run, fmt::format("tf.string.stringSplit(...x, {})", skipEmpty)};
}

OpRow stringSplitRow() {
  const auto calls = [] {
    Calls all{stringSplitCall(randomTexts({0}, 0), " ", true),
              stringSplitCall(randomTexts({1200}, 8), "a", true)};
    for (const char* delimiter : {"", "a", "ab", "é", "z"}) {
      all.push_back(stringSplitCall(randomTexts({12}, 6), delimiter, true));
      all.push_back(stringSplitCall(randomTexts({12}, 6), delimiter, false));
    }
    return all;
  };
  return {.name = "string.stringSplit",
          .calls = calls,
          .derivatives = 0,
          .refusals = {
              WEFT_REFUSAL(string::stringSplit(scalar("a"), " "), "stringSplit", "'input'", "[]"),
              WEFT_REFUSAL(string::stringSplit({1}, " "), "'input'", "float32"),
          }};
}

OpRow hashBucketRow() {
  using string::stringToHashBucketFast;
  const auto call = [](const Tensor& input, int64_t buckets) {
    return Call{{input},
                WEFT_CALL(stringToHashBucketFast(x[0], buckets)),
                fmt::format("tf.string.stringToHashBucketFast(x[0], {})", buckets)};
  };
  const auto calls = [=] {
    // The hash takes another route past 3, 7, 16, 32 and 64 bytes.
    std::vector<std::string> ofEachLength(140);
    for (size_t i = 1; i < ofEachLength.size(); ++i) {
      ofEachLength[i] = ofEachLength[i - 1] + static_cast<char>(dice().between(0, 255));
    }
    return Calls{call(tensor(ofEachLength), int64_t{1} << 31), call(scalar("a"), 1),
                 call(randomTexts({2, 0}, 0), 5), call(randomTexts({40, 30}, 5), 1000003)};
  };
  return {.name = "string.stringToHashBucketFast",
          .calls = calls,
          .derivatives = 0,
          .refusals = {
              WEFT_REFUSAL(stringToHashBucketFast({"a"}, 0), "stringToHashBucketFast", "Buckets 0"),
              WEFT_REFUSAL(stringToHashBucketFast({"a"}, 2147483649), "2147483649"),
              WEFT_REFUSAL(stringToHashBucketFast({1}, 2), "'input'", "float32"),
          }};
}

Call regexCall(const Tensor& input, const std::string& pattern, const std::string& rewrite,
               bool isGlobal = true) {
  return {{input, scalar(pattern), scalar(rewrite)},
          WEFT_CALL(string::staticRegexReplace(x[0], pattern, rewrite, isGlobal)),
          fmt::format("tf.string.staticRegexReplace(x[0], x[1].arraySync(), x[2].arraySync(), {})",
                      isGlobal)};
}

Calls regexCalls() {
  const Tensor texts = tensor({"", "abc", "aab ab_1 b", "a\nb\r\tc\v\b\1\n", "aéb 日本\u00a0\u2028",
                               "a😀b😁😀", "[a-z]{2} ^$.\\c/ p{L}:", "x4 u12 Bk8"});
  Calls all{regexCall(randomTexts({2, 0}, 0), "a", "b"), regexCall(scalar("aa"), "a", "b", false),
            regexCall(texts, "b*", "-", false), regexCall(randomTexts({40, 30}, 6), "a+(.)", "$1")};
  all.push_back(regexCall(texts, "", "-"));
  std::istringstream patterns(R"re(
      b*  a+?  a|ab  ^.|.$  .  ..  (?:ab){1,2}  a{,2}|{|}|]  é|本
      \b  \B  \d|\W  \w+\D  \s+  \S+  [^\S\n]
      [^a-z]  []  [^]  [[:alpha:]]  [-a][b-]  [\w-.]  [a-\d]  [\s-a]  [\]\\^$]  [\b\B\1\8]
      \x61|\u00e9|\cJ|\ci|\v|\01  \x4|\u12|\c|\k  \p{L}|\/|\.|\é|\z
      😀  [😀]  😀+  \ud83d[\ude00-\ude4f]  \ude00
      [!"#$%&()\*\+,-\./:;<=>?@\[\\\]^_`{|}~\']
  )re");
  for (std::string pattern; patterns >> pattern;) all.push_back(regexCall(texts, pattern, "<$&>"));
  for (const char* rewrite :
       {"", "$2$1", "$$1$", "$`|$'", "$0$00$01$10$3$-1", R"(\1\0)", "$<x>$<y>$<x", "😀"}) {
    all.push_back(regexCall(texts, "(?<x>a)?(b)", rewrite));
  }
  all.push_back(regexCall(texts, "(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)", "$10$11$<x>"));

  // The characters at both sides of each edge between spaces and the rest.
  const Tensor spaces = scalar(
      "\b\t\n\v\f\r\x0e\x1f !\u0085\u009f\u00a0\u00a1\u167f\u1680\u1681\u180e\u1fff\u2000"
      "\u2005\u200a\u200b\u2027\u2028\u2029\u202a\u202c\u202e\u202c\u202f\u2030\u205e\u205f"
      "\u2060\u2fff\u3000\u3001\ufefe\ufeff\uff00\uffff");
  for (const char* set : {"\\s", "\\S", "."}) all.push_back(regexCall(spaces, set, "_"));
  return all;
}

OpRow regexRow() {
  using string::staticRegexReplace;
  return {.name = "string.staticRegexReplace",
          .calls = regexCalls,
          .derivatives = 0,
          .refusals = {
              WEFT_REFUSAL(staticRegexReplace({"a"}, "(a.", ""), "staticRegexReplace", "/(a./",
                           "missing )"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "a(?=b)", ""), "lookaround"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "(?<!b)a", ""), "lookaround"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, R"((a)\1)", ""), "backreference"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, R"((?<x>a)\k<x>)", ""), "backreference"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "(?i)a", ""), "kind of group"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "[a-", ""), "ends too soon"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "a\\", ""), "ends too soon"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "[b-a]", ""), "range"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "[\xff]", ""), "UTF-8"),
              WEFT_REFUSAL(staticRegexReplace({"a"}, "a{1001}", ""), "repetition"),
              WEFT_REFUSAL(staticRegexReplace({1}, "a", ""), "'input'", "float32"),
          }};
}

std::vector<OpRow> stringsRows() {
  return {nGramsRow(), stringSplitRow(), hashBucketRow(), regexRow()};
}

const OpRows kStringsRows(stringsRows);

}  // namespace
}  // namespace weft::test
