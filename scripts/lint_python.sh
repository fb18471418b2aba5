#!/bin/sh
# Runs ruff and mypy. Debian 12 has no ruff, so if micromamba is installed, this fetches conda-forge's
# into a cache. Otherwise it uses those on the PATH.
set -eu

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/weft/ruff-0.16.9-mypy-1.20.0
if [ ! -e "$prefix/complete" ] && command -v micromamba > /dev/null; then
  micromamba create --quiet --yes --override-channels -c conda-forge -p "$prefix" \
    python=3.12 ruff=0.16.9 mypy=1.20.0
  touch "$prefix/complete"
fi
PATH=$prefix/bin:$PATH
if ! command -v ruff > /dev/null || ! command -v mypy > /dev/null; then
  echo "Linting Python needs ruff and mypy on the PATH, or micromamba." >&2
  exit 1
fi

git ls-files -z '*.py' | xargs -0 ruff check --no-cache
git ls-files -z '*.py' ':!tests' | xargs -0 mypy --cache-dir /dev/null
