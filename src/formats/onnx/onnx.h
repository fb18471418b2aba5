// The importer of ONNX files. See docs/onnx.md.
#pragma once

#include "runtime/model/imported_model.h"

namespace weft::onnx {

/// Whether the bytes begin as an ONNX model does. They may still be cut short or damaged.
bool recognizes(std::string_view bytes);

runtime::ImportedModel importModel(const runtime::ModelFile& file);

/// Sorted. An op outside the default domain has its domain in front, as in "com.microsoft.Gelu".
std::vector<std::string> opNames();

}  // namespace weft::onnx
