#!/bin/sh
# Runs a command with a `python` on the PATH that has TensorFlow, Keras 2 and 3 and Pillow, which the
# longer checks compare Weft with. WEFT_TENSORFLOW may name the prefix of one that is installed
# already. Otherwise this fetches conda-forge's into a cache.
set -eu

prefix=${WEFT_TENSORFLOW:-${XDG_CACHE_HOME:-$HOME/.cache}/weft/tensorflow-2.19.1}
if [ -z "${WEFT_TENSORFLOW:-}" ] && [ ! -e "$prefix/complete" ]; then
  if ! command -v micromamba > /dev/null; then
    echo "This check needs micromamba, or WEFT_TENSORFLOW set to a Python prefix with TensorFlow." >&2
    exit 1
  fi
  micromamba create --quiet --yes --override-channels -c conda-forge -p "$prefix" \
    python=3.12 tensorflow-cpu=2.19.1 keras=3.15.1 tf-keras=2.19.0 pillow
  touch "$prefix/complete"
fi
if [ ! -x "$prefix/bin/python" ]; then
  echo "There is no $prefix/bin/python." >&2
  exit 1
fi
export PATH="$prefix/bin:$PATH" TF_CPP_MIN_LOG_LEVEL="${TF_CPP_MIN_LOG_LEVEL:-2}"
exec "$@"
