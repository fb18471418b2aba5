// tfjs's graph models: a TensorFlow graph in a model.json, with its weights in files beside it.
#pragma once

#include "runtime/model/imported_model.h"

namespace weft::tfjs {

/// Whether these are the bytes of a model.json. That of a layers model is refused on import.
bool recognizes(std::string_view bytes);

runtime::ImportedModel importModel(const runtime::ModelFile& file);

/// The same from the text of a model.json whose weights are at hand. They all become constants.
runtime::ImportedModel importModel(const runtime::ModelFile& file, const NamedTensors& weights);

/// TensorFlow's names of the ops that Weft runs, sorted.
std::vector<std::string> opNames();

}  // namespace weft::tfjs
