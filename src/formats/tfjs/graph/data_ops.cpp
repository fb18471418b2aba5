// Ops that search, count and draw numbers, those on strings and on sparse and ragged tensors, and
// those for debugging.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/weft.h>

#ifndef __EMSCRIPTEN__
#include <re2/re2.h>
#endif

#include "base/fail.h"
#include "formats/tfjs/graph/op_table.h"

namespace weft::tfjs {
namespace {

Tensors bothOf(const ValuesAndIndices& found) { return {found.values, found.indices}; }

ManyResults readTopK(const NodeDef& node) {
  return [k = node.integer("k", 1), sorted = node.flag("sorted", true)](Inputs x) {
    return bothOf(topk(x[0], x.size() == 2 ? integerIn(x[1]) : k, sorted));
  };
}

OneResult readDenseBincount(const NodeDef& node) {
  return [isBinary = node.flag("binary_output")](Inputs x) {
    return denseBincount(x[0], x[2], integerIn(x[1]), isBinary);
  };
}

/// As in tfjs, a node that has a seed draws the same numbers on each call.
std::optional<uint64_t> seedOf(const NodeDef& node) {
  const auto first = static_cast<uint64_t>(node.integer("seed", 0));
  const auto second = static_cast<uint64_t>(node.integer("seed2", 0));
  if (first == 0 && second == 0) return std::nullopt;
  return first + (second << 32 | second >> 32);
}

OneResult readUniform(const NodeDef& node) {
  return [low = node.number("minval", 0), high = node.number("maxval", 1),
          dtype = node.dtype("dtype", DType::float32), seed = seedOf(node)](Inputs x) {
    return randomUniform(integersIn(x[0]), low, high, dtype, seed);
  };
}

/// TensorFlow has the bounds as inputs, and tfjs as attributes.
OneResult readUniformInt(const NodeDef& node) {
  return [low = node.integer("minval", 0), high = node.integer("maxval", 1),
          dtype = node.dtype("Tout", DType::int32), seed = seedOf(node)](Inputs x) {
    const bool isGiven = x.size() == 3;
    return randomUniformInt(integersIn(x[0]), isGiven ? integerIn(x[1]) : low,
                            isGiven ? integerIn(x[2]) : high, seed, dtype);
  };
}

template <Tensor (*kDraw)(const Shape&, double, double, Choice<DType>, std::optional<uint64_t>)>
OneResult readNormal(const NodeDef& node) {
  return [center = node.number("means", 0), deviation = node.number("stddev", 1),
          dtype = node.dtype("dtype", DType::float32), seed = seedOf(node)](Inputs x) {
    return kDraw(integersIn(x[0]), center, deviation, dtype, seed);
  };
}

OneResult readMultinomial(const NodeDef& node) {
  return [dtype = node.dtype("output_dtype", DType::int32), seed = seedOf(node)](Inputs x) {
    return cast(multinomial(x[0], integerIn(x[1]), seed), dtype);
  };
}

/// The library's own op reads JavaScript's syntax, and TensorFlow's reads RE2's.
OneResult readRegexReplace(const NodeDef& node) {
  const std::string pattern = node.text("pattern");
#ifdef __EMSCRIPTEN__
  refuseAttribute("pattern", pattern);
#else
  const std::string rewrite = node.text("rewrite", "");
  const auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!regex->ok()) refuseAttribute("pattern", pattern);
  if (std::string cause; !regex->CheckRewriteString(rewrite, &cause)) {
    refuseAttribute("rewrite", rewrite);
  }
  return [regex, rewrite, isGlobal = node.flag("replace_global", true)](Inputs x) {
    std::vector<std::string> texts = x[0].toVector<std::string>();
    for (std::string& text : texts) {
      if (isGlobal) RE2::GlobalReplace(&text, *regex, rewrite);
      if (!isGlobal) RE2::Replace(&text, *regex, rewrite);
    }
    return tensor(std::move(texts), x[0].shape());
  };
#endif
}

ManyResults readNGrams(const NodeDef& node) {
  const string::NGramOptions options{node.text("left_pad", ""), node.text("right_pad", ""),
                                     node.integer("pad_width", 0),
                                     node.flag("preserve_short_sequences")};
  return [options, separator = node.text("separator", ""),
          widths = node.integers("ngram_widths")](Inputs x) {
    const auto [nGrams, splits] = string::stringNGrams(x[0], x[1], separator, widths, options);
    return Tensors{nGrams, splits};
  };
}

ManyResults readStringSplit(const NodeDef& node) {
  return [skipsEmpty = node.flag("skip_empty", true)](Inputs x) {
    const auto [indices, values, shape] =
        string::stringSplit(x[0], x[1].item<std::string>(), skipsEmpty);
    return Tensors{indices, values, shape};
  };
}

OneResult readHashBuckets(const NodeDef& node) {
  return [count = node.integer("num_buckets")](Inputs x) {
    return string::stringToHashBucketFast(x[0], count);
  };
}

Tensors fillEmptyRows(Inputs x) {
  const auto [indices, values, wasEmpty, places] =
      sparse::sparseFillEmptyRows(x[0], x[1], x[2], x[3]);
  return {indices, values, wasEmpty, places};
}

Tensors reshapeSparse(Inputs x) {
  const auto [indices, shape] = sparse::sparseReshape(x[0], x[1], integersIn(x[2]));
  return {indices, shape};
}

Tensors gatherRagged(Inputs x) {
  auto [results, values] = raggedGather(inputsFrom(x, 0, 2), x[x.size() - 2], x.back());
  results.push_back(values);
  return results;
}

Tensors raggedRanges(Inputs x) {
  const auto [splits, values] = raggedRange(x[0], x[1], x[2]);
  return {splits, values};
}

OneResult readRaggedToDense(const NodeDef& node) {
  return [kinds = node["row_partition_types"].texts](Inputs x) {
    const Shape shape = x[0].rank() == 0 ? Shape() : Shape(integersIn(x[0]));
    return raggedTensorToTensor(shape, x[1], x[2], inputsFrom(x, 3), kinds);
  };
}

/// The first elements of each input but the first.
std::string summaryOf(Inputs x, int64_t most) {
  std::vector<std::string> parts;
  for (const Tensor& each : inputsFrom(x, 1)) {
    const int64_t count = most < 0 ? each.size() : std::min(most, each.size());
    const std::string text = slice(reshape(each, {each.size()}), 0, count).toString();
    parts.push_back(text.substr(std::min(text.find('['), text.size())));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

OneResult readPrint(const NodeDef& node) {
  return [message = node.text("message", ""), most = node.integer("summarize", 3)](Inputs x) {
    fmt::print(stderr, "{}{}\n", message, summaryOf(x, most));
    return x[0];
  };
}

OneResult readAssert(const NodeDef& node) {
  return [most = node.integer("summarize", 3)](Inputs x) {
    if (!x[0].item<bool>()) fail("assertion failed", "{}", summaryOf(x, most));
    return x[0];
  };
}

OneResult readCheckNumerics(const NodeDef& node) {
  return [message = node.text("message", "check")](Inputs x) {
    if (!all(isFinite(x[0])).item<bool>()) fail(message, "the tensor has NaN or an infinity");
    return x[0];
  };
}

}  // namespace

OpRows dataOps() {
  constexpr Tracing kPerShape = Tracing::perShape;
  constexpr Tracing kForTypes = Tracing::forTypes;
  constexpr size_t kAny = Arity::kAny;
  return {
      {"Bincount", 3,
       [](Inputs x) {
         return bincount(reshape(x[0], {x[0].size()}), reshape(x[2], {x[2].size()}),
                         integerIn(x[1]));
       }},
      {"DenseBincount", 3, readDenseBincount},
      {"ListDiff", 2, [](Inputs x) { return bothOf(setdiff1d(x[0], x[1])); }, kPerShape, "out idx"},
      {"LowerBound", 2, lowerBound},
      {"TopK TopKV2", {1, 2}, readTopK, kPerShape, "values indices"},
      {"Unique", 1, [](Inputs x) { return bothOf(unique(x[0])); }, kPerShape, "y idx"},
      {"UniqueV2", 2,
       [](Inputs x) { return bothOf(unique(x[0], x[1].size() == 0 ? 0 : axisIn(x[1]))); },
       kPerShape, "y idx"},
      {"UpperBound", 2, upperBound},

      {"Multinomial", 2, readMultinomial, kForTypes},
      {"RandomStandardNormal", 1, readNormal<randomNormal>, kForTypes},
      {"RandomUniform", 1, readUniform, kForTypes},
      {"RandomUniformInt", {1, 3}, readUniformInt, kForTypes},
      {"TruncatedNormal", 1, readNormal<truncatedNormal>, kForTypes},

      {"StaticRegexReplace", 1, readRegexReplace},
      {"StringNGrams", 2, readNGrams, kPerShape, "ngrams ngrams_splits"},
      {"StringSplit", 2, readStringSplit, kPerShape, "indices values shape"},
      {"StringToHashBucketFast", 1, readHashBuckets},

      {"SparseFillEmptyRows", 4, fillEmptyRows, kPerShape,
       "output_indices output_values empty_row_indicator reverse_index_map"},
      {"SparseReshape", 3, reshapeSparse, kPerShape, "output_indices output_shape"},
      {"SparseSegmentMean", 3,
       [](Inputs x) { return sparse::sparseSegmentMean(x[0], x[1], x[2]); }},
      {"SparseSegmentSum", 3, [](Inputs x) { return sparse::sparseSegmentSum(x[0], x[1], x[2]); }},
      {"RaggedGather",
       {3, kAny},
       gatherRagged,
       kPerShape,
       "output_nested_splits*OUTPUT_RAGGED_RANK output_dense_values"},
      {"RaggedRange", 3, raggedRanges, kPerShape, "rt_nested_splits rt_dense_values"},
      {"RaggedTensorToTensor", {4, kAny}, readRaggedToDense},

      {"Assert", {1, kAny}, readAssert, kPerShape, "output", true},
      {"CheckNumerics", 1, readCheckNumerics, kPerShape, "output", true},
      {"NoOp", 0, [](Inputs) { return scalar(1); }, Tracing::anyLengths},
      {"Print", {1, kAny}, readPrint, Tracing::never, "output", true},
  };
}

}  // namespace weft::tfjs
