// Convolutions that follow one another, as one op. A backend can then take a band of rows through
// all of them while it is in the cache.
#pragma once

#include "ir/nn/conv.h"

namespace weft::ir {

struct ConvChainPlan {
  TensorType result;
  std::vector<ConvPlan> links;
  std::vector<IndexRange> inputs;  ///< Which of the op's each link has.
};

/// Its inputs are those of each link in turn. Only the first link's x is given.
struct ConvolutionChain {
  static constexpr Schema kSchema{"ConvolutionChain", "conv", "...*?"};
  static constexpr size_t kMostLinks = 6;

  struct Link {
    Convolution<ConvPart::y> op;
    int64_t inputs;
  };
  std::vector<Link> links;

  ConvChainPlan infer(Types inputs) const {
    ConvChainPlan plan{inputs[0], {}, {}};
    int64_t first = 0;
    for (const auto& [op, count] : links) {
      SmallVector<TensorType, 8> own = inputs.subspan(first, count);
      own[0] = plan.result;
      plan.result = plan.links.emplace_back(op.infer(own)).result;
      plan.inputs.push_back({first, first + count});
      first += count;
    }
    return plan;
  }
};

}  // namespace weft::ir
