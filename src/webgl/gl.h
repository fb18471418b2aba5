// OpenGL ES 3, through libepoxy or, in a browser, WebGL2.
#pragma once

#ifdef __EMSCRIPTEN__
#include <GLES3/gl3.h>
#else
#include <epoxy/gl.h>
#endif
