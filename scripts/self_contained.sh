#!/bin/sh
# Checks that each of the library's files compiles by itself. The presets compile a layer as one file,
# where a missing include goes unseen, but a project that fetches Weft doesn't. The argument is a
# folder to work in.
set -eu

compile="clang++-16 -std=c++20 -Iinclude -Isrc $(pkg-config --cflags eigen3 kissfft-float)"
compile="$compile -DHWY_COMPILE_ONLY_STATIC -DHWY_BROKEN_EMU128=1 -DWEFT_VERSION=\"\""
printf '#include <%s>\n' algorithm atomic cmath functional memory mutex optional span string variant \
  vector fmt/format.h > "$1/common.h"
$compile -fpch-instantiate-templates -x c++-header "$1/common.h" -o "$1/common.pch"
git ls-files -z 'src/*.cpp' ':!src/backends/webgl/browser' |
  xargs -0 -n 8 -P "$(nproc)" $compile -include-pch "$1/common.pch" -fsyntax-only
