// OpenGL ES 3, through libepoxy or, in a browser, WebGL2.
#pragma once

#ifdef __EMSCRIPTEN__
#include <GLES3/gl3.h>
#else
#include <epoxy/gl.h>
#endif

namespace weft::webgl {

/// In a browser, asking for GL's errors is a round trip to another process.
#ifdef __EMSCRIPTEN__
inline constexpr bool kIsCheckingCheap = false;
#else
inline constexpr bool kIsCheckingCheap = true;
#endif

}  // namespace weft::webgl
