#pragma once

#include <string>
#include <string_view>

namespace weft::webgl {

/// The text of library.glsl and transcendental.glsl, which the build puts in the library.
extern const char* const kLibrarySource;

/// The functions of the library that `code` calls, directly or not. Compiling the rest would be
/// most of the time of a small shader.
std::string functionsFor(std::string_view code);

}  // namespace weft::webgl
