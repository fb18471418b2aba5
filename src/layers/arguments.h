// The checks and small steps that many layers share.
#pragma once

#include <weft/layers.h>

#include "base/shape.h"
#include "ops/floating.h"

namespace weft::layers {

void expectCount(std::string_view kind, std::string_view name, int64_t count);
void expectChance(std::string_view kind, std::string_view name, double chance);

/// One number of at least 1 for each of `rank` axes, from one for all or one for each.
Spatial perSpatialAxis(std::string_view kind, std::string_view name, const Spatial& given,
                       int rank);

/// A layer of one input, which has at least `leastRank` axes. It drops the mask.
Layer unary(std::string_view kind, int leastRank,
            const std::function<Tensor(const Call& call, const Tensor& x)>& f);

/// The same, but it keeps the mask.
Layer stepwise(std::string_view kind, int leastRank,
               const std::function<Tensor(const Call& call, const Tensor& x)>& f);

/// A layer of one input with `rank` spatial axes, which `f` sees with its channels last.
Layer spatial(std::string_view kind, int rank, DataFormat format,
              const std::function<Tensor(const Call& call, const Tensor& x)>& f);

/// The axes from `first` up to, and without, `last`.
std::vector<int> axesBetween(int first, int last);

/// x with an axis moved to another place. Neither may be negative.
Tensor movedAxis(const Tensor& x, int from, int to);

/// A mask with axes added at its end, so that it broadcasts with x.
Tensor maskFor(const Tensor& mask, const Tensor& x);

/// x · kernel along x's last axis, as one product of matrices.
Tensor projected(const Tensor& x, const Tensor& kernel);

}  // namespace weft::layers
