// Reading and writing a part of a tensor where it lies in main memory.
#pragma once

#include <optional>

#include "eager/node.h"
#include "ir/arrange/view.h"

namespace weft {

/// A view of x, if it needs no kernel: it shares x's memory where it is contiguous.
std::optional<Tensor> viewWithoutKernel(std::string_view kernel, const Tensor& x,
                                        const ir::View& view);

/// Writes `update` over a region of x, unless anything else could see that.
bool tryUpdateInPlace(const Tensor& x, const ir::View& region, const Tensor& update);

}  // namespace weft
