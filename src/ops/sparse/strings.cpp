#include <weft/create.h>
#include <weft/strings.h>

#include "eager/run_kernel.h"

namespace weft::string {

NGrams stringNGrams(const Tensor& data, const IndexTensor& dataSplits, std::string_view separator,
                    const std::vector<int64_t>& nGramWidths, const NGramOptions& options) {
  const Tensors outputs = runKernel("StringNGrams", {data, dataSplits},
                                    {{"separator", separator},
                                     {"nGramWidths", nGramWidths},
                                     {"leftPad", options.leftPad},
                                     {"rightPad", options.rightPad},
                                     {"padWidth", options.padWidth},
                                     {"preserveShortSequences", options.preserveShortSequences}});
  return {outputs[0], outputs[1]};
}

Tokens stringSplit(const Tensor& input, std::string_view delimiter, bool skipEmpty) {
  const Tensors outputs =
      runKernel("StringSplit", {input, scalar(std::string(delimiter))}, {{"skipEmpty", skipEmpty}});
  return {outputs[0], outputs[1], outputs[2]};
}

Tensor stringToHashBucketFast(const Tensor& input, int64_t numBuckets) {
  return runKernel1("StringToHashBucketFast", {input}, {{"numBuckets", numBuckets}});
}

Tensor staticRegexReplace(const Tensor& input, std::string_view pattern, std::string_view rewrite,
                          bool replaceGlobal) {
  return runKernel1("StaticRegexReplace", {input},
                    {{"pattern", pattern}, {"rewrite", rewrite}, {"replaceGlobal", replaceGlobal}});
}

}  // namespace weft::string
