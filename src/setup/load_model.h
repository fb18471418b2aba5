// Telling which importer a file is for. This is the one place that names them all.
#pragma once

#include "runtime/model/imported_model.h"

namespace weft {

runtime::ImportedModel importModel(const runtime::ModelFile& file);

/// The file is mapped until this returns. A folder stands for the model.json in it.
runtime::ImportedModel importModel(const std::string& path);

}  // namespace weft
