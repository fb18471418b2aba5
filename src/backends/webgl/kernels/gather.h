#pragma once

#include "backends/webgl/shaders/shader.h"
#include "ir/indexing/gather.h"

namespace weft::webgl {

/// Throws if an index is bad, or else leaves that to `LateChecks`. A shader may then meet any
/// index.
void checkIndices(const ir::IndexedSlices& layout, const Array& indices);

/// Splits `index` within [tables, rows, inner] into `column`, `row`, and in `index` the table.
/// `entry` is then the row's place among those of its batch and the batches before.
void takeRow(Shader& shader, const ir::IndexedSlices& layout, int64_t rows);

}  // namespace weft::webgl
