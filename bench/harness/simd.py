"""Holding Weft and its peers to a SIMD target below the machine's best."""

import subprocess
import sys
from pathlib import Path

# Each of Highway's targets, as oneDNN, PyTorch and MKL name it.
TARGETS = {
    "AVX3": ("AVX512_CORE", "avx512", "AVX512"),
    "AVX2": ("AVX2", "avx2", "AVX2"),
    "SSE4": ("SSE41", "default", "SSE4_2"),
}
PEERS_THAT_OBEY = ("openvino", "oneDNN", "its sgemm", "torch")


def hold_highway(build: Path, target: str) -> list[str]:
    """What goes before a command of Weft's. It ends the benchmark if Weft doesn't obey."""
    prefix = ["env", f"HOLD_SIMD={target}", f"LD_PRELOAD={build.resolve() / 'bench/libhold_simd.so'}"]
    if f"cpu: {target}," not in subprocess.check_output([*prefix, str(build / "weft"), "info"], text=True):
        sys.exit(f"This build can't be held to {target} on this machine")
    return prefix


def hold_peer(target: str) -> list[str]:
    onednn, torch, mkl = TARGETS[target]
    return ["env", f"ONEDNN_MAX_CPU_ISA={onednn}", f"ATEN_CPU_CAPABILITY={torch}", f"MKL_ENABLE_INSTRUCTIONS={mkl}"]
