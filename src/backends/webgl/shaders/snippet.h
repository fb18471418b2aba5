#pragma once

#include <weft/program.h>

#include <string>

namespace weft::webgl {

/// A user's snippets as GLSL functions, the last of which is the primitive `user`.
/// Throws if a snippet is anything more than the body of its function.
std::string userFunctions(const UserFunction& user);

}  // namespace weft::webgl
