#pragma once

#include <set>

#include "formats/tfjs/graph/graph_def.h"

namespace weft::tfjs {

/// The names of the constants that serve as weights. Freezing a graph forgets which were variables,
/// so they are told by what reads them.
std::set<std::string_view> trainableConstants(const GraphDef& graph);

}  // namespace weft::tfjs
