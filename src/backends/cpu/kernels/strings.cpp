#include "backends/cpu/kernels/strings.h"

#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/splits.h"
#include "backends/kernel_registry.h"
#include "ir/sparse/strings.h"

namespace weft::cpu {
namespace {

/// Joins `width` items from `first` on, where those outside the row are pads.
std::string joinNGram(const ir::StringNGrams& grams, std::span<const std::string> row,
                      int64_t first, int64_t width) {
  const int64_t left = std::max<int64_t>(-first, 0);
  const int64_t right = std::max<int64_t>(first + width - std::ssize(row), 0);
  const auto tokens = row.subspan(first + left, width - left - right);
  int64_t bytes = left * std::ssize(grams.leftPad) + right * std::ssize(grams.rightPad) +
                  (width - 1) * std::ssize(grams.separator);
  for (const std::string& token : tokens) bytes += std::ssize(token);
  std::string gram;
  if (std::cmp_greater(bytes, gram.max_size())) throw std::bad_alloc();
  gram.resize(bytes);

  char* out = gram.data();
  const char* const end = out + bytes;
  const auto add = [&](std::string_view item, int64_t times) {
    if (item.empty() && grams.separator.empty()) return;
    for (int64_t i = 0; i < times; ++i) {
      out = std::ranges::copy(item, out).out;
      if (out != end) out = std::ranges::copy(grams.separator, out).out;
    }
  };
  add(grams.leftPad, left);
  for (const std::string& token : tokens) add(token, 1);
  add(grams.rightPad, right);
  return gram;
}

void checkTokenSplits(const Int32s& splits, int64_t tokens) {
  constexpr std::string_view kOp = "stringNGrams";
  if (splits[0] != 0) fail(kOp, "First split value must be 0, but is {}", splits[0]);
  for (size_t i = 1; i < splits.size(); ++i) {
    if (splits[i] >= splits[i - 1] && splits[i] <= tokens) continue;
    fail(kOp, "dataSplits[{}] is {}, but must be in [{}, {}]", i, splits[i], splits[i - 1], tokens);
  }
  if (splits.back() != tokens) {
    fail(kOp, "Last split value must be data size {}, but is {}", tokens, splits.back());
  }
}

Arrays stringNGrams(const ir::Unplanned<ir::StringNGrams>& plan, Inputs inputs) {
  const ir::StringNGrams& grams = plan.op;
  const Int32s from("stringNGrams", inputs[1]);
  if (from.empty())
    return {Array({0}, HostBuffer(DType::string, 0)), Array({0}, HostBuffer(DType::int32, 0))};
  checkTokenSplits(from, inputs[0].shape[0]);
  const int64_t rows = std::ssize(from) - 1;
  const auto lengthOf = [&](int64_t row) { return from[row + 1] - from[row]; };
  const auto padsFor = [&](int64_t width) {
    return grams.padWidth < 0 ? width - 1 : std::min(grams.padWidth, width - 1);
  };
  // As in TensorFlow, pads alone make n-grams only if some row has a token.
  const auto gramsIn = [&](int64_t length, int64_t width) {
    return from.back() == 0 ? 0 : std::max<int64_t>(length + 2 * padsFor(width) - width + 1, 0);
  };
  const auto countOf = [&](int64_t row) {
    int64_t count = 0;
    for (const int64_t width : grams.nGramWidths) count += gramsIn(lengthOf(row), width);
    return count == 0 && grams.preserveShortSequences && lengthOf(row) > 0 ? 1 : count;
  };
  const Array splits({rows + 1}, splitsOfLengths("stringNGrams", rows, countOf));
  const auto* to = splits.host().data<int32_t>();

  HostBuffer result(DType::string, to[rows]);
  auto* out = result.data<std::string>();
  const auto* data = inputs[0].host().data<std::string>();
  parallelFor(rows, kStringWeight * to[rows] / (rows + 1), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t length = lengthOf(row);
      const std::span tokens(data + from[row], length);
      int64_t place = to[row];
      for (const int64_t width : grams.nGramWidths) {
        for (int64_t i = 0, count = gramsIn(length, width); i < count; ++i) {
          out[place++] = joinNGram(grams, tokens, i - padsFor(width), width);
        }
      }
      const bool isPreserved = place < to[row + 1];
      const int64_t pads = std::max<int64_t>(grams.padWidth, 0);
      if (isPreserved) out[place] = joinNGram(grams, tokens, -pads, length + 2 * pads);
    }
  });
  return {Array({to[rows]}, std::move(result)), splits};
}

Arrays stringSplit(const ir::Unplanned<ir::StringSplit>& plan, Inputs inputs) {
  const std::string& delimiter = *inputs[1].host().data<std::string>();
  std::array<bool, 256> endsToken{};
  for (const char byte : delimiter) endsToken[static_cast<uint8_t>(byte)] = true;
  const auto forEachToken = [&](std::string_view text, const auto& take) {
    if (delimiter.empty() || text.empty()) {
      for (size_t i = 0; i < text.size(); ++i) take(text.substr(i, 1));
      return;
    }
    for (size_t start = 0, i = 0; i <= text.size(); ++i) {
      if (i < text.size() && !endsToken[static_cast<uint8_t>(text[i])]) continue;
      if (i > start || !plan.op.skipEmpty) take(text.substr(start, i - start));
      start = i + 1;
    }
  };

  const HostBuffer& texts = inputs[0].host();
  const int64_t rows = texts.size();
  std::vector<int64_t> counts(rows);
  forEachString(texts, [&](int64_t row, std::string_view text) {
    int64_t count = 0;
    forEachToken(text, [&](std::string_view /*token*/) { ++count; });
    counts[row] = count;
  });
  const HostBuffer splits =
      splitsOfLengths("stringSplit", rows, [&](int64_t row) { return counts[row]; });
  const auto* to = splits.data<int32_t>();

  const int64_t total = to[rows];
  HostBuffer indices(DType::int32, 2 * total);
  HostBuffer values(DType::string, total);
  auto* index = indices.data<int32_t>();
  auto* out = values.data<std::string>();
  forEachString(texts, [&](int64_t row, std::string_view text) {
    int64_t place = to[row];
    forEachToken(text, [&](std::string_view token) {
      index[2 * place] = static_cast<int32_t>(row);
      index[2 * place + 1] = static_cast<int32_t>(place - to[row]);
      out[place++].append(token);
    });
  });
  HostBuffer shape(DType::int32, 2);
  shape.data<int32_t>()[0] = static_cast<int32_t>(rows);
  shape.data<int32_t>()[1] = rows == 0 ? 0 : static_cast<int32_t>(std::ranges::max(counts));
  return {Array({total, 2}, std::move(indices)), Array({total}, std::move(values)),
          Array({2}, std::move(shape))};
}

}  // namespace

void registerStringsKernels() {
  addKernel<ir::StringNGrams, stringNGrams>(kName);
  addKernel<ir::StringSplit, stringSplit>(kName);
}

}  // namespace weft::cpu
