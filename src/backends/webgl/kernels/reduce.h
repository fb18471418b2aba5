#pragma once

#include <weft/backend.h>

namespace weft::webgl {

/// Reduces a program's output in passes, the first of which computes the program as it goes.
BufferPtr reduce(const Program& program, const Buffers& inputs, const Reduction& reduction);

/// Reduces a texture.
BufferPtr reduce(const BufferPtr& input, const Reduction& reduction);

}  // namespace weft::webgl
