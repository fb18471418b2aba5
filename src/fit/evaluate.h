// Running a model over data, without training it.
#pragma once

#include <weft/fit.h>

#include "fit/measures.h"

namespace weft::fitting {

/// Gives a batch's totals.
using Step = std::function<Tensor(const Batch& batch)>;

/// The step itself, or one that goes through `compile`.
Step compiledIf(bool compiles, const Step& step);

/// The measures must outlive it.
Step testStep(const Network& model, const Measures& measures, bool compiles);

std::vector<double> sumsOver(std::string_view op, const Step& step, const Dataset& data,
                             int64_t batchSize, int64_t epoch);

}  // namespace weft::fitting
