#include "ops/nn/window.h"

#include "base/fail.h"
#include "eager/node.h"

namespace weft {

Padding::Padding(const char* kind) : value_(std::string(kind)) {}
Padding::Padding(std::string kind) : value_(std::move(kind)) {}
Padding::Padding(Pairs pairs) : value_(std::move(pairs)) {}
Padding::Padding(std::initializer_list<std::array<int64_t, 2>> pairs) : value_(Pairs(pairs)) {}

}  // namespace weft

namespace weft::ops {

ir::Sliding slidingOf(const Spatial& strides, const Padding& pad,
                      std::span<const int64_t> dilations, RoundingMode rounding,
                      DataFormat format) {
  ir::Sliding sliding{strides, {}, dilations, std::nullopt, format};
  if (rounding != RoundingMode::floor) sliding.dimRoundingMode = rounding;
  if (const auto* kind = std::get_if<std::string>(&pad.value())) {
    sliding.pad.kind = *kind;
  } else if (const auto* amount = std::get_if<int64_t>(&pad.value())) {
    sliding.pad.amounts.push_back(*amount);
  } else {
    for (const auto& pair : std::get<Padding::Pairs>(pad.value())) {
      for (const int64_t side : pair) sliding.pad.amounts.push_back(side);
    }
  }
  return sliding;
}

bool hasBatchAxis(std::string_view name, const Tensor& x, int spatialRank) {
  TensorAccess::node(name, x);
  if (x.rank() != spatialRank + 1 && x.rank() != spatialRank + 2) {
    fail(name, "the input must have rank {} or {}, but has shape {}", spatialRank + 1,
         spatialRank + 2, x.shape());
  }
  return x.rank() == spatialRank + 2;
}

}  // namespace weft::ops
