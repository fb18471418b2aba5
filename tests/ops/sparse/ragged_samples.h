// Random arguments for the rows of the sparse, ragged and string ops.
#pragma once

#include "ops/row.h"
#include "support.h"

namespace weft::test {

/// The splits of `rows` rows of up to `longest` items.
inline Tensor randomSplits(int64_t rows, int64_t longest) {
  Index splits(rows + 1);
  for (int64_t i = 0; i < rows; ++i) splits[i + 1] = splits[i] + dice().between(0, longest);
  return tensor(splits);
}

/// The number of items in all the rows.
inline int64_t itemsIn(const Tensor& splits) { return splits.data<int32_t>().back(); }

/// The row that each item is in.
inline Tensor rowIdsOf(const Tensor& splits) {
  const auto starts = splits.data<int32_t>();
  Index ids;
  for (int64_t row = 0; row + 1 < splits.size(); ++row) ids.resize(starts[row + 1], row);
  return tensor(ids);
}

/// Strings of up to `longest` of these pieces.
inline Tensor randomTexts(const Shape& shape, int64_t longest,
                          const std::vector<std::string>& pieces = {"a", "b", "c", "é"}) {
  std::vector<std::string> texts(shape.elements());
  for (std::string& text : texts) {
    for (int64_t left = dice().between(0, longest); left > 0; --left) {
      text += pieces[dice().between(0, std::ssize(pieces) - 1)];
    }
  }
  return tensor(texts, shape);
}

/// A call with no gradient to check: it is too large, or has no float32 result.
inline Call valuesOnly(Call call) {
  call.isSmooth = false;
  return call;
}

}  // namespace weft::test
