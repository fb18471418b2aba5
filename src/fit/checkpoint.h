// All that a later run needs to go on training as this one would have.
#pragma once

#include <weft/fit.h>

namespace weft::fitting {

/// What the loop itself has to remember.
struct Position {
  std::vector<Logs> history;  ///< Its length is the epoch.
  int64_t step = 0;
  std::vector<double> sums;  ///< This epoch's, as `Measures` has them.
  NamedTensors best;         ///< The weights that early stopping will restore.
};

void saveCheckpoint(const std::string& path, const layers::Members& model,
                    const train::Optimizer& optimizer, const Position& position);

/// Sets the model and the optimizer. If there is no such file, it gives the start.
Position loadCheckpoint(const std::string& path, const layers::Members& model,
                        train::Optimizer& optimizer);

}  // namespace weft::fitting
