#!/bin/sh
# conda.sh NAME COMMAND...: runs a command with a `python` on the PATH that has the libraries that
# the longer checks compare Weft with. WEFT_TENSORFLOW, WEFT_ONNX, WEFT_OPENVINO or WEFT_PYTORCH may
# name the prefix of one that is installed already. Otherwise this fetches conda-forge's into a cache.
set -euf

onnx="onnx=1.21.0 onnxruntime=1.24.2=*cpu*"
case $1 in
  tensorflow)
    variable=WEFT_TENSORFLOW cached=tensorflow-2.19.1
    packages="tensorflow-cpu=2.19.1 keras=3.15.1 tf-keras=2.19.0 pillow" ;;
  onnx)
    variable=WEFT_ONNX cached=onnx-1.21.0 packages=$onnx ;;
  openvino)
    variable=WEFT_OPENVINO cached=openvino-2026.4.0
    packages="numpy libopenvino=2026.4.0 libopenvino-intel-cpu-plugin libopenvino-onnx-frontend"
    packages="$packages libopenvino-tensorflow-lite-frontend" ;;
  pytorch)
    variable=WEFT_PYTORCH cached=pytorch-2.10.0
    packages="$onnx pytorch-cpu=2.10.0 torchvision=0.25.0 transformers=4.57.6 onnxscript=0.5.6 magika=1.0.3" ;;
  *)
    echo "The name must be tensorflow, onnx, openvino or pytorch." >&2
    exit 1 ;;
esac
shift

given=$(printenv "$variable" || true)
prefix=${given:-${XDG_CACHE_HOME:-$HOME/.cache}/weft/$cached}
if [ -z "$given" ] && [ ! -e "$prefix/complete" ]; then
  if ! command -v micromamba > /dev/null; then
    echo "This check needs micromamba, or $variable set to a Python prefix with $packages." >&2
    exit 1
  fi
  # shellcheck disable=SC2086
  micromamba create --quiet --yes --override-channels -c conda-forge -p "$prefix" python=3.12 $packages
  touch "$prefix/complete"
fi
if [ ! -x "$prefix/bin/python" ]; then
  echo "There is no $prefix/bin/python." >&2
  exit 1
fi
export PATH="$prefix/bin:$PATH" TF_CPP_MIN_LOG_LEVEL="${TF_CPP_MIN_LOG_LEVEL:-2}"
exec "$@"
