// A Program as GLSL.
#pragma once

#include <weft/backend.h>

#include "backends/webgl/shaders/shader.h"

namespace weft::webgl {

/// Which four elements a program is computed on.
enum class Lanes : uint8_t {
  here,   ///< Those of `int texel`, which lies at `ivec2 here` in a texture of the program's size.
  texel,  ///< Those of `int texel`.
  scattered  ///< Those at the indices `ivec4 at`.
};

/// Writes statements that leave each instruction's bits in `ivec4 v0`, `v1` and so on. An input
/// that is null is the `ivec4 given`.
void writeProgram(Shader& shader, const Program& program, const Buffers& inputs, Lanes lanes);

/// Computes a program's outputs in a launch of their own.
Buffers launchProgram(const Program& program, const Buffers& inputs);

/// A call of a primitive on operands that are `ivec4` bits, which gives bits.
std::string callOf(std::string_view function, std::span<const std::string> operands,
                   std::span<const DType> dtypes, DType result);

}  // namespace weft::webgl
