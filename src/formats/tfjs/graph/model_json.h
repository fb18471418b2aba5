// Reading the graphs and signatures of a model.json.
#pragma once

#include <weft/variable.h>

#include "formats/tfjs/graph/graph_def.h"

namespace weft::tfjs {

/// Each Const gets the weight of its name. Dtypes become the ones that tfjs computes in, as the
/// weights have: int32 for every integer, and float32 for every float.
ModelDef parseModelJson(std::string_view text, const NamedTensors& weights,
                        std::string_view source);

}  // namespace weft::tfjs
