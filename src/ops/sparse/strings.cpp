#include "ir/sparse/strings.h"

#include <weft/create.h>
#include <weft/strings.h>

#include "ops/results.h"

namespace weft::string {

NGrams stringNGrams(const Tensor& data, const IndexTensor& dataSplits, std::string_view separator,
                    const std::vector<int64_t>& nGramWidths, const NGramOptions& options) {
  const ir::StringNGrams op{
      std::string(separator),        nGramWidths,      std::string(options.leftPad),
      std::string(options.rightPad), options.padWidth, options.preserveShortSequences};
  return applyAs<NGrams, 2>(op, {data, dataSplits});
}

Tokens stringSplit(const Tensor& input, std::string_view delimiter, bool skipEmpty) {
  return applyAs<Tokens, 3>(ir::StringSplit{skipEmpty}, {input, scalar(std::string(delimiter))});
}

Tensor stringToHashBucketFast(const Tensor& input, int64_t numBuckets) {
  return apply(ir::StringToHashBucketFast{numBuckets}, {input});
}

Tensor staticRegexReplace(const Tensor& input, std::string_view pattern, std::string_view rewrite,
                          bool replaceGlobal) {
  return apply(ir::StaticRegexReplace{std::string(pattern), std::string(rewrite), replaceGlobal},
               {input});
}

}  // namespace weft::string
