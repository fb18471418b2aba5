#pragma once

#include "formats/tfjs/graph/graph_def.h"
#include "runtime/model/imported_model.h"

namespace weft::tfjs {

enum class Weights : uint8_t { constant, trainable };

/// Runs the initializer, and translates the graph.
runtime::ImportedModel importGraph(const ModelDef& source, Weights weights);

}  // namespace weft::tfjs
