#!/bin/sh
# Runs a command with Emscripten 4 or later on the PATH. Debian 12's is too old for C++20, so if
# there is none, and micromamba is installed, this fetches conda-forge's into a cache.
set -eu

if ! em++ -dumpversion 2> /dev/null | grep -qE '^([4-9]|[1-9][0-9])\.'; then
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/weft
  for package in emscripten=4.0.9 binaryen=121; do
    prefix=$cache/${package%=*}-${package#*=}
    [ -e "$prefix/complete" ] && continue
    if ! command -v micromamba > /dev/null; then
      echo "The browser build needs Emscripten 4 or later on the PATH, or micromamba." >&2
      exit 1
    fi
    micromamba create --quiet --yes --override-channels -c conda-forge -p "$prefix" "$package"
    touch "$prefix/complete"
  done
  # That package comes with a Binaryen too old for it.
  export PATH="$cache/emscripten-4.0.9/bin:$PATH" EM_BINARYEN_ROOT="$cache/binaryen-121"
fi
exec "$@"
