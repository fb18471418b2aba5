#!/bin/sh
# Checks format, layers and lint. `make lint` installs the tools and configures build-lint first.
set -eu

git ls-files -z '*.cpp' '*.cc' '*.h' | xargs -0 clang-format-16 --dry-run --Werror
python3 scripts/layers.py
scripts/lint_python.sh
npx eslint .
npx tsc --noEmit
run-clang-tidy-16 -p build-lint -quiet -j "$(nproc)" > build-lint/tidy.log 2>&1 ||
  { grep -A 3 'error:' build-lint/tidy.log || cat build-lint/tidy.log; exit 1; }
