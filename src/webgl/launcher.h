// The two ways in which a shader's body becomes a GL program.
#pragma once

#include "webgl/shader.h"

namespace weft::webgl {

inline constexpr int kGroupWidth = 32;
inline constexpr int kGroupHeight = 8;

/// GLSL ES 3.10, which writes its results with imageStore.
std::string computeSource(const Shader& shader, size_t outputs);

/// GLSL ES 3.00, which draws one triangle over its results.
std::string vertexSource(const Shader& shader);
std::string fragmentSource(const Shader& shader, size_t outputs);

}  // namespace weft::webgl
