// The two ways in which a shader's body becomes a GL program.
#pragma once

#include "backends/webgl/shaders/shader.h"

namespace weft::webgl {

/// GLSL ES 3.10, which writes its results with imageStore.
std::string computeSource(const Shader& shader, size_t outputs);

/// The work groups, across and down, that it needs.
std::array<int, 2> groupsFor(const Shader& shader, const Layout& results);

/// GLSL ES 3.00, which draws one triangle over its results.
std::string vertexSource(const Shader& shader);
std::string fragmentSource(const Shader& shader, size_t outputs);

}  // namespace weft::webgl
