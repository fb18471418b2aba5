// Ops that turn tokens and numbers into features.
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

/// For each element of x, its first place among the keys, or else their count. NaN equals NaN.
Tensor placesAmong(const Tensor& keys, const Tensor& x) {
  const int64_t count = keys.size();
  const Ints kinds = unique(concat({keys, x.flatten()})).indices.toVector<int64_t>();
  Ints firstOfKind(kinds.size(), count);
  for (int64_t i = count; i-- > 0;) firstOfKind[kinds[i]] = i;
  Ints places;
  for (const int64_t kind : std::span(kinds).subspan(count)) places.push_back(firstOfKind[kind]);
  return reshape(int64Vector(places), x.shape());
}

/// A vector from the one of these attributes that the node has, such as "keys_int64s".
Tensor listedIn(OpNode& node, const std::string& stem) {
  if (node.has(stem + "_strings")) return tensor(node.texts(stem + "_strings"));
  if (const auto numbers = node.integers(stem + "_int64s")) return int64Vector(*numbers);
  if (const auto numbers = node.reals(stem + "_floats")) return tensor(*numbers);
  if (node.has(stem + "_tensor")) return node.tensor(stem + "_tensor").tensor.flatten();
  fail("attributes", "the {} are missing", stem);
}

Run labelEncoder(OpNode& node) {
  if (node.opset < 2) refuse("it is supported from opset 2 of its domain on");
  const Tensor keys = listedIn(node, "keys");
  const Tensor values = listedIn(node, "values");
  expectShapeOf("values", values, keys.shape());
  const Tensor text = tensor(std::vector{node.text("default_string", "_Unused")});
  const Tensor whole = int64Vector(Ints{node.integer("default_int64", -1)});
  const Tensor real = tensor(std::vector{node.real("default_float", -0.0F)});
  const Tensor otherwise = node.has("default_tensor")
                               ? reshape(node.tensor("default_tensor").tensor, {1})
                           : values.dtype() == DType::string ? text
                           : isInteger(values.dtype())       ? whole
                                                             : real;
  return [keys, table = concat({values, cast(otherwise, values.dtype())})](Tensors& in) {
    expectSameDType(keys, in[0]);
    return gather(table, placesAmong(keys, in[0]));
  };
}

Run binarizer(OpNode& node) {
  return keepingDType([limit = node.real("threshold", 0)](Tensors& in) { return in[0] > limit; });
}

/// Counts the n-grams of a pool in each row of tokens.
class NGramCounter {
 public:
  explicit NGramCounter(OpNode& node)
      : pool_(listedIn(node, "pool")),
        shortest_(node.count("min_gram_length", 1)),
        longest_(node.count("max_gram_length", shortest_)),
        mostSkips_(node.count("max_skip_count", 0)),
        columns_(node.requiredIntegers("ngram_indexes")) {
    const Ints tokens = placesAmong(pool_, pool_).toVector<int64_t>();
    Ints starts = node.requiredIntegers("ngram_counts");
    longest_ = std::min<int64_t>(longest_, std::ssize(starts));
    starts.push_back(pool_.size());
    if (starts[0] < 0 || !std::ranges::is_sorted(starts)) {
      fail("ngram_counts", "they must be rising places in the pool");
    }
    size_t count = 0;
    for (int64_t n = 1; n < std::ssize(starts); ++n) {
      for (int64_t at = starts[n - 1]; at + n <= starts[n]; at += n) {
        numbers_.try_emplace({tokens.begin() + at, tokens.begin() + at + n}, count++);
      }
    }
    if (count != columns_.size() || count == 0 || *std::ranges::min_element(columns_) < 0 ||
        *std::ranges::max_element(columns_) > kMaxInt32) {
      fail("ngram_indexes", "it must have an index for each of {} n-grams", count);
    }
  }

  const Ints& columns() const { return columns_; }

  /// A matrix with a row for each of x's, and a column for each n-gram.
  Tensor operator()(const Tensor& x) const {
    expectRankOf("X", x, 2);
    const Ints tokens = placesAmong(pool_, x).toVector<int64_t>();
    const int64_t length = x.shape()[1];
    const Shape shape{x.shape()[0], std::ssize(columns_)};
    HostBuffer counts(DType::float32, checkedSize("X", shape));
    std::fill_n(counts.data<float>(), counts.size(), 0.0F);
    for (int64_t start = 0; start < x.size(); ++start) {
      const int64_t left = length - start % length;
      for (int64_t step = 1; step <= std::min(mostSkips_ + 1, left); ++step) {
        Ints gram;
        for (int64_t n = 1; n <= longest_ && (n - 1) * step < left; ++n) {
          gram.push_back(tokens[start + (n - 1) * step]);
          const auto found = numbers_.find(gram);
          if (found == numbers_.end() || n < shortest_ || (n == 1 && step > 1)) continue;
          ++counts.data<float>()[start / length * shape[1] + found->second];
        }
      }
    }
    return tensor(std::move(counts), shape);
  }

 private:
  Tensor pool_;
  int64_t shortest_;
  int64_t longest_;
  int64_t mostSkips_;
  Ints columns_;
  std::map<Ints, int64_t> numbers_;
};

Run tfIdfVectorizer(OpNode& node) {
  node.text("mode");
  const int mode = node.choice("mode", {"TF", "IDF", "TFIDF"});
  const NGramCounter counter(node);
  const int64_t width = *std::ranges::max_element(counter.columns()) + 1;
  const auto weights = node.reals("weights");
  return [=](Tensors& in) {
    const bool isBatch = in[0].rank() != 1;
    const Tensor counts = transpose(counter(isBatch ? in[0] : expandDims(in[0])));
    Tensor y = transpose(unsortedSegmentSum(counts, int64Vector(counter.columns()), width));
    if (mode == 1) y = minimum(y, 1);
    if (mode != 0 && weights) y *= tensor(*weights);
    return isBatch ? y : squeeze(y, 0);
  };
}

Run stringConcat(OpNode& /*node*/) {
  return [](Tensors& in) {
    const Shape shape = (zeros(in[0].shape()) + zeros(in[1].shape())).shape();
    std::vector<std::string> joined = broadcastTo(in[0], shape).toVector<std::string>();
    const Tensor ends = broadcastTo(in[1], shape);
    for (size_t i = 0; i < joined.size(); ++i) joined[i] += ends.data<std::string>()[i];
    return tensor(joined, shape);
  };
}

}  // namespace

OpRows featureOps() {
  return {
      {"StringConcat", "ss", kPerShape, stringConcat},
      {"TfIdfVectorizer", "s", kPerShape, tfIdfVectorizer},
      {"ai.onnx.ml.Binarizer", "s", kAnyLengths, binarizer},
      {"ai.onnx.ml.LabelEncoder", "s", kPerShape, labelEncoder},
  };
}

}  // namespace weft::onnx
